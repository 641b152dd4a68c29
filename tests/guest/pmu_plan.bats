#!/usr/bin/env bats
# What evtop changes so that the kernel's real driver will run an event.

load guest

DEVICES=/sys/bus/event_source/devices

teardown() {
	[[ ! -e $DEVICES/other_cores ]] || umount $DEVICES
}

@test "a group that needs a pinned event's counter is split, and all of it counts" {
	need_emulated_pmu
	# The outer run holds a counter on each CPU, as the NMI watchdog does.
	"$EVTOP" stat -a -o /dev/null -e instructions:D -- "$EVTOP" stat -o /dev/null --export-json inner.json \
		-e "{$(copies 6 instructions:u)}" -- "$WORK/act" loop=50000000
	contains "$(jq -r '.events[5].note' inner.json)" 'beside the pinned counters'
	near "$(jq '[.events[].value] | min' inner.json)" 100000000 10
}

@test "beside a second type of core, generic events count on any kernel" {
	need_emulated_pmu
	mkdir -p pmus/other_cores
	ln -s "$(realpath $DEVICES/armv8*)" pmus
	echo 999 >pmus/other_cores/type
	echo 1 >pmus/other_cores/cpus
	mount -o bind pmus $DEVICES
	count -e '{instructions:u,cycles:u}' -- "$WORK/act" loop=10000000
	equal "$(exported '[.events[].status] | unique')" '["counted"]'
	near "$(event instructions:u)" 20000000 2
}
