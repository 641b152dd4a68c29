#!/usr/bin/env bats
# The views with --in and with exact counts by task.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034

load ../system/common
load screen

@test "Tasks keeps short-lived processes, and is gated like the totals" {
	need_tracepoints
	view --gated -e "$GETPPID,task-clock" -- sh -c '
		"$0" name=early call=5 enable call=11 && "$0" name=brief call=300 disable call=7' "$ACT"
	press 2
	see ENDED 'exact and gated' 'early +exited +11 ' 'brief +exited +300 ' '\(remainder\) +0 '
	contains "$(screen | sed -n 4p)" brief
	press z
	see 'brief +exited +0 '
	quit 0
}

@test "Tasks opens a process into its threads, and shows rates" {
	need_root
	view -I 100 -e task-clock -- "$DEMO"
	press 2
	see 'Totals: exact' '▾ demo' '[├└] fighter'
	press t r
	see '▸ demo .* [0-9.]+ CPU' 'Per second: exact'
	hides fighter
	quit 0
}

@test "Tasks has room for a thousand threads, and shows those that sleep" {
	need_root
	start_held threads=1000 --
	view -I 100 -e task-clock -p "$HELD"
	press 2
	see '▾ act .* 1,001 ' '├ act'
	quit 0
}

@test "sorting brings an event that had no room into view" {
	need_root
	view -e task-clock,page-faults,context-switches,minor-faults,major-faults -- true
	press 2
	see ENDED '▼task-clock' '2 more'
	hides major-faults
	press '>' '>' '>' '>'
	see '▼major-faults'
	quit 0
}

@test "Tasks gives the reason while gated, and says that an added event has no column" {
	need_root
	view_puppet -e page-faults
	press 2
	see 'bash .* gated$'
	press a
	enter minor-faults
	press Space
	see 'bash .* [0-9]+$' '1 not counted by task'
	quit 0
}

@test "with --in, Events has the whole run and Windows a row for each syscall" {
	need_tracepoints
	view --in 'syscall:*' -e "$GETPPID,page-faults" -- "$ACT" call=250 sleep=200
	see ENDED 'only inside --in' 'INSIDE .* WHOLE RUN +SHARE' 'getppid +250 .* 250 +100.0%'
	press 3
	see '▼WALL TIME' 'nanosleep +syscall +1 '
	press "\\"
	enter getppid
	see '>getppid +syscall +250 ' 'Inside getppid' 'wall time +[0-9]' ' 1 +250 █' \
		'An empty window lasts [0-9]'
	quit 0
}

@test "a region's instances have their thread and no number" {
	need_root
	view --in region -e page-faults -- "$WORK/inside" begin=fill touch=100 end= begin=open
	press 3 / f i l l Enter
	see ENDED '>fill +region +1 +0 .* 10[0-9] ' 'open +! region +0 +1 ' 'Instances of fill' ' TID +START'
	hides '# +TID|whole target'
	quit 0
}

@test "without privilege, a region says that it covers the whole target" {
	local inside=$WORK/inside
	become_nobody
	cp "$inside" inside
	view --in region -e page-faults -- ./inside begin=fill touch=100 end=
	press 3
	see ENDED 'fill +region\* +1 ' 'region\* covers the whole target'
	quit 0
}
