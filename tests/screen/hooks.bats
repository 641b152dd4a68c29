#!/usr/bin/env bats
# Where events fire, in the origin pane, Browse and Explain.

load ../system/common
load ../system/hooks
load screen

@test "the origin pane, Browse and Explain name the functions that fire an event" {
	need_hooks
	SIZE=100x40 view -I 100 -e signal:signal_generate,cs -- \
		bash -c 'trap : USR1; while :; do kill -USR1 $$; read -t 0.005 <> <(:); done'
	see 'On this kernel it fires in __send_signal_locked'
	press 4
	see 'Its callers just now' '%  __send_signal_locked ← '
	press Right
	see 'Its hooks on this kernel' '^ +context-switches +__schedule$' '^ +sched:sched_switch +__schedule$'
	press 6 / irq_vectors Space reschedule_entry Enter
	see 'reschedule_entry +fires in [a-z_]*reschedule_ipi' || [[ $HOSTTYPE != x86_64 ]]
	quit 0
}
