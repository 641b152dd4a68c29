#!/usr/bin/env bats
# Hardware counters, with bounds that hold on any PMU. tests/guest/pmu.bats has the exact answers.

load common

TURNS=50000000
LOOP=$((2 * TURNS))

setup_file() {
	# Some hypervisors offer counters that never move.
	if ((EUID == 0)) && unshare -m perf stat -x, -e instructions:u true 2>&1 | grep -q '^[1-9]'; then
		export HAVE_PMU=1
	fi
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	need_root
	[[ -v HAVE_PMU ]] || skip 'this machine has no PMU'
}

# bats test_tags=alone
@test "a loop's instructions are counted inside its window, and none outside" {
	count --gated -e instructions:u -- "$WORK/act" loop=$TURNS enable loop=$TURNS disable loop=$TURNS
	near "$(event instructions:u)" $LOOP 1
	equal "$(event instructions:u status)" counted
}

# bats test_tags=alone
@test "doctor finds every count of its known loops right" {
	run -0 "$EVTOP" doctor --counters
	for check in alone grouped 'in a window'; do
		grep -qE "^ok +$check +instructions " <<<"$output" || fail "$check was not checked"
	done
	contains "$output" ' 0 wrong, '
}

# bats test_tags=alone
@test "hardware events, software events and tracepoints count side by side" {
	need_tracepoints
	count --gated -e "instructions:u,page-faults,$GETPPID,cycles" -- \
		"$WORK/act" call=9 enable loop=$TURNS touch=100 call=20 disable
	near "$(event instructions:u)" $LOOP 1
	equal "$(event page-faults) $(event "$GETPPID")" '100 20'
	within "$(event cycles)" $((LOOP / 20)) $((LOOP * 100))
}

# bats test_tags=alone
@test "one group holds all three kinds" {
	need_tracepoints
	count --gated -e "{page-faults,instructions:u,$GETPPID}" -- \
		"$WORK/act" enable loop=$TURNS touch=100 call=20 disable
	near "$(event instructions:u)" $LOOP 1
	equal "$(event page-faults) $(event "$GETPPID")" '100 20'
}

# bats test_tags=alone
@test "more events than counters take turns, say so, and disturb no software event" {
	need_one_pmu
	count --gated -e "$(copies 40 instructions:u),page-faults" -- \
		"$WORK/act" enable loop=$((10 * TURNS)) touch=100 disable
	equal "$(event page-faults) $(event page-faults status)" '100 counted'
	equal "$(exported '[.events[:40][].status] - ["unscheduled"] | unique')" '["scaled"]'
	contains "$(exported 'first(.events[] | select(.status == "scaled")).note')" 'estimated from'
	near "$(exported '[.events[:40][].value | numbers] | sort | .[length / 2 | floor]')" $((10 * LOOP)) 50
}

# bats test_tags=alone
@test "a group too large for the PMU is split, and no member shows 0" {
	count -e "{$(copies 40 instructions:u)}" -- "$WORK/act" loop=$((2 * TURNS))
	contains "$(exported '.events[-1].note')" 'was split'
	equal "$(exported '[.events[] | select(.value == 0 or (.value == null and .note == ""))]')" '[]'
	within "$(exported '[.events[].value | numbers] | length')" 1 40
}

# bats test_tags=alone
@test "a pinned event never takes turns" {
	count -e "$(copies 40 instructions:u),instructions:uD" -- "$WORK/act" loop=$TURNS
	equal "$(event instructions:uD status)" counted
	near "$(event instructions:uD)" $LOOP 1
}

# bats test_tags=alone
@test "pinned events that find no counter say so" {
	need_one_pmu
	count -e "$(copies 40 instructions:uD)" -- "$WORK/act" loop=$TURNS
	equal "$(exported '[.events[].status] | unique')" '["counted","unscheduled"]'
	contains "$(exported 'last(.events[] | select(.value == null)).note')" pinned
	near "$(exported '[.events[].value | numbers] | min')" $LOOP 1
}

# bats test_tags=alone
@test "perf counts the same instructions" {
	need_one_pmu
	unshare -m perf stat -x, -o perf.out -e instructions:u "$WORK/act" loop=$TURNS
	count -e instructions:u "$WORK/act" loop=$TURNS
	near "$(event instructions:u)" "$(awk -F, '/instructions/ { print $1 }' perf.out)" 1
}

# bats test_tags=alone
@test "GHz and instructions per cycle are right, and stand where perf puts them" {
	need_one_pmu
	local format events=(-e 'task-clock,cycles,instructions')
	export LC_ALL=C
	for format in '' -j '-x,'; do
		unshare -m perf stat -o perf.out $format "${events[@]}" "$WORK/act" loop=$TURNS
		count -o evtop.out $format "${events[@]}" "$WORK/act" loop=$TURNS
		diff <(shape perf.out | grep -E 'GHz|insn') <(shape evtop.out | grep -E 'GHz|insn')
	done
	equal "$(awk -F, '$7 ~ /GHz|insn/ { print $6 }' evtop.out)" \
		"$(exported '[.events[].value] | @tsv' | awk '{ printf "%.3f\n%.2f", $2 / $1, $3 / $2 }')"
}

# bats test_tags=alone
@test "a loop's instructions are counted inside its function" {
	need_bpf
	need_one_pmu
	count --in func:turn -e instructions:u -- "$WORK/inside" spin=20 turn=$TURNS spin=20
	near "$(event instructions:u)" $LOOP 1
}
