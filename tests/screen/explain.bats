#!/usr/bin/env bats
# The evidence in the Explain view.

load ../system/common
load screen

perf_descriptors() {
	find "/proc/$(<pid)/fd" -lname '*perf_event*' | wc -l
}

has_fewer_descriptors() {
	(($(perf_descriptors) < $1))
}

# bats test_tags=alone
@test "Explain gives a verdict and a captured stack, and P runs the experiments" {
	not_under_tsan 'takes faults of its own'
	need_tracepoints
	SIZE=100x60 view -e cs,sched:sched_switch,minor-faults -- "$ACT" nap=20
	see ENDED
	press 4
	see '^   context-switches +[0-9]{2}' '^   sched:sched_switch +[0-9]{2}' '^   Equal\.' \
		'Captured on this kernel' ' do_nanosleep$'
	press Right Right
	see 'Not compared: page-faults is not being counted'
	press P
	see 'Experiments: [1-9][0-9]* held, 0 failed, [0-9]+ skipped$' 'page-faults +1,000 +1,000'
	press Escape
	see 'Its hooks on this kernel'
	quit 0
}

@test "migrations are matched by pid, for as long as their page is shown" {
	need_tracepoints
	need_cpus 2
	need_kernel_pids
	mkfifo go
	SIZE=100x40 view -I 100 -e migrations,sched:sched_migrate_task -- \
		"$ACT" cpu=0 create=ready await=go hop=100 sleep=100000
	eventually test -e ready
	see 'sched_migrate_task .*not comparable'
	press 4
	see 'Matched by the pid field for 1 thread'
	# Opening its counters alone takes longer than that.
	hides 'thread over [0-9]+ ns'
	release
	see '^   cpu-migrations +100$' '^   sched:sched_migrate_task +100$' '^   Equal\.'
	local matching
	matching=$(perf_descriptors)
	press 1
	eventually has_fewer_descriptors "$matching"
	quit 0
}

@test "P says so when no experiment measures the event" {
	view -e dummy -- true
	press 4 P
	see 'No experiment measures this'
	quit 0
}

# lab_view N: starts the lab's Nth command for the live view.
lab_view() {
	eval "view $(sed -n 's/^evtop \(-e .*\)/\1/p' "$BATS_TEST_DIRNAME/../../docs/lab.md" | sed -n "$1p")"
}

@test "the lab's live step shows root the two hooks as a pair" {
	need_tracepoints
	lab_view 1
	see 'sched_switch .*= equal'
	press 5
	see 'sched_switch +.* -> ' 'context-switches +\+[0-9.]+ [num]s'
	quit 0
}

@test "the lab's live step shows root a migration without its tracepoint" {
	need_tracepoints
	need_cpus 2
	lab_view 2
	press 5
	see 'cpu-migrations +alone'
	quit 0
}

@test "the lab's live step lets an ordinary user close the gate and run the experiments" {
	not_under_tsan 'takes faults of its own'
	at_level_2
	lab_view 3
	see 'page-faults +user-only +[1-9]' 'context-switches +from records +[1-9]'
	press Space
	see 'CLOSED'
	press Space 4
	see 'OPEN' 'page-faults +software event'
	press P
	see 'First touch: held'
	quit 0
}
