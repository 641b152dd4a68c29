#!/usr/bin/env bats
# evtop explain.

load common

@test "explain with no event gives the overview" {
	run -0 "$EVTOP" explain
	equal "${lines[0]}" 'Software events are not tracepoints'
	equal "$(grep -cE '^  [a-z-]+ +(hook|clock|records) ' <<<"$output")" 12
}

@test "explain names the hook, its file and its tracepoint" {
	run -0 "$EVTOP" explain cs
	contains "${lines[0]}" context-switches
	contains "$output" 'perf_event_task_sched_out, in include/linux/perf_event.h'
	contains "$output" sched:sched_switch
	contains "$output" 'neither is built on the other'
}

@test "explain shows a tracepoint's fields and its software event" {
	need_tracepoint sched:sched_switch
	run -0 "$EVTOP" explain sched:sched_switch
	grep -qE '^  prev_pid +pid_t +the thread that leaves the CPU' <<<"$output"
	contains "$output" 'R = 0, S = 1, D = 2'
	contains "$output" 'Its related software event: context-switches'
}

@test "explain reads every system call's format without a warning" {
	need_tracepoint syscalls:sys_enter_write
	"$EVTOP" explain 'syscalls:sys_enter_*' >out 2>errors
	[[ ! -s errors ]]
	grep -q '^syscalls:sys_enter_write ' out
	equal "$(grep -c '^  __syscall_nr ' out)" "$(grep -c '^syscalls:' out)"
}

@test "explain needs no privilege" {
	need_root
	# Through a descriptor, since that user may not be able to reach the build folder.
	run -0 setpriv --reuid 65534 --regid 65534 --clear-groups /proc/self/fd/9 \
		explain page-faults,sched:sched_switch 9<"$EVTOP"
	contains "$output" perf_sw_event
	contains "$output" trace_sched_switch
	contains "$output" 'This kernel could not be asked where it fires: this user has neither root'
	contains "$output" 'as written for Linux 6.1 to 6.12'
}

@test "explain covers every kind of event" {
	run -0 "$EVTOP" explain cycles,LLC-loads,r1a8,mem:0x1000:w,duration_time
	for kind in 'hardware event' 'cache event' 'raw hardware event' breakpoint 'tool event'; do
		contains "$output" "  $kind"
	done
}

@test "explain draws in ASCII outside UTF-8 locales" {
	LC_ALL=C "$EVTOP" explain cs >plain
	run -1 env LC_ALL=C grep -P '[^ -~]' plain
	LC_ALL=C.UTF-8 "$EVTOP" explain cs | grep -q '└─'
}

@test "explain uses colour only on a terminal, and never with NO_COLOR" {
	need_program script
	run -0 env -u NO_COLOR TERM=xterm script -qec "'$EVTOP' explain cs" /dev/null </dev/null
	contains "$output" $'\e[1m'
	run -0 env NO_COLOR=1 TERM=xterm script -qec "'$EVTOP' explain cs" /dev/null </dev/null
	lacks "$output" $'\e'
}

@test "explain refuses a misspelt event, and has help" {
	run -125 "$EVTOP" explain context-swiches
	contains "$output" "Did you mean 'context-switches'?"
	run -0 "$EVTOP" explain --help
	contains "$output" 'evtop explain [OPTIONS] [EVENT]'
}
