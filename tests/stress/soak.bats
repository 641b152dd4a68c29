#!/usr/bin/env bats
# Long runs, on targets that open windows and start processes all the time. They go on side by side.
# shellcheck disable=SC2016

load ../system/common
load ../system/prometheus

# Memory that is evtop's own, in KiB, and descriptors.
footprint() {
	local fds=("/proc/$1/fd"/*)
	echo "$(awk '$1 == "RssAnon:" { print $2 }' "/proc/$1/status") ${#fds[@]}"
}

has_lines() {
	(($(wc -l <"$1") >= $2))
}

# monitor NAME OPTION...: soaks --prometheus in the folder NAME, which ends up with a version of the file
# for each tenth of the time. The first comes after 20 s, once every table of names is full.
monitor() {
	mkdir "$BATS_FILE_TMPDIR/$1"
	cd "$BATS_FILE_TMPDIR/$1" || return
	trap 'touch over; wait; touch ended' EXIT
	"$EVTOP" stat -q -I 200 --prometheus out.prom --why -e "task-clock,cs,faults,$GETPPID" "${@:2}" -- \
		"$WORK/turnover" "$PWD/over" >started 2>stat.err &
	local pid=$! step
	sleep 20
	PATIENCE=300 eventually names_are_full
	footprint $pid >first
	for step in {0..9}; do
		cp out.prom "version.$step"
		sleep "$(((${SOAK:-600} - 20) * 100))e-3"
	done
	footprint $pid >last
}

# The largest of those tables has 1,024 rows.
names_are_full() {
	(($(metric evtop_events_total "$GETPPID") > 1100))
}

setup_file() {
	[[ $EUID == 0 && -e /sys/kernel/btf/vmlinux ]] || return 0
	monitor machine --filter 'comm ~ "turn-t*"' --by comm -a >/dev/null 3>&- &
	monitor regions --in region >/dev/null 3>&- &
	monitor gated --gated >/dev/null 3>&- &
}

teardown_file() {
	wait
}

series_but_causes() {
	sed -e '/^#/d; /cause=/d' -e 's/ [^ ]*$//' "$1"
}

# stays_flat NAME: checks what that monitor has left, and stays in its folder.
stays_flat() {
	need_bpf
	need_tracepoints
	local early late series=() version
	PATIENCE=$((${SOAK:-600} + 400)) eventually test -e "$BATS_FILE_TMPDIR/$1/ended"
	cd "$BATS_FILE_TMPDIR/$1" || return
	cat stat.err
	read -ra early <first
	read -ra late <last
	for version in version.0 version.9; do
		series+=("$(grep -vc '^#' $version)")
	done
	echo "# $1, $(<started) processes: KiB ${early[0]} to ${late[0]}, series ${series[0]} to ${series[1]}" >&3
	within "${late[0]}" 1 $((early[0] + 1024))
	# A sample may catch evtop while it has the next file or one of /proc open.
	within "${late[1]}" 1 $((early[1] + 3))
	never_falls version.* out.prom
	# A cause has a series from when it first occurs, and there are only so many causes.
	diff <(series_but_causes version.0) <(series_but_causes version.9)
	within "${series[1]}" 1 $((series[0] + 50))
}

@test "memory and descriptors stay flat, and the rows add up" {
	need_perf
	local seconds=${SOAK:-600} early late
	mkfifo log
	awk -F, '$4 ~ /^page-faults/ { sum += $2 } END { printf "%.0f\n", sum }' <log >sum 3>&- &
	local adder=$!
	start "$EVTOP" stat --gated -I 1 -x, -o log --export-json out.json -e task-clock,page-faults,cs -- \
		sh -c 'until [ -e over ]; do "$0" windows=20 enable touch=50 nap=5 disable; echo >>rounds; done' "$ACT" 2>stat.err
	sleep 20
	# By then each name has as many instances as are kept.
	PATIENCE=300 eventually has_lines rounds 1000
	read -ra early < <(footprint "$PID")
	sleep "$((seconds - 20))"
	read -ra late < <(footprint "$PID")
	touch over
	wait "$PID"
	wait "$adder"
	echo "# KiB and descriptors at first: ${early[*]}; $((seconds - 20)) s later: ${late[*]}" >&3
	equal "${late[1]}" "${early[1]}"
	within "${late[0]}" 0 $((early[0] + 1024))
	equal "$(<sum)" "$(exported '.events[1].value')"
}

@test "--prometheus stays flat on the whole machine while thread names come and go" {
	stays_flat machine
	equal "$(grep -c '^evtop_split_events_total' version.9)" 257
	equal "$(metric evtop_split_events_total)" "$(metric evtop_events_total "$GETPPID")"
}

@test "--prometheus stays flat while the names of regions come and go" {
	stays_flat regions
	equal "$(metric evtop_window_duration_seconds_count)" "$(<started)"
}

@test "--prometheus stays flat while the names of control windows come and go" {
	stays_flat gated
	equal "$(metric evtop_window_duration_seconds_count)" "$(<started)"
}
