#!/usr/bin/env bats
# Long runs, at -I 1 and for --prometheus, on targets that open windows and start processes all the time.
# shellcheck disable=SC2016

load ../system/common
load ../system/prometheus

# Memory that is evtop's own, in KiB, and descriptors.
footprint() {
	local fds=("/proc/$1/fd"/*)
	echo "$(awk '$1 == "RssAnon:" { print $2 }' "/proc/$1/status") ${#fds[@]}"
}

@test "memory and descriptors stay flat, and the rows add up" {
	need_perf
	local seconds=${SOAK:-600} early late
	mkfifo log
	awk -F, '$4 ~ /^page-faults/ { sum += $2 } END { printf "%.0f\n", sum }' <log >sum 3>&- &
	local adder=$!
	start "$EVTOP" stat --gated -I 1 -x, -o log --export-json out.json -e task-clock,page-faults,cs -- \
		sh -c 'until [ -e over ]; do "$0" windows=20 enable touch=50 nap=5 disable; done' "$ACT" 2>stat.err
	# Memory grows by under 1 MiB in the first two minutes, and a short run ends before that is over.
	local settling=$((seconds > 80 ? seconds / 4 : 20))
	sleep "$settling"
	read -ra early < <(footprint "$PID")
	sleep "$((seconds - settling))"
	read -ra late < <(footprint "$PID")
	touch over
	wait "$PID"
	wait "$adder"
	echo "# KiB and descriptors after $settling s: ${early[*]}; after $seconds s: ${late[*]}" >&3
	equal "${late[1]}" "${early[1]}"
	within "${late[0]}" 0 $((early[0] + 1024))
	equal "$(<sum)" "$(exported '.events[1].value')"
}

# Each process brings new names. The kernel has rows for 512 regions, and the file for fewer of anything.
names_are_full() {
	[[ -e $1/out.prom ]] && (($(PROM=$1/out.prom metric evtop_events_total "$GETPPID") > 550))
}

series_but_causes() {
	sed -e '/^#/d; /cause=/d' -e 's/ [^ ]*$//' "$1"
}

# stayed_flat FOLDER: of a run that has left its footprints and ten versions of its file there.
stayed_flat() {
	local early late series=("$(grep -vc '^#' "$1/version.0")" "$(grep -vc '^#' "$1/version.9")")
	read -ra early <"$1/first"
	read -ra late <"$1/last"
	echo "# $1, $(<"$1/started") processes: KiB ${early[0]} to ${late[0]}, series ${series[0]} to ${series[1]}" >&3
	# Buffers keep the size of the largest burst, and evtop may be caught with its next file open.
	within "${late[0]}" 1 $((early[0] + 2048))
	within "${late[1]}" 1 $((early[1] + 3))
	never_falls "$1"/version.* "$1/out.prom"
	# A cause has a series from when it first occurs, and there are only so many causes.
	diff <(series_but_causes "$1/version.0") <(series_but_causes "$1/version.9")
	within "${series[1]}" 1 $((series[0] + series[0] / 10))
}

# Beside the test above, these runs would spread its times over ever more buckets, and fail it.
@test "--prometheus stays flat while processes, thread names and window names come and go" {
	need_bpf
	need_tracepoints
	local -A pids options=([machine]='--filter comm~"turn-t*" --by comm -a' [regions]='--in region' [gated]=--gated)
	local run words step
	touch running
	for run in "${!options[@]}"; do
		mkdir "$run"
		read -ra words <<<"${options[$run]}"
		start "$EVTOP" stat -q -I 200 --prometheus "$run/out.prom" --why -e "task-clock,cs,faults,$GETPPID" \
			"${words[@]}" -- "$WORK/turnover" running >"$run/started"
		pids[$run]=$PID
	done 2>stat.err
	for run in "${!pids[@]}"; do PATIENCE=300 eventually names_are_full "$run"; done
	for run in "${!pids[@]}"; do footprint "${pids[$run]}" >"$run/first"; done
	for step in {0..9}; do
		for run in "${!pids[@]}"; do cp "$run/out.prom" "$run/version.$step"; done
		sleep "$((${SOAK:-600} * 1000 / 30))e-3"
	done
	for run in "${!pids[@]}"; do footprint "${pids[$run]}" >"$run/last"; done
	rm running
	for run in "${!pids[@]}"; do
		wait "${pids[$run]}"
		stayed_flat "$run"
	done
	equal "$(grep -c '^evtop_split_events_total' machine/version.9)" 257
	equal "$(PROM=machine/out.prom metric evtop_split_events_total)" \
		"$(PROM=machine/out.prom metric evtop_events_total "$GETPPID")"
	for run in regions gated; do
		equal "$(PROM=$run/out.prom metric evtop_window_duration_seconds_count)" "$(<"$run/started")"
	done
}
