#!/usr/bin/env bats
# Where events fire on the running kernel, and who calls there.

load common
load hooks

# Prints "EVENT FUNCTION" for each function in which explain says that the events fire.
predictions() {
	"$EVTOP" explain "$(paste -sd,)" | awk '
		function flush(count, words, i) {
			if (!match(text, /n this kernel (it )?fires in [^.]*/))
				return
			count = split(substr(text, RSTART + 22, RLENGTH - 22), words, /[ ,]+/)
			for (i = 1; i <= count; i++)
				print event, words[i]
		}
		/^[^ ]+  tracepoint/ { flush(); event = $1; text = "" }
		{ $1 = $1; text = text " " $0 }
		END { flush() }'
}

# bats test_tags=alone
@test "every function in which ftrace sees a tracepoint fire was predicted" {
	need_hooks
	unshare -m "$BATS_TEST_DIRNAME/fire_tracepoints.sh" "$WORK" | sort >seen
	cut -d' ' -f1 seen | uniq >events
	echo "# $(wc -l <events) tracepoints fired in $(wc -l <seen) places" >&3
	within "$(wc -l <events)" 200 3000
	predictions <events | sort >predicted
	comm -23 seen predicted >others
	within "$(wc -l <others)" 0 20 || { head -30 others && false; }
	# explain names only so many functions.
	while read -r event function; do
		"$EVTOP" list "$event" --in-function "$function" | grep -q ' fires in ' ||
			fail "$event fired in $function"
	done <others
}

@test "a software event and its tracepoint have separate hooks in one function" {
	need_hooks
	explained context-switches,cpu-migrations,minor-faults,task-clock
	contains "$output" 'context-switches __schedule sched:sched_switch __schedule Its branches belong to no tracepoint, so here the two are neighbours'
	[[ $output =~ cpu-migrations\ finish_task_switch\ and\ set_task_cpu\ sched:sched_migrate_task\ [a-z_\ ]*set_task_cpu ]]
	contains "$output" 'minor-faults handle_mm_fault'
	contains "$output" 'task-clock none sched:sched_stat_runtime'
	lacks "$output" 'differs from the drawing: it has context-switches'
}

@test "list names each tracepoint's functions, and a function's events" {
	need_hooks
	run -0 "$EVTOP" list --in-function '__schedul?'
	grep -q '^context-switches .*; fires in __schedule$' <<<"$output"
	grep -q '^sched:sched_switch .*; fires in __schedule$' <<<"$output"
	lacks "$output" sched_process_fork
	"$EVTOP" list tracepoint >all
	grep -q '^block:block_rq_issue .*; fires in blk_mq_start_request$' all
	run -1 grep -E '^[a-z0-9_]+:.*(ffff[0-9a-f]{8}|a point in the|unnamed)| tp +$' <(grep -v ^ftrace: all)
}

@test "list tells a function that holds no event from one that does not exist" {
	need_hooks
	run -125 "$EVTOP" list --in-function strncpy_from_user
	contains "$output" "'strncpy_from_user' holds no event"
	run -125 "$EVTOP" list --in-function blk_mq_start_requets
	contains "$output" "Did you mean 'blk_mq_start_request'?"
	become_nobody
	run -125 "$EVTOP" list --in-function __schedule
	contains "$output" 'neither root nor CAP_BPF'
}

@test "without CAP_SYSLOG, explain says that the names are hidden" {
	need_hooks
	((PARANOID > 1)) || skip 'this kernel shows its addresses to everybody'
	run -0 setpriv --bounding-set -syslog "$EVTOP" explain block:block_rq_issue
	contains "$(tr -s ' \n' '  ' <<<"$output")" 'could not be asked where it fires: the lack of CAP_SYSLOG'
	contains "$output" 'A request went to a block device.'
}

@test "explain shows the real callers of an event, with shares that add up" {
	need_hooks
	need_tracepoint signal:signal_generate
	start bash -c ': >ready; trap : USR1; while :; do kill -USR1 $$; done'
	eventually test -e ready
	LC_ALL=C run -0 "$EVTOP" explain signal:signal_generate --watch 0.3
	grep -qE '^ +[0-9.>]+%  __send_signal_locked < .*(do_send_sig_info|group_send_sig_info|kill)' <<<"$output"
	within "$(awk '$1 ~ /^>?[0-9.]+%$/ { sub(/>/, "", $1); sum += $1 * 10 } END { printf "%d", sum }' <<<"$output")" 994 1006
}

@test "a tracepoint that may not be sampled is not blamed on the user's rights" {
	need_hooks
	need_tracepoint irq_vectors:irq_work_exit
	explained irq_vectors:irq_work_exit
	contains "$output" 'the kernel does not let this event be sampled'
}

@test "explain refuses a time to watch that is none" {
	run -125 "$EVTOP" explain cs --watch soon
	contains "$output" "--watch cannot take 'soon'"
}
