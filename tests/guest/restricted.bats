#!/usr/bin/env bats
# A kernel that hides its addresses even from root.

load guest

RESTRICTION=/proc/sys/kernel/kptr_restrict

teardown() {
	[[ ! -v BEFORE ]] || echo "$BEFORE" >$RESTRICTION
}

@test "at kptr_restrict 2, waits have their causes, and doctor names what is hidden" {
	BEFORE=$(<$RESTRICTION)
	echo 2 >$RESTRICTION
	count --why -e cs -- "$ACT" sleep=100 sleep=100 sleep=100
	equal "$(exported '[.causes.cs[] | select(.cause == "sleep").count] | add')" 3
	run -0 "$EVTOP" doctor
	contains "$output" 'ok  causes'
	contains "$output" 'NO  kernel names    kptr_restrict 2'
}
