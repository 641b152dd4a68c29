#!/usr/bin/env bats
# The Trace view, on a CPU that goes offline and returns.

load guest
load ../screen/screen

SWITCH=/sys/devices/system/cpu/cpu2/online

calls_are_traced() {
	"$WORK/act" name=evtop-known cpu=2 call=7
	shows '^.[ .0-9]+ 2 evtop-k'
}

@test "the Trace view follows a CPU that returns" {
	need_cpus 4
	view -a -e "$GETPPID" --filter 'comm == "evtop-known"'
	press 5
	see following
	echo 0 >$SWITCH
	echo 1 >$SWITCH
	eventually calls_are_traced
	quit 0
}
