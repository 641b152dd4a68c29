#!/usr/bin/env bats
# The first screen is useful at every level of access, and says where its numbers come from.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034

load ../system/common
load screen

@test "root with no target sees the whole system, and each CPU of it" {
	need_event cpu-clock
	view -I 50
	see 'whole machine' 'cpu-clock +busy +[0-9]' '>context-switches +[1-9]'
	press Up c
	see '^ +CPU 0 +[01]\.[0-9]+ CPU'
	quit 0
}

@test "the idle time of whole CPUs is not called use" {
	need_event cpu-clock
	SIZE=160x30 view -I 50
	see 'cpu-clock +busy'
	press Up c
	see '>cpu-clock .* idle'
	quit 0
}

@test "level 2: the demo has its switches from records, and its faults marked" {
	at_level_2
	view --gated -I 100 -- "$DEMO" 1
	see 'ENDED exit 0' '>task-clock +sw +[1-9]' 'context-switches +from records sw +[1-9]' \
		'page-faults +user-only sw +10,0[0-9]{2}' '[0-9] tracepoints are denied'
	press Down Down Down Down c
	see 'no count to break down'
	press 3
	see ' switches' 'sleep +1 .* 2[0-9]{2}( |$)'
	quit 0
}

@test "no perf: the demo has its time, switches and faults from /proc" {
	without_perf
	view --gated -I 100 -- "$DEMO" 1
	see 'ENDED exit 0' '>task-clock +from /proc sw +[1-9]' \
		'context-switches +from /proc sw +[1-9]' 'page-faults +from /proc sw +10,0[0-9]{2}' \
		'cpu-migrations +sw +denied' 'By window'
	press c
	see '/proc does not break'
	press Down Down
	see "$CAUSE"
	quit 0
}

# shows_own_process: plain evtop counts a process of the user's, and lists it.
shows_own_process() {
	start_held "name=mine$$" -- touch=3000 sleep=100000
	SIZE=120x24 view -I 50
	see 'your processes'
	release
	see 'page-faults +from /proc sw +[0-9,]{5,}'
	press 2 "\\"
	enter "mine$$"
	see "$HELD .*mine$$"
	quit 0
}

@test "level 2: plain evtop shows the user's own processes" {
	at_level_2
	shows_own_process
}

@test "no perf: plain evtop shows the user's own processes" {
	without_perf
	shows_own_process
}

@test "with --user, the command can open its own output again" {
	need_root
	view --user nobody -- sh -c 'echo "I am $(id -un)" >>/dev/stderr'
	press o
	see 'I am nobody'
	quit 0
}
