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

@test "an event of a type of core that -C leaves out has a reason for a count, in every mode" {
	need_cpus 2
	local mode faults=first_cores/config=2/
	# The emulated PMU comes with one CPU, so the software PMU gets the name of CPU 0's.
	mkdir -p pmus/{first,other}_cores
	cp $DEVICES/software/type pmus/first_cores
	echo 0 >pmus/first_cores/cpus
	echo 999 >pmus/other_cores/type
	echo 1 >pmus/other_cores/cpus
	mount -o bind pmus $DEVICES
	for mode in --no-big-num --per-process --in=syscall:execve; do
		count -C 1 $mode -e $faults -- taskset -c 1 true
		equal "$(event $faults)" null
		contains "$(event $faults note)" 'the PMU of CPUs 0 serves none'
		count -C 0 $mode -e $faults -- taskset -c 0 true
		equal "$(event $faults 'value > 0')" true
		lacks "$(event $faults note)" 'only on CPUs'
	done
}
