#!/usr/bin/env bats
# The Tasks view.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034

load ../system/common
load screen

# above FIRST SECOND: a line that matches the first comes before any that matches the second.
above() {
	screen | grep -E -m 1 -e "$1" -e "$2" | grep -qE -e "$1"
}

@test "Tasks keeps short-lived processes, and is gated like the totals" {
	need_tracepoints
	view --gated -e "$GETPPID,task-clock" -- sh -c '
		"$0" name=early call=5 enable call=11 && "$0" name=brief call=300 disable call=7' "$ACT"
	press 2
	see ENDED 'By command, totals' '▼sys_enter_getppid' ' 11 +early ' '^>.* 300 +brief name=brief'
	press z
	see ' 0 +brief '
	quit 0
}

@test "a build is one row, which opens into its commands and their arguments" {
	need_tracepoints
	need_program make
	cp "$ACT" compiler
	printf 'all: 100 20 3\n100 20 3: ; ./compiler call=$@\n' >Makefile
	SIZE=100x24 view -e "$GETPPID" -- env MAKEFLAGS= make -j3
	press 2
	see ENDED ' 123 ▾ make \+3 -j3' ' 123 └ ▸ compiler x3$'
	press Down Right
	see ' 100 +├ compiler call=100$' ' 20 +├ compiler call=20$' ' 3 +└ compiler call=3$'
	press Down Left Left
	see '^>.* 123 ▸ make \+3'
	press "\\"
	enter call=20
	see '└ compiler call=20$'
	hides 'call=100$'
	quit 0
}

@test "the selection follows a process that leaves a build" {
	need_bpf
	need_program make
	cp "$ACT" server
	mkfifo go
	printf 'all: ; ./server create=ready sleep=60000 & cat go\n' >Makefile
	view -I 50 -e task-clock -- sh -c 'MAKEFLAGS= make &
		for name in a b c d e; do "$0" name=other_$name sleep=60000 & done; wait' "$ACT"
	eventually test -e ready
	press 2
	see '▸ make \+3' other_e
	press /
	enter server
	see '^>.*[├└] server'
	echo >go
	eventually hides 'make \+'
	see '^>.* server create=ready'
}

@test "t cycles the grouping, and processes that have exited fold into one row" {
	need_tracepoints
	view -I 50 -e "$GETPPID" -- sh -c '
		for _ in 1 2 3 4; do "$0" call=25; done; exec "$0" name=last create=ready sleep=60000' "$ACT"
	eventually test -e ready
	press 2 r
	see 'By command, totals' ' 100 ▸ act x4 \(exited\)'
	press t
	see 'As a tree' '▾ last \+4' ' 100 └ ▸ act x4'
	press t
	see 'By cgroup' '▾ .* x5 \(4 exited\)' '▸ act x4'
	press t
	see 'Not grouped' ' 100 ▸ act x4' '[0-9] +last '
	press r
	see 'per second' '[0-9] +last '
	hides 'act x4'
	quit 0
}

@test "Tasks sorts by the event that Events had selected, and > brings others into view" {
	need_bpf
	view -e task-clock,page-faults,context-switches,minor-faults,major-faults -- true
	press Down 2
	see ENDED '▼FAULTS' '3 more events'
	hides MAJFLT
	press '>' '>' '>'
	see '▼MAJFLT'
	quit 0
}

@test "the rows keep their order while the cursor is among them" {
	need_tracepoints
	mkfifo go
	view -I 50 -e "$GETPPID" -- sh -c '"$0" name=leader call=100 sleep=60000 &
		"$0" name=chaser call=10 await=go call=500 sleep=60000 & wait' "$ACT"
	press 2 r
	see ' 100 +leader' ' 10 +chaser'
	press Down
	see '^>.* chaser'
	release
	see '^>.* 510 +chaser' 'The order is held'
	above leader chaser
	press Home
	eventually above chaser leader
	quit 0
}

@test "Tasks has room for a thousand threads, and shows those that sleep" {
	need_bpf
	start_held threads=1000 --
	SIZE=120x35 view -I 100 -e task-clock -p "$HELD"
	press 2
	see ' 1,001 .*▾ act' '├ \{act\}'
	quit 0
}

@test "Tasks gives the reason while gated" {
	need_bpf
	view_puppet -e page-faults
	press 2
	see 'gated +bash'
	press Space
	see '%.* [0-9.]+ +bash'
	quit 0
}

@test "without privilege, Tasks has threads, users and events from /proc" {
	become_nobody
	view -I 100 -e context-switches -- "$ACT" threads=2 nap=1000000
	press 2
	see 'per second, from /proc' '▼SWITCHES/s' "^> +[0-9]+ [a-z].* [1-9][0-9,.]* ▾ (real-)?act" '└ \{(real-)?act\}'
	press Left
	see '▸ (real-)?act'
	hides '\{'
	quit 0
}

@test "figures from /proc are given no share of a gated count" {
	become_nobody
	view --gated -I 100 -e page-faults -- "$ACT" touch=3000 sleep=300 'begin job' touch=200 end sleep=300
	see ENDED
	resize 120x30
	see 'page-faults .* 2[0-9]{2} .*\(tasks not gated\)' 'COMMAND \(not gated\)'
	press 2
	see 'from /proc\. They ignore the gate\.'
	quit 0
}

@test "two processes on one CPU are seen to wait for it, without --why" {
	become_nobody
	view -I 200 -e task-clock -- taskset -c 0 sh -c '"$0" spin=60000 & exec "$0" spin=60000' "$ACT"
	press 2
	see 'CPU +RUNNABLE' '% +(9[0-9]|1[0-9]{2})\.[0-9]% .*act x2'
	quit 0
}

@test "the waits of processes that exit between two intervals are counted" {
	need_bpf
	view -I 60000 -e task-clock -- taskset -c 0 sh -c '"$0" spin=150 & "$0" spin=150; wait' "$ACT"
	press 2
	see ENDED ' ms +([1-9][0-9]{2}\.[0-9]+ m|[0-9.]+ )s ▸ act x2'
	quit 0
}

@test "Enter narrows Tasks to the selected command, and Esc comes back" {
	need_tracepoints
	view -I 50 -e "$GETPPID" -- sh -c '"$0" name=twin call=100 sleep=60000 &
		"$0" name=twin call=200 sleep=60000 & "$0" name=other call=50 sleep=60000 & wait' "$ACT"
	press 2 r
	see '^>.* 300 ▸ twin x2' ' 50 +other'
	press Enter
	eventually hides ' 50 +other'
	press Escape
	see '^>.* 300 . twin x2' ' 50 +other'
	quit 0
}
