#!/usr/bin/env bats
# The known answers that most depend on how a kernel and an architecture take interrupts.

load ../system/known_times
load guest

@test "a reply on loopback TCP is its sender's, not a soft interrupt's" {
	find_stall tcp
}

@test "a wait for the disk is ended by an interrupt" {
	need_disk
	find_stall fault
	holds '[.windows[0].time.waits[] | select(.cause == "disk")][0].by_kind == "interrupt"'
}
