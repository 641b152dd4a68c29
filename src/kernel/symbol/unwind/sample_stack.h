/* The registers and the copy of a stack that perf puts in a sample, as the unwinder wants them. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#include "kernel/symbol/unwind/unwind.h"

enum {
	/* A record must stay under 64 KiB, and the kernel does not leave room for all its fields.
	 */
	SAMPLE_STACK_BYTES_MAX = 60 << 10
};

struct sample_stack {
	struct unwind_thread thread; /* it points to `registers` */
	uint64_t registers[UNWIND_REGISTERS];
	bool is_full; /* the kernel copied as much as it was asked to */
};

/* Says why stacks cannot be unwound here, if that is so. */
int sample_stack_check(struct error *error);

/* Makes the event's samples carry them, after the call chain. */
void sample_stack_subscribe(struct perf_event_attr *attr, uint32_t bytes);

/* Borrows those fields of a sample. False for a kernel thread, which has no user mode. */
bool sample_stack_read(struct sample_stack *stack, const uint64_t *fields);
