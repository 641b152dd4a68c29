# For tests of what evtop reads from the kernel's own tables.
# shellcheck shell=bash

need_hooks() {
	need_bpf
	need_tracepoint sched:sched_switch
	grep -q '^0*[1-9a-f][0-9a-f]* . __start___jump_table' /proc/kallsyms ||
		skip 'this kernel does not show its table of static branches'
}

# Runs evtop explain, and leaves its text in $output as one line.
explained() {
	run -0 "$EVTOP" explain "$@"
	output=$(tr -s ' \n' '  ' <<<"$output")
}
