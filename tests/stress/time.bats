#!/usr/bin/env bats
# Time and the slowest instances, at scale and many times over. Each stall is planted RUNS (2) times.
# shellcheck disable=SC2016

load ../system/known_times

find_stall_each_time() {
	local turn
	for ((turn = 0; turn < ${RUNS:-2}; turn++)); do
		find_stall "$1"
	done
}

# In KiB: evtop's own memory, and that of its BPF maps.
footprint() {
	awk '$1 == "RssAnon:" { sum += $2 } $1 == "memlock:" { sum += $2 / 1024 } END { printf "%.0f\n", sum }' \
		"/proc/$1/status" "/proc/$1"/fdinfo/*
}

@test "a lock, a slow peer and a burst of computing are found in every run" {
	need_engine
	local kind
	for kind in lock pipe unix tcp compute; do
		find_stall_each_time $kind
	done
}

@test "a neighbour is found in every run" {
	need_engine
	start_neighbour
	find_stall_each_time neighbour
}

@test "an fsync and a major fault are found in every run" {
	need_engine
	need_disk
	find_stall_each_time fsync
	find_stall_each_time fault
}

@test "128 processes of 4 threads are split to within 2%, region after region" {
	need_engine
	check_shifts "$WORK/shifts" "${SHIFTS:-5}" 128 4 >&3
}

@test "of a million windows in four threads, the 20 slow ones are the 20 slowest" {
	need_engine
	count --why --slowest 20 --in region -e "$GETPPID" -- \
		"${FAVOURED[@]}" "$INSIDE" threads=4 repeat=5 begin=r call=1 doze=300 end= repeat=50000 begin=r end=
	equal "$(row r .count)" 1000020
	equal "$(row r '[.slowest[] | [.values[], .time.waits[0].site]] | [length, unique]')" '[20,[[1,"doze"]]]'
	equal "$(row r '[.slowest[].tid] | group_by(.) | map(length)')" '[5,5,5,5]'
	holds '.windows[0] | .slowest[0].wall_ns == .wall_ns.max and
		(.time.total_ns / .wall_ns.total | . > 0.99 and . < 1.01)'
}

@test "memory stays flat from the first million windows to the third" {
	need_engine
	local sizes=()
	mkfifo next
	EVTOP_REGIONS=1 start_inside hold repeat=4 create=paused await=next threads=4 repeat=250000 begin=r end=
	start_stat --why --in region -p "$HELD"
	release
	for _ in 0 1 2 3; do
		PATIENCE=60 eventually rm paused 2>/dev/null
		tell ping
		sizes+=("$(footprint "$STAT")")
		((${#sizes[@]} == 4)) || : >next
	done
	tell stop
	wait "$STAT"
	echo "# KiB after 0, 1, 2 and 3 million windows: ${sizes[*]}" >&3
	equal "$(row r .count)" 3000000
	within "${sizes[3]}" 0 $((sizes[1] + 1024))
}
