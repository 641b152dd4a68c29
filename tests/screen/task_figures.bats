#!/usr/bin/env bats
# The figures and names of processes, in Tasks and on the first screen.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034

load ../system/common
load screen

@test "without privilege, a process keeps the time and faults of threads that no scan saw" {
	become_nobody
	SIZE=120x24 view -I 400 -e task-clock,page-faults,context-switches -- \
		"$ACT" thread-touch=5000 sleep=60000
	press 2 r
	see 'totals, from /proc' ' [1-9][0-9]{2}\.[0-9]+ ms .* 5,[0-9]{3} +>[0-9]+ .*act'
	quit 0
}

@test "a process in focus stays when it exits, with its totals" {
	need_tracepoints
	mkfifo go
	view -I 50 -e "$GETPPID" -- sh -c '"$0" name=mortal call=77 await=go; exec sleep 60' "$ACT"
	press 2 r
	see '^>.* 77 +mortal'
	press Enter 2
	see 'mortal [0-9]+' 'per second'
	release
	see 'Everything in focus has exited' ' 77 +mortal \(exited\)'
	press 1
	see 'mortal .*77' '\(exited\)'
	quit 0
}

@test "processes of one name are told apart by their scripts, whose paths are cut at the start" {
	need_tracepoints
	local folder=call=0/a/folder/with/a/name/that/is/far/too/long/for/its/column
	view -I 50 -e "$GETPPID" -- sh -c '"$0" call=300 sleep=60000 "$1/one.py" &
		"$0" call=100 sleep=60000 "$1/two.py" & wait' "$ACT" "$folder"
	press 2 r
	see '^>.* 400 ▸ act x2'
	press Enter 1
	see ' act .*….*/one\.py$' ' act .*….*/two\.py$'
	quit 0
}

@test "blocked time is a share of the threads' time, and every row has a split" {
	need_bpf
	SIZE=120x24 view -I 200 --why -e task-clock -- "$ACT" threads=3 sleep=60000
	press 2
	see 'BLOCKED  TIME SPLIT' ' 100\.0%  [^ ]+ +▾ act'
	quit 0
}

@test "an event that fires in interrupts blames no task unless it is asked to" {
	need_tracepoints
	SIZE=120x24 view -e task-clock,sched:sched_waking -- true
	press 2
	see ENDED RUNNABLE
	hides 'sched_waking|TIME SPLIT'
	press 1 Down 2
	see '▼sched_waking' 'may be bystanders'
	quit 0
}

@test "an ordinary user sees which process writes to a disk" {
	become_nobody
	[[ $(stat -f -c %T .) != tmpfs && -r /proc/self/io ]] || skip 'needs a disk, with accounting'
	SIZE=120x24 view -I 50 -e task-clock -- sh -c 'printf %3000000s "" >file; exec sleep 60'
	press 2 r
	see DISK ' 3\.[01] MB .*sleep'
	quit 0
}
