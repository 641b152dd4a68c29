#!/usr/bin/env bats
# PREEMPT_RT, where the kernel's spinlocks sleep and its other locks are built on the same mutex.

load ../guest

@test "on PREEMPT_RT, a wait for a lock is not put down to the syscall that took it" {
	equal "$(</sys/kernel/realtime)" 1
	count --why -e cs -- "$WORK/contend" 5000
	within "$(caused cs spinlock '.site == "take_spinlock"')" 1 1000
	within "$(caused cs kernel-lock '(.stack | tostring | contains("take_semaphore"))')" 1 2000
	equal "$(caused cs futex '.site == "take_spinlock"')" 0
	adds_up
}

@test "on PREEMPT_RT, windows are exact" {
	count --in func:make_calls --in syscall:getppid --in region -e "$GETPPID" -- "$WORK/inside" begin=r call=5 end=
	equal "$(exported "[.windows[] | [.count, .events[\"$GETPPID\"].total]] | sort")" '[[1,5],[1,5],[5,5]]'
}
