#!/usr/bin/env bats
# NUMA balancing, which hides pages to see who uses them, and moves tasks towards their memory.

load ../guest

kernel_counted() {
	awk -v name="$1" '$1 == name { print $2 }' /proc/vmstat
}

@test "the faults and the moves of NUMA balancing have causes of their own" {
	equal "$(</sys/devices/system/node/online) $(</proc/sys/kernel/numa_balancing)" '0-1 1'
	count --why -e faults,migrations,sched:sched_move_numa -- "$WORK/remote" 2
	within "$(event sched:sched_move_numa)" 1 10
	# Another task may also swap places with it.
	within "$(caused migrations numa-balance '.site == "read_again"')" 1 10
	within "$(caused migrations affinity)" 1 2
	equal "$(caused migrations affinity '.site != "run_on"')" 0
	within "$(caused faults numa-hint '.site == "read_again"')" 1 "$(kernel_counted numa_hint_faults)"
	equal "$(caused faults first-touch '.site == "read_again"')" 0
	adds_up
}
