# For tests of what evtop reads from the kernel's own tables.
# shellcheck shell=bash

need_hooks() {
	need_bpf
	need_tracepoint sched:sched_switch
	grep -q '^0*[1-9a-f][0-9a-f]* T jump_label_text_reserved' /proc/kallsyms ||
		skip 'this kernel has no static branches, or hides its addresses'
}

# Runs evtop explain, and leaves its text in $output as one line.
explained() {
	run -0 "$EVTOP" explain "$@"
	output=$(tr -s ' \n' '  ' <<<"$output")
}
