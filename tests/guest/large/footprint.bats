#!/usr/bin/env bats
# What a run holds on a machine with many CPUs. docs/hardware.md has the figures that this prints.
# shellcheck disable=SC2016

load ../guest
load ../../screen/screen

# measure NAME PID FILES KIB: each CPU may add so many descriptors, and so much for rings.
measure() {
	local cpus files rings maps heap
	cpus=$(getconf _NPROCESSORS_ONLN)
	files=$(find "/proc/$2/fd" -mindepth 1 | wc -l)
	rings=$(awk '/^[0-9a-f]+-/ { ring = /perf_event/ } ring && /^Size:/ { sum += $2 } END { print sum + 0 }' "/proc/$2/smaps")
	maps=$(cat "/proc/$2/fdinfo"/* 2>/dev/null |
		awk '/^memlock:/ { bytes = $2 } /^map_id:/ && !seen[$2]++ { sum += bytes } END { print int(sum / 1024) }')
	heap=$(awk '/^RssAnon:/ { print $2 }' "/proc/$2/status")
	echo "# $1, $cpus CPUs: $files descriptors; KiB: $rings of rings, $maps of BPF maps, $heap of its own" >&3
	within "$files" 1 $((160 + $3 * cpus))
	within "$rings" 0 $(($4 * cpus))
}

# footprint FILES KIB COMMAND OPTION...
footprint() {
	mkfifo go
	start "$EVTOP" "${@:3}" -- "$WORK/act" create=ready await=go 2>stat.err
	eventually test -e ready
	measure "${*:3}" "$PID" "$1" "$2"
	release
	wait "$PID"
	count -e raw_syscalls:sys_enter -- "$EVTOP" "${@:3}" -- "$WORK/act"
	echo "#   $(event raw_syscalls:sys_enter) system calls to start and end" >&3
}

@test "stat holds nothing for each CPU" {
	footprint 0 0 stat
}

@test "stat -a holds a counter for each event and CPU" {
	footprint 5 0 stat -a
}

@test "--in region holds the engine's counters" {
	footprint 2 0 stat --in region
}

@test "--why holds rings too" {
	footprint 9 1100 stat --why
}

@test "record -g holds rings" {
	footprint 8 16500 record -g
}

@test "the live view of a command holds the engine's counters" {
	view -- "$WORK/act" sleep=100000000
	measure 'the live view' "$(<pid)" 8 600
}

@test "the live view of the machine holds those of -a too" {
	view
	measure 'the live view of the machine' "$(<pid)" 17 600
}

# Counts of switches, time and causes each need rings, and all share one allowance of locked memory.
@test "an ordinary user's --why gets whole rings under the default limits" {
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	ulimit -l 8192
	become_nobody
	mkfifo go
	start "$EVTOP" stat --why -- "$ACT" create=ready await=go
	eventually test -e ready
	measure "an ordinary user's stat --why" "$PID" 9 1600
	equal "$(awk '/^[0-9a-f]+-/ { ring = /perf_event/ } ring && /^Size:/ && $2 > 36 && $2 < 132' "/proc/$PID/smaps")" ''
	release
	wait "$PID"
}
