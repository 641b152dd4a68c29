#!/usr/bin/env bats
# The replay of a large recording.

load ../system/inside
load ../screen/screen

peak_kib() {
	awk '$1 == "VmHWM:" { print $2 }' "/proc/$1/status"
}

@test "the replay of 100,000 processes takes at most twice the memory of their report" {
	need_engine
	local report replay rows
	run -0 "$EVTOP" record -o run.data --per-process --quiet -- "$INSIDE" repeat=1000 processes=100 call=3
	# The report waits for its reader, so its peak can be read. A later one could only be higher.
	mkfifo rows
	exec {rows}<>rows
	start "$EVTOP" report run.data >rows
	read -r -u "$rows"
	report=$(peak_kib "$PID")
	equal "$("$EVTOP" report run.data | grep -c ' msec task-clock')" 100001

	SIZE=120x30 PATIENCE=120 view replay --paused run.data
	press 2
	for _ in 1 2; do
		press '$'
		PATIENCE=120 see 'AT END' 'PID .*COMMAND' ' x100000'
		press '(' '(' '^'
		PATIENCE=120 see ' 0\.000 of'
	done
	replay=$(peak_kib "$(<pid)")
	echo "# peak KiB: report $report, replay $replay" >&3
	within "$replay" 1 $((2 * report))
	quit 0
}
