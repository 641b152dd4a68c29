/* Where the value of one key of --by comes from. The BPF programs include this too. */
#pragma once

#include <linux/types.h>

enum {
	SPLIT_TEXT_SIZE = 256 /* a longer string or array is cut */
};

enum split_source {
	SPLIT_NOTHING,
	/* Numbers. The first is in a tracepoint's record. */
	SPLIT_NUMBER,
	SPLIT_PID,
	SPLIT_TID,
	SPLIT_CPU,
	SPLIT_CGROUP, /* its id in the unified hierarchy */
	SPLIT_WINDOW,
	SPLIT_SITE,
	SPLIT_ERROR, /* of a syscall: its errno, or 0 */
	/* Bytes. Up to SPLIT_USER_STRING, the record has them or says where they are. */
	SPLIT_ARRAY,
	SPLIT_STRING,
	SPLIT_DYNAMIC_ARRAY,
	SPLIT_DYNAMIC_STRING,
	SPLIT_KERNEL_STRING,
	SPLIT_USER_STRING,
	SPLIT_COMM,
	SPLIT_PATH, /* of a syscall */
	SPLIT_FD,   /* likewise */
};

struct split_field {
	__u16 offset, size; /* in the record */
	__u8 source;        /* enum split_source */
	__u8 is_signed;
	__u8 is_log2;     /* the value is then its number of bits, negated for a negative one */
	__u8 is_relative; /* a dynamic one whose offset counts from the end of the field */
};

static inline int split_source_has_bytes(__u8 source)
{
	return source >= SPLIT_ARRAY;
}

/* What is known of such a value besides its bytes. */
enum split_bytes_flag {
	BYTES_SIZE = 0xffff, /* without a string's NUL */
	BYTES_CUT = 1 << 16,
	BYTES_UNREADABLE = 1 << 17,
	BYTES_ABSENT = 1 << 18, /* a null pointer, or a syscall that has no such argument */
	BYTES_KIND_SHIFT = 24,  /* above this, what kind of thing a descriptor is */
};
