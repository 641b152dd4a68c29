#!/usr/bin/env bats
# Where events fire: in modules, for probes that a user defined, and with hidden addresses.

load guest
load ../system/hooks

TRACING=/sys/kernel/tracing

teardown() {
	echo 0 >/proc/sys/kernel/kptr_restrict
	rmmod bridge stp llc sunrpc 2>/dev/null || true
	! mountpoint -q $TRACING || { : >$TRACING/kprobe_events && umount $TRACING; }
}

@test "a module's tracepoints, and its calls of the kernel's, are found once it is loaded" {
	explained bridge:br_fdb_add
	contains "$output" 'Nothing in this kernel can fire it'
	for module in llc stp bridge sunrpc; do
		insmod "/modules/$(uname -r)/$module".ko*
	done
	explained bridge:br_fdb_add,sunrpc:rpc_task_begin
	contains "$output" 'it fires in br_fdb_add [bridge].'
	[[ $output =~ it\ fires\ in\ [^.]*rpc_execute\ \[sunrpc\] ]]
}

@test "a probe that has the name of a tracepoint is not taken for it, nor switched on" {
	mount -t tracefs none $TRACING
	echo 'p:mine/kfree vfs_read' >$TRACING/kprobe_events
	explained mine:kfree
	contains "$output" "It is not in this kernel's table of tracepoints"
	contains "$output" 'only when asked to count it'
	equal "$(awk '{ print $2 }' $TRACING/kprobe_profile)" 0
}

@test "at kptr_restrict 2, explain says why, and labels what is only written" {
	echo 2 >/proc/sys/kernel/kptr_restrict
	explained context-switches
	contains "$output" 'could not be asked where it fires: kptr_restrict 2'
	contains "$output" 'as written for Linux 6.1 to 6.12'
}
