# What the tests of a CPU that is left alone share.
# shellcheck shell=bash disable=SC2016,SC2034

ROUNDS=50

# Keeps this test, and all that it starts, on CPU 0. Sets TARGET to a process on CPU 1.
start_target() {
	need_cpus 4
	taskset -pc 0 $BASHPID >/dev/null
	start "$WORK/act" cpu=1 create=ready "${1:-sleep=100000000}"
	TARGET=$PID
	eventually test -e ready
}

calls_to_last_cpu() {
	awk 'NR == 1 { cpus = NF } /Function call interrupts/ { print $(cpus + 1) }' /proc/interrupts
}

# In a shell of its own, since bats traces each command, which is slow under emulation.
move_gate() {
	bash -ec 'for ((round = 0; round < $0; round++)); do
		for order in enable snapshot disable; do
			echo $order
			read -r -t 60
		done
	done' "$ROUNDS" >&"$CTL" <&"$ACK"
}

# count_interrupts OPTION...: sets INTERRUPTS to those of the last CPU while the gate is moved.
count_interrupts() {
	local before
	start_stat -D -1 -I 100 "$@"
	before=$(calls_to_last_cpu)
	move_gate
	INTERRUPTS=$(($(calls_to_last_cpu) - before))
	tell stop
	wait "$STAT"
	echo "# $INTERRUPTS interrupts in $ROUNDS rounds: $*" >&3
}

# A round has three readings or moves. Unless the CPU is isolated, the scheduler makes calls too.
leaves_last_cpu_alone() {
	count_interrupts "$@"
	within "$INTERRUPTS" 0 $ROUNDS
}
