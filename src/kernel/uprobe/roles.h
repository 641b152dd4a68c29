/* What it means when a thread comes to a probed instruction. The BPF programs include this too. */
#pragma once

#include <linux/types.h>

enum {
	ROLES_FUNCTIONS = 16
};

/* For one function. The start of a pair of static probes enters, and its end returns. */
enum function_role {
	ROLE_ENTERS = 1,
	ROLE_JUMPS_TO_ENTRY = 2, /* the entry that follows is no new call */
	ROLE_RETURNS = 4,
	ROLE_JUMPS_AWAY = 8,    /* a tail call whose return will not be seen */
	ROLE_IN_GO = 16,        /* the function runs on a goroutine's stack */
	ROLE_SAVES_RETURN = 32, /* while it makes a call, its return address is at `return_slot` */
	ROLE_FRAMED_SITE = 64,  /* of a pair that starts and ends in one call of a function */
	ROLE_LONE_SITE = 128,   /* of any other pair */
};

/* For all the calls that the thread has open. */
enum thread_role {
	ROLE_UNWINDS =
		1, /* the end of a longjmp or a throw: what lies below the stack pointer is over */
	ROLE_SUSPENDS = 2, /* it leaves a coroutine, which may go on later and on any thread */
	ROLE_ABANDONS = 4, /* it leaves one for good */
	ROLE_RESUMES = 8,
	ROLE_OF_GO = 16,      /* those coroutines are goroutines */
	ROLE_CALIBRATES = 32, /* the instruction is evtop's own */
};

/* The frame around the site of a static probe, as in struct code_frame. */
struct site_frame {
	__s32 entry_offset, return_slot;
	__u32 by_frame_pointer;
};

struct roles {
	__u8 functions[ROLES_FUNCTIONS]; /* enum function_role, by position in the plan */
	__u32 thread;                    /* enum thread_role */
	__u32 depth;                     /* as in struct exit */
	__s32 return_slot;               /* as in struct code_frame */
	struct site_frame site;
};
