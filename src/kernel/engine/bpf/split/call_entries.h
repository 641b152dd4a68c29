/* What the split of a syscall keeps from a call's entry until it returns. */
#pragma once

#include "kernel/engine/bpf/split/rows.h"

MAP(call_entries, ARRAY, 0, 4, sizeof(struct split_call_entry), 1); /* by slot */

static __always_inline __u64 of_kind(enum argument_kind kind, __u64 size)
{
	return (__u64)kind << BYTES_KIND_SHIFT | size;
}
