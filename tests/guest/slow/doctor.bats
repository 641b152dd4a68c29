#!/usr/bin/env bats
# doctor --counters for an ordinary user.
# shellcheck disable=SC2154

load ../guest

LEVEL=/proc/sys/kernel/perf_event_paranoid

teardown() {
	echo "$PARANOID" >$LEVEL
	leave_nobody
}

@test "without root, doctor checks all but tasks, and without perf it says why not" {
	need_emulated_pmu
	become_nobody
	echo 2 >$LEVEL
	run -0 "$EVTOP" doctor --counters
	equal "$(grep -cE '^ok .* instructions ' <<<"$output")" 4
	grep -qE '^-- +by task +instructions +skipped: .*CAP_BPF' <<<"$output"
	echo 3 >$LEVEL
	run -0 "$EVTOP" doctor --counters
	contains "$output" '0 right, 0 wrong, 10 skipped. As root'
	contains "$output" 'skipped: perf_event_paranoid'
}
