#!/usr/bin/env bats
# A kernel that can be preempted anywhere, in the middle of a syscall's hooks too.
# shellcheck disable=SC2016

load guest

@test "with preempt=full, rivals on one CPU each have every syscall counted, and every switch explained" {
	need_guest amd64-6.12
	contains "$(dmesg)" 'Dynamic Preempt: full'
	count --why --in syscall:getppid -e "cs,$GETPPID" -- \
		taskset -c 1 sh -c '"$0" nap=300 & "$0" call=5000 & "$0" call=5000; wait' "$ACT"
	# The shell makes one call too.
	equal "$(exported "[.windows[] | .count, (.events[\"$GETPPID\"] | .min, .max)]")" '[10001,1,1]'
	# The kernel's own code has no other reason to leave the CPU inside getppid.
	within "$(event cs)" 1 10000
	equal "$(caused cs preempted)" "$(event cs)"
}
