#!/usr/bin/env bats
# CPUs that go offline and return.

load guest

SWITCH=/sys/devices/system/cpu/cpu2/online
KNOWN=(-e "$GETPPID" --filter 'comm == "evtop-known"')

teardown() {
	stop_started
	[[ ! -v EVTOP_GUEST || ! -e $SWITCH ]] || echo 1 >$SWITCH
}

# calls CPU NUMBER
calls() {
	"$WORK/act" name=evtop-known "cpu=$1" "call=$2"
}

# evtop learns of the return after the fact, so it is given a moment.
bring_back() {
	echo 1 >$SWITCH
	sleep 2
	tell ping
}

finish() {
	tell stop
	wait "$STAT"
}

@test "-a keeps a CPU's count while it is away, and counts it again each time it returns" {
	need_cpus 4
	start_stat -a "${KNOWN[@]}"
	calls 2 1
	echo 0 >$SWITCH
	calls 1 20
	bring_back
	calls 2 300
	echo 0 >$SWITCH
	bring_back
	calls 2 4000
	finish
	equal "$(event "$GETPPID") $(event "$GETPPID" status)" '4321 counted'
}

@test "-C counts its CPU again, every member of a group, and no other CPU" {
	need_cpus 4
	start_stat -C 2 -e cs "${KNOWN[@]}" -e syscalls:sys_exit_getppid --filter 'comm == "evtop-known"'
	calls 2 1
	echo 0 >$SWITCH
	calls 1 20
	bring_back
	calls 2 300
	finish
	equal "$(event "$GETPPID") $(event syscalls:sys_exit_getppid)" '301 301'
}

@test "-a counts a CPU that was offline at the start" {
	need_cpus 4
	echo 0 >$SWITCH
	start_stat -a "${KNOWN[@]}"
	calls 1 20
	bring_back
	calls 2 300
	finish
	equal "$(event "$GETPPID")" 320
}

@test "--why finds causes and sites on a CPU that returns" {
	need_cpus 4
	start_stat -a --why -e faults
	echo 0 >$SWITCH
	bring_back
	taskset -c 2 "$WORK/reasons" faults
	finish
	equal "$(exported '[.causes.faults[] | select(.cause == "first-touch" and .site == "touch_fresh") | .count] | add')" 300
	equal "$(exported '[.causes.faults[] | select(.cause == "invalid-access") | .count] | add')" 25
}
