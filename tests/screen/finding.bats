#!/usr/bin/env bats
# Finding one's way: the gists of Trace, Browse, adding events, Help, the key bar and the summary.
# shellcheck disable=SC2016

load ../system/common
load screen

@test "Trace leaves a clock for an event with hits, and a switch fits 80 columns" {
	need_tracepoint sched:sched_switch
	start_held name=napper -- nap=3 await=go
	view -p "$HELD" -e task-clock,sched:sched_switch
	press 5
	see 'task-clock has no single hits, so this is sched:sched_switch' following
	release
	see ' napper -> .* \(sleeping\)$' '^ prev_comm=napper prev_pid=[0-9]+ prev_prio=[0-9]+ prev_state='
	press "\\"
	enter prev_state=S
	see '^>.* napper -> .* \(sleeping\)$'
	quit 0
}

@test "Trace shows a syscall's error by name" {
	need_tracepoint syscalls:sys_exit_openat
	mkfifo go
	view -e syscalls:sys_exit_openat -- bash -c 'read -r <go; : <absent; exec sleep 60'
	press 5
	see following
	echo >go
	see ' openat = ENOENT$'
	quit 0
}

@test "Browse describes the common families first, and searches meanings" {
	need_tracepoint block:block_rq_issue
	view -e task-clock -- sleep 60
	press 6
	see '^>▸ software +12 CPU time' '▸ sched +[0-9]+ the scheduler'
	press /
	enter disk
	see '▾ block .*requests to disks' '^> +\[ \] block_'
	press /
	enter packet
	see '▾ net ' '\[ \] net_dev_xmit'
	press /
	enter lock
	see 'sys_enter_futex'
	hides 'block|▾ software'
	press /
	enter memory
	see '^> +\[ \] page-faults' ' kmem '
	quit 0
}

@test "a completes a name, and selects what it added" {
	view -I 50 -e task-clock -- sleep 60
	press a m i n
	see '^ minor-faults +page faults resolved'
	press Tab
	see 'Add event: minor-faults'
	press Enter
	see '^>minor-faults' 'Added minor-faults'
	press a d i s k Down
	see '^>[a-z]' 'Add event: (block:|major-faults)'
	press Escape
	see 'q quit'
	quit 0
}

@test "a never adds an event twice, and selects the one that is there" {
	view -I 50 -e task-clock,page-faults --export-json out.json -- sleep 60
	press a
	enter faults
	see 'page-faults is already counted' '^>page-faults'
	press a
	enter minor-faults,faults,minor-faults
	see 'Added minor-faults. page-faults is already counted' '^>minor-faults'
	quit 0
	equal "$(exported '[.events[].name]')" '["task-clock","page-faults","minor-faults"]'
}

@test "a glob adds only the events that are missing" {
	need_tracepoint sched:sched_wakeup_new
	view -I 50 -e sched:sched_wakeup -- sleep 60
	press a
	enter 'sched:sched_wakeup*'
	see 'Added sched:sched_wakeup_new. sched:sched_wakeup is already counted'
	quit 0
}

@test "level 2: a denied event is not called added, and no key needs BPF" {
	at_level_2
	view -e task-clock -- sleep 60
	hides 'b split by'
	press a
	enter sched:sched_switch
	see 'Cannot count sched:sched_switch \(denied\)' sudo
	hides Added
	press '?'
	see 'Keys and marks of Events'
	hides 'split the event|syscalls, their'
	quit 0
}

@test "Help fits one screen, and has the keys and terms of its own view alone" {
	local key
	view -e page-faults -- sleep 60
	for key in 1:Events 2:Tasks 3:Windows 4:Explain 6:Browse 5:Trace; do
		press "${key%:*}" '?'
		see "Keys and marks of ${key#*:} ─+$" 'choose a view'
	done
	see '^ DROPPED +hits that came too fast'
	hides 'sort by|being counted|seek'
	quit 0
}

@test "the key bar has the gate only once that is in use, and no key that has lost its use" {
	start_held
	SIZE=120x35 view -p "$HELD" -e page-faults
	see ' a add '
	hides 'Space gate'
	press Space
	see 'Space gate'
	release
	see ENDED
	hides 'Space gate|a add'
	quit 0
}

@test "the summary fits a screen, and names who did most" {
	need_tracepoints
	view --why -e page-faults -e "cs$(printf ',minor-faults%.0s' {1..30})" -- "$DEMO"
	see 'page-faults'
	quit 0
	see '^evtop watched' '^page-faults +[0-9,]+ +demo ' '^and [0-9]+ more events' \
		'^TIME OF ALL THREADS +running' '^For every row, use --full'
}

@test "--full and -x keep their layouts after the live view" {
	view --full -e page-faults -- true
	quit 0
	see 'Performance counter stats'
	term kill-server
	rm status
	view -x, -e page-faults -- true
	quit 0
	see '^[0-9]+,,page-faults'
	hides 'evtop watched'
}

@test "Output wraps a long line, and leaves out colours but no other control bytes" {
	view -e task-clock -- sh -c 'printf "\033[31mred\033[0m\033[2J %0100d end\n" 7; sleep 60'
	press o
	see '^ red\\x1b\[2J 0+$' '^ 0+7 end$'
	quit 0
}
