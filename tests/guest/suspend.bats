#!/usr/bin/env bats
# A suspend takes all CPUs but the first offline, and tells no program.

load guest

KNOWN=(-e "$GETPPID" --filter 'comm == "evtop-known"')

# Suspends the guest to RAM until its alarm rings, and checks that CPUs did go down.
sleep_and_wake() {
	local before
	before=$(dmesg | grep -c 'CPU 2 is now offline' || true)
	echo deep >/sys/power/mem_sleep
	echo 0 >/sys/class/rtc/rtc0/wakealarm
	echo +4 >/sys/class/rtc/rtc0/wakealarm
	echo mem >/sys/power/state
	equal "$(dmesg | grep -c 'CPU 2 is now offline')" $((before + 1))
}

# calls CPU NUMBER
calls() {
	"$WORK/act" name=evtop-known "cpu=$1" "call=$2"
}

# One suspend serves two runs, and neither reads its counters meanwhile.
@test "after a suspend, the engine, perf's counters and its rings work on every CPU again" {
	need_cpus 4
	mkdir perf && cd perf
	FRONT=record start_stat -a -c 1 "${KNOWN[@]}"
	local recorder=$STAT ctl=$CTL ack=$ACK
	cd ..
	start_stat -a --in syscall:getppid "${KNOWN[@]}"
	calls 2 1
	sleep_and_wake
	# The first answer may come in the same turn as the news of the resume.
	for _ in 1 2; do
		tell ping
		CTL=$ctl ACK=$ack tell ping
	done
	calls 0 20
	calls 1 300
	calls 3 40
	tell stop
	CTL=$ctl ACK=$ack tell stop
	wait "$STAT" "$recorder"
	equal "$(exported ".windows[] | select(.name == \"getppid\").events[\"$GETPPID\"].total")" 361
	contains "$(<stat.err)" '3 CPUs returned from being offline or suspended'
	cd perf
	equal "$(event "$GETPPID")" 361
	equal "$("$EVTOP" report --format jsonl | grep -c '"type": *"sample"')" 361
}
