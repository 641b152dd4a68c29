#!/usr/bin/env bats
# What evtop says that tracepoints and their fields mean, against what this kernel has.
# shellcheck disable=SC2016

load common
load hooks

@test "every tracepoint of the described systems has a meaning, and so has each of its fields" {
	need_tracepoint sched:sched_switch
	local systems=(sched irq timer signal task exceptions kmem vmscan filemap mmap_lock tlb writeback
		block net sock tcp workqueue lock power)
	"$EVTOP" list tracepoint >all
	run -1 grep -E '^syscalls:[^ ]+ +tp +(entry to|return from) [a-z0-9_]+(;|$)' all
	cut -d' ' -f1 all | grep -E "^($(IFS='|' && echo "${systems[*]}")):" >names
	within "$(wc -l <names)" 150 1000
	"$EVTOP" explain "$(paste -sd, names)" >pages
	# A meaning stands first on its page, and beside or below its field's name and type.
	run -0 awk '
		lone && !/^   / { print event, lone }
		{ lone = "" }
		first && /^  (On this kernel|Nothing in this kernel|This kernel could not)/ { print event }
		{ first = 0 }
		/^[^ ]+  tracepoint/ { event = $1; first = 1 }
		/^$/ { in_fields = 0 }
		in_fields && /^  [^ ]/ && split($0, parts, /  +/) == 3 { lone = $1 }
		/^Its fields/ { in_fields = 1 }' pages
	equal "$output" ''
}

@test "explain gives the other half of a pair, and the numbers of named values" {
	need_tracepoint irq:softirq_entry
	explained irq:softirq_entry,block:block_rq_issue,syscalls:sys_exit_read,kmem:kmalloc,sock:inet_sock_set_state
	contains "$output" 'It pairs with irq:softirq_exit.'
	contains "$output" 'It pairs with block:block_rq_complete.'
	contains "$output" 'It pairs with syscalls:sys_enter_read.'
	contains "$output" 'HI = 0, TIMER = 1, NET_TX = 2, NET_RX = 3'
	contains "$output" 'GFP_KERNEL = 0xcc0'
	contains "$output" 'These are bits: filter with &.'
	contains "$output" 'TCP_ESTABLISHED = 1'
	contains "$output" 'the size of the request (bytes)'
}

@test "a note appears only if its field does" {
	need_tracepoint kmem:mm_page_free_batched
	explained kmem:mm_page_free_batched
	lacks "$output" order
	explained syscalls:sys_enter_openat
	if [[ $output == *' __filename_val '* ]]; then
		contains "$output" 'A field that ends in _val'
	else
		lacks "$output" _val
	fi
}
