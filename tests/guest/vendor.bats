#!/usr/bin/env bats
# Vendor events and doctor --counters, on QEMU's Cortex-A57.
# shellcheck disable=SC2154

load guest

@test "libpfm's name for an event gives the same count as the kernel's" {
	need_emulated_pmu
	count -e instructions:u,INST_RETIRED:u --pfm-events arm_ac57::inst_retired:u -- "$WORK/act" loop=5000000
	equal "$(exported '[.events[].value] | unique | length')" 1
	near "$(event INST_RETIRED:u)" 10000000 2
	run -125 "$EVTOP" stat --topdown true
	contains "$output" 'does not name for the PMU armv8'
}

@test "doctor counts its loops right in all five ways" {
	need_emulated_pmu
	run -0 "$EVTOP" doctor --counters
	equal "$(grep -cE '^ok .* instructions ' <<<"$output")" 5
	contains "$output" 'skipped: '
	contains "$output" 'Cortex A57'
}
