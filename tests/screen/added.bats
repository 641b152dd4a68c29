#!/usr/bin/env bats
# Events that are added while the live view runs are counted by task too.
# shellcheck disable=SC2016,SC2030,SC2031

load ../system/common
load screen

add() {
	press a
	enter "$1"
	see "$2"
}

# by_task EVENT: the counts of the tasks that have any, in order.
by_task() {
	exported --arg name "$1" '[.tasks[].values[$name] | select(. > 0)] | sort'
}

# Starts the view on `act`, held before those steps.
view_held() {
	mkfifo go
	view -I 50 --export-json out.json "${OPTIONS[@]}" -- "$ACT" "$@"
	eventually test -e ready
}

finish() {
	release
	see 'ENDED exit 0'
	quit 0
}

@test "an added event is counted by task from the same moment as its total, in a recording too" {
	need_bpf
	need_tracepoints
	OPTIONS=(-e task-clock --record run.evtop)
	view_held call=9 create=ready await=go call=30 thread-call=200 fork= call=1000
	add "$GETPPID" 'getppid +(tp +)?0 '
	finish
	equal "$(event "$GETPPID")" 1230
	equal "$(by_task "$GETPPID")" '[30,200,1000]'
	rm out.json
	"$EVTOP" report --export-json out.json run.evtop >/dev/null
	equal "$(by_task "$GETPPID")" '[30,200,1000]'
}

@test "added switches, exits and clocks go to the task that had them" {
	need_bpf
	need_tracepoints
	OPTIONS=(-e page-faults)
	view_held create=ready await=go fork= nap=300 spin=50
	add cs,task-clock,sched:sched_process_exit 'process_exit +(tp +)?0 '
	finish
	equal "$(by_task sched:sched_process_exit)" '[1,1]'
	within "$(by_task cs | gojq max)" 290 "$(event cs)"
	within "$(by_task task-clock | gojq max)" 40000000 $(($(event task-clock) * 3 / 2))
}

@test "a move that is typed before an added event has its row is not undone by it" {
	OPTIONS=(-e minor-faults)
	view_held create=ready await=go
	see '^>minor-faults'
	press a cs Enter Home
	see '^ cs '
	press d
	see 'Removed minor-faults'
	finish
}

@test "past the limit an added event has a total and a note, and a removed one makes room" {
	need_bpf
	need_tracepoints
	OPTIONS=(-e minor-faults)
	view_held touch=500 create=ready await=go call=70
	add "$(printf %s, {major,page}-faults{,:u,:k} {cs,migrations}{,:u,:k} {cpu,task}-clock{,:u})syscalls:sys_enter_lseek" Added
	press Home d
	see 'Removed minor-faults'
	add "$GETPPID" 'getppid'
	finish
	contains "$(event syscalls:sys_enter_lseek note)" 'not counted by task: there is room for 16'
	equal "$(event syscalls:sys_enter_lseek)" 0
	equal "$(by_task "$GETPPID")" '[70]'
}
