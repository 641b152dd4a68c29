#!/usr/bin/env bats
# Hooks that fire inside a switch, after evtop has given the CPU's counters to the next task.
# shellcheck disable=SC2016

load known_times

# check_sleeps START END: ten sleeps of 20 ms, each followed by a getppid, under that pair.
check_sleeps() {
	need_engine
	count --why -e "$GETPPID" --in "tp:$1..$2" -- "$INSIDE" repeat=10 doze=20 call=1
	equal "$(exported '.windows[0] | .count + .unfinished >= 10')" true
	holds 'all(.windows[0].slowest[]; .time.total_ns / .wall_ns | . > 0.99 and . < 1.01)'
}

@test "a window that a switch opens holds the sleep as blocked time" {
	check_sleeps sched:sched_switch "$GETPPID"
	equal "$(event "$GETPPID")" 0
	within "$(exported .windows[0].time.blocked_ns)" 100000000 "$(exported .elapsed_ns)"
}

@test "a window that a switch closes holds none of the sleep" {
	check_sleeps syscalls:sys_enter_clock_nanosleep sched:sched_switch
	equal "$(exported .windows[0].time.blocked_ns)" 0
}

# The copy of a small stack runs past its end, and faults.
# bats test_tags=alone
@test "a sample of a switch does not give the next task's hits to the one that left" {
	need_engine
	start "$ACT" cpu=0 create=ready call=1000000000
	eventually test -e ready
	run -0 "$EVTOP" record --why -e "$GETPPID" --by comm -e cs -c 1 -g --export-json out.json -- \
		taskset -c 0 env -i "$ACT" nap=50 call=7
	equal "$(event "$GETPPID") $(exported '[.splits[0].rows[].count] | add')" '7 7'
}
