#!/usr/bin/env bats
# A reading, or a move of the gate, interrupts only the CPUs where the target runs. The target has
# CPU 1, evtop has CPU 0, and the last CPU is left alone; the large guest also isolates it.

load guest
load isolation

@test "a CPU where the target does not run is not interrupted" {
	start_target
	leaves_last_cpu_alone --per-thread -e task-clock,page-faults -p "$TARGET"
}
