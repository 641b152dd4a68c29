#!/usr/bin/env bats
# A kernel that was booted with lockdown=confidentiality, and so has an empty tracefs.
# shellcheck disable=SC2154

load ../guest

NAMED='kernel lockdown is in confidentiality mode'

# names_lockdown STATUS ARGUMENT...
names_lockdown() {
	run "-$1" "$EVTOP" "${@:2}"
	contains "$(tr -s '# \n' ' ' <<<"$output")" "$NAMED"
	lacks "$output" '6.1 or later'
}

@test "the kernel is locked down, and software events are counted and sampled all the same" {
	contains "$(dmesg)" 'Kernel is locked down from command line'
	count -e faults -- "$ACT" touch=1000
	within "$(event faults)" 1000 1300
	run -0 "$EVTOP" record -g -e faults -c 1 -- "$WORK/signed"
	contains "$("$EVTOP" report)" inner
}

@test "whatever needs tracefs names lockdown" {
	names_lockdown 125 stat -e sched:sched_switch -- true
	names_lockdown 125 stat --in syscall:read -- true
	names_lockdown 125 stat --in tp:sched:sched_waking..sched:sched_wakeup -- true
	names_lockdown 0 list
	names_lockdown 0 doctor
	contains "$output" "NO  tracefs         $NAMED"
}

@test "whatever needs BPF names lockdown" {
	names_lockdown 125 stat --in func:make_calls -- "$WORK/inside" call=5
	names_lockdown 125 stat -e faults --by comm -- true
	names_lockdown 0 stat --why -- true
	names_lockdown 0 explain page-faults
}
