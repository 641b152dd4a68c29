#!/usr/bin/env bats
# evtop list, and how tracefs is found.

load common

need_mounts() {
	need_root
	unshare -m true || skip 'cannot make a mount namespace'
}

@test "list gives each software event a line with its meaning" {
	run -0 --separate-stderr "$EVTOP" list software
	equal "$(grep -cE '^[a-z-]+ +sw +[^ ]' <<<"$output")" 12
	contains "$output" '(also cs)'
}

@test "list marks what this machine cannot count" {
	[[ $(uname -m) == x86_64 ]] || skip 'needs x86'
	run -0 "$EVTOP" list alignment-faults
	contains "${lines[0]}" '[unsupported]'
}

@test "list says why there are no hardware events" {
	! grep -qs . /sys/bus/event_source/devices/{cpu/type,*/cpus} || skip 'this machine has a PMU'
	run -0 "$EVTOP" list cycles
	contains "${lines[0]}" '[unsupported]'
	contains "$output" PMU
}

@test "list shows the tracepoints that tracefs has, and no warning" {
	need_mounts
	need_tracepoint sched:sched_switch
	unshare -m sh -c 'mkdir t && mount -t tracefs none t && grep ^sched: t/available_events' | sort >expected
	"$EVTOP" list 'sched:*' 2>errors | cut -d' ' -f1 | sort >listed
	diff expected listed
	[[ ! -s errors ]]
}

@test "list leaves no mount behind" {
	need_mounts
	need_tracepoint sched:sched_switch
	# shellcheck disable=SC2016
	unshare -m sh -ec 'umount -a -t tracefs; cat /proc/mounts >before
		"$0" list sched_switch >out; cat /proc/mounts >after' "$EVTOP"
	grep -q '^sched:sched_switch ' out
	diff before after
}

@test "list finds tracefs in an unusual place, and says so when it has none" {
	need_mounts
	need_tracepoint sched:sched_switch
	mkdir 'odd place'
	# shellcheck disable=SC2016
	unshare -m sh -ec 'umount -a -t tracefs
		setpriv --bounding-set -sys_admin "$0" list >without
		mount -t tracefs none "odd place"
		setpriv --bounding-set -sys_admin "$0" list >with' "$EVTOP"
	grep -q '^page-faults ' without
	grep -q '^No tracepoints are listed: tracefs is not mounted' without
	grep -q '^sched:sched_switch ' with
}

@test "list refuses a pattern that matches nothing" {
	run -125 "$EVTOP" list page-fualts
	contains "$output" "Did you mean 'page-faults'?"
}

@test "list has help, and refuses stray arguments" {
	run -0 "$EVTOP" list --help
	contains "$output" 'evtop list [GLOB | usdt:BINARY]'
	run -125 "$EVTOP" list --all
	run -125 "$EVTOP" list one two
}

@test "list fails when its output cannot be written" {
	# shellcheck disable=SC2016
	run -125 sh -c '"$0" list software >/dev/full' "$EVTOP"
	contains "$output" 'cannot write'
}
