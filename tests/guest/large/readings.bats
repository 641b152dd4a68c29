#!/usr/bin/env bats
# What a reading costs, in a guest with many CPUs of which the last is isolated.

load ../guest
load ../isolation

@test "causes and splits leave the isolated CPU alone" {
	start_target
	leaves_last_cpu_alone --why -e task-clock --by comm -e "$GETPPID" --filter 'common_pid > 0' --by pid -p "$TARGET"
}

@test "samples leave the isolated CPU alone" {
	start_target
	FRONT=record leaves_last_cpu_alone -F 10 -p "$TARGET"
}

# This also shows that the tests above can see an interrupt.
@test "-a interrupts the isolated CPU, since it reads that CPU's counters" {
	start_target
	ROUNDS=5 count_interrupts -a -e cs
	within "$INTERRUPTS" 5 100000
}

@test "each reading and each move of the gate runs one program, whatever the number of CPUs" {
	local watched ctl ack ROUNDS=20
	start_target spin=100000000
	start_stat -D -1 --per-thread -e task-clock,page-faults -p "$TARGET"
	watched=$STAT ctl=$CTL ack=$ACK
	mkdir watcher
	cd watcher
	start_stat -e syscalls:sys_enter_bpf,raw_syscalls:sys_enter -p "$watched"
	CTL=$ctl ACK=$ack move_gate
	tell stop
	wait "$STAT"
	echo "# $(event raw_syscalls:sys_enter) system calls in $ROUNDS rounds, $(event syscalls:sys_enter_bpf) of them bpf" >&3
	equal "$(event syscalls:sys_enter_bpf)" $((3 * ROUNDS))
}
