/* What the programs keep of a function's call, in memory that they share with evtop. */
#pragma once

#include <linux/types.h>

enum {
	CALLS_SUSPENDED = 32768
};

struct go_stack {
	__u64 goroutine, bottom, top;
};

/*
 * A call is known by its position: the stack pointer at its entry. Go moves stacks, so there it is
 * the distance from the stack's top, as a negative number.
 */
struct call {
	__u64 position;  /* 0 in a window of another kind */
	__u64 goroutine; /* or 0 */
	__u64 reentry;   /* the stack pointer after a jump to the entry that has just been taken */
	__u64 left_ns;   /* when it was suspended */
	__u32 link;      /* the low half of its return address, or 0 if that could not be read */
	__u32 nested;    /* calls of the same function that began inside it, and have not ended */

	struct go_stack go_stack; /* its thread's, when it was suspended */
};

/* The key of a suspended call. Its value is its window, with what that has counted so far. */
struct call_owner {
	__u32 process; /* in the first pid namespace */
	__u32 probe;
	__u64 coroutine; /* its goroutine, or the stack pointer with which it will go on */
};
