#!/usr/bin/env bats
# The engine tells only the CPUs where the target runs that the gate has moved. Another CPU must
# learn of it when the target comes.

load common

# Each visit ends with a move of the gate that the CPU does not hear of.
VISITS=(cpu=0 enable call=1 cpu=1 call=20 cpu=0 ping disable cpu=1 call=7 cpu=0 enable disable
	enable cpu=1 call=300 disable enable disable cpu=0 call=7 enable call=4000 disable call=7)

@test "a task that comes to another CPU finds the gate as it is now" {
	need_bpf
	need_cpus 2
	count --gated --per-thread -e "$GETPPID" -- "$WORK/act" "${VISITS[@]}"
	equal "$(event "$GETPPID")" 4321
}

@test "a filtered split gets the last hit of a CPU that the task has left" {
	need_bpf
	need_cpus 2
	count --gated -e "$GETPPID" --filter 'comm == "act"' --by cpu -- "$WORK/act" "${VISITS[@]}"
	equal "$(exported '[.splits[0].rows[].count] | sort')" '[320,4001]'
}

@test "a task that sleeps while the gate moves wakes to find it moved" {
	need_bpf
	need_cpus 2
	start_held cpu=1 -- call=25 create=done sleep=100000
	start_stat -D -1 --per-thread -e "$GETPPID" -p "$HELD"
	tell enable
	release
	eventually test -e 'done'
	tell disable
	tell stop
	wait "$STAT"
	equal "$(event "$GETPPID")" 25
}
