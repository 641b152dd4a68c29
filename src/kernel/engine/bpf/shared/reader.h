/* The memory that evtop shares with the program which reads the kernel's tables. */
#pragma once

#include <linux/types.h>

enum {
	READER_WORDS = 8192
};

struct reader_batch {
	__u32 count, failures;
	__u64 words[READER_WORDS]; /* addresses on the way in, and what is there on the way out */
};
