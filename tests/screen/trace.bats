#!/usr/bin/env bats
# The Trace view, on workloads that wait until it has opened.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034

load ../system/common
load screen

# trace_held OPTION...: traces the first event on the held process, and lets that go on.
trace_held() {
	view -p "$HELD" "$@"
	press 5
	see following
	release
}

@test "a tracepoint's records are decoded, and stay after the end" {
	need_tracepoints
	start_held name=$'odd\e[2J' -- call=7 await=go
	trace_held -e "$GETPPID,page-faults"
	see '^ 7 sys_enter_getppid ' "^> *[0-9]+\.[0-9]{6} +[0-9]+ odd.* $HELD getppid\(\)$" \
		"odd\\\\x1b\[2J, tid $HELD"
	release
	see ENDED ' ended$'
	press Right
	see 'no other event can be traced' '^ 7 sys_enter_getppid '
	quit 0
}

@test "a fault's hook follows its tracepoint, and both give the address" {
	need_tracepoint exceptions:page_fault_user
	start_held touch=1 -- touch=100 await=go
	trace_held -e page-faults
	see '^ 100 page-faults +100 page_fault_user +0 page_fault_kernel' \
		'^>.* page-faults +\+[0-9.]+ [um]s at 0x' 'page_fault_user +write 0x' '^ address=0x'
	equal "$(screen | grep ' page.fault.* 0x' | tail -2 | grep -o ' 0x[0-9a-f]*' |
		uniq | wc -l)" 1
	hides alone
	quit 0
}

has_lone_migrations() {
	(($(screen | grep -cE '^.{1,20} hopper +cpu-migrations +alone') >= $1))
}

@test "a task that moves itself has migrations without their tracepoint" {
	need_tracepoint sched:sched_migrate_task
	need_cpus 2
	start_held name=hopper cpu=0 -- sleep=150 hop=4 await=go
	trace_held -e cpu-migrations
	# The kernel notes a move only while somebody counts them, and reports it at the task's next turn
	# on which somebody does. So the move to CPU 0 may turn up first.
	see '^ [45] cpu-migrations +[0-9]+ sched_migrate_task'
	# The tracepoint does fire in it if another task is woken and moved while it runs.
	hides 'sched_migrate_task .* hopper: CPU'
	press "\\"
	enter cpu-migrations
	eventually has_lone_migrations 4
	see '^>.* cpu-migrations +alone' 'It fired without the other'
	quit 0
}

@test "the trace stands still while paused or scrolled back, and can be filtered" {
	need_tracepoints
	mkfifo second third
	start_held name=first -- call=3 await=second name=second call=4 await=third call=5 await=go
	trace_held -e "$GETPPID"
	see '^ 3 sys_enter_getppid'
	press p
	see '0 newer: p follows'
	: >second
	see '^ 7 sys_enter_getppid .* 4 newer: p follows'
	hides " second +$HELD" # the header may have the new name already
	press p Up
	see '0 newer: End follows'
	: >third
	see '5 newer: End follows'
	press End
	see following
	equal "$(screen | grep -c " second  *$HELD")" 9
	press "\\"
	enter first
	see '^>.* first '
	equal "$(screen | grep -cE " (first|second) +$HELD")" 3
	quit 0
}

@test "the kernel applies --filter to a trace too" {
	need_tracepoint syscalls:sys_enter_clock_nanosleep
	start_held nap=3
	trace_held -e syscalls:sys_enter_clock_nanosleep --filter 'which_clock == 77'
	see ' ended$' 'only where which_clock == 77' '^ 0 sys_enter_clock_nanosleep'
	quit 0
}

# Whether the hits that were shown and those that were dropped come to this many.
accounts_for() {
	[[ $(screen | tr -d ,) =~ DROPPED\ ([0-9]+)\ +([0-9]+)\ sys_enter ]] &&
		((BASH_REMATCH[1] + BASH_REMATCH[2] == $1))
}

@test "in a flood, every hit is shown or counted as dropped" {
	need_tracepoints
	start_held call=300000 create=flooded await=go
	# While evtop is stopped the ring must overflow, however slow the workload is.
	view -p "$HELD" -e "$GETPPID"
	press 5
	see following
	kill -STOP "$(<pid)"
	release
	eventually test -e flooded
	kill -CONT "$(<pid)"
	eventually accounts_for 300000
	quit 0
}

@test "what has no hits, or has ended, says so" {
	need_event cpu-clock
	start_held
	view -p "$HELD" -e cpu-clock
	press 5
	see 'cpu-clock: it reads a clock' 'Press a to add an event that has hits'
	press a
	enter page-faults
	see '─ page-faults ─' following
	press 1
	release
	see ENDED
	press 6 Enter Down Down Down Down 5
	see 'Cannot trace: the run has ended'
	quit 0
}

@test "level 2: faults are traced alone, and switches say what would permit them" {
	at_level_2
	start_held touch=1 -- touch=50 await=go
	trace_held -e page-faults,context-switches
	see '^ 50 page-faults' 'only hits in user mode' 'address=0x'
	press Right
	see '─ context-switches ─' 'perf_event_paranoid' 'sudo'
	quit 0
}

@test "no perf: the trace says what refuses it" {
	without_perf
	view -e page-faults -- sleep 100
	press 5
	see "page-faults: .*$CAUSE"
	quit 0
}
