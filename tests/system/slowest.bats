#!/usr/bin/env bats
# The slowest instances: one stall is planted among 10,000 requests, and must be found and explained.
# shellcheck disable=SC2016

load known_times

@test "a lock that another thread holds is found, with that thread and where it let go" {
	need_engine
	find_stall lock
}

@test "a neighbour on the CPU is found and named, though it is no part of the target" {
	need_engine
	start_neighbour
	find_stall neighbour
}

@test "an fsync is found" {
	need_engine
	need_disk
	find_stall fsync
}

@test "a major fault is found" {
	need_engine
	need_disk
	find_stall fault
}

@test "a slow peer on a pipe is found, with where it replied" {
	need_engine
	find_stall pipe
}

@test "a slow peer on a unix socket is found, with where it replied" {
	need_engine
	find_stall unix
}

@test "a slow peer on loopback TCP is found, though a soft interrupt delivers its reply" {
	need_engine
	find_stall tcp
}

@test "a burst of computing is found" {
	need_engine
	find_stall compute
}

@test "each kind of row keeps its N slowest, largest first, each with its own counts" {
	need_engine
	local calls steps=()
	for calls in 2 0 3 0 0 1 0; do
		steps+=(begin=r "call=$calls" "doze=$((calls * 150 + 1))" end=)
	done
	count --slowest 3 -e "$GETPPID" --in region --in func:doze --in syscall:clock_nanosleep \
		--in tp:syscalls:sys_enter_clock_nanosleep..syscalls:sys_exit_clock_nanosleep -- \
		"$INSIDE" "${steps[@]}"
	equal "$(row r '[.slowest[].values[]]')" '[3,2,1]'
	equal "$(exported '[.windows[] | [.slowest[].wall_ns / 150e6 | floor]] | [length, unique]')" '[4,[[3,2,1]]]'
	holds 'all(.windows[]; .slowest[0].wall_ns == .wall_ns.max)'
}
