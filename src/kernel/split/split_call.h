/* Where a syscall has its path and descriptor, and what is found there. For BPF programs too. */
#pragma once

#include <linux/types.h>

enum split_call_flag {
	CALL_IS_SPLIT = 1,
	CALL_IS_UNKNOWN = 2, /* nothing is known of its arguments */
	CALL_MAPS = 4,       /* mmap: an anonymous mapping ignores its descriptor */
	CALL_EXECUTES = 8,   /* execve: a new program is handed the path */
};

struct split_call {
	__u8 flags;    /* enum split_call_flag */
	__u8 fd, path; /* which argument, from 1; 0 if it has none */
	__u8 unused;
};

/* Of a path or a descriptor, at BYTES_KIND_SHIFT. */
enum argument_kind {
	ARGUMENT_PATH,    /* as the program gave it */
	ARGUMENT_UNKNOWN, /* see CALL_IS_UNKNOWN */
	ARGUMENT_MISSED,  /* the call began before the split did */
	ARGUMENT_NULL,
	ARGUMENT_NOT_OPEN,
	ARGUMENT_AT_FDCWD,
	ARGUMENT_FILE, /* its name and then each directory's, up to the root, each with its NUL */
	ARGUMENT_DELETED_FILE, /* likewise */
	ARGUMENT_ANONYMOUS,    /* the name of an eventfd or the like */
	ARGUMENT_MEMORY,       /* the name of a file that was never in a directory */
	ARGUMENT_PIDFD,
	ARGUMENT_PIPE,         /* the number of its inode, as a __u64 */
	ARGUMENT_NAMESPACE,    /* likewise */
	ARGUMENT_SOCKET,       /* likewise; of a family that has no kind here */
	ARGUMENT_NETLINK,      /* likewise */
	ARGUMENT_UNIX_UNNAMED, /* likewise */
	ARGUMENT_UNIX,         /* its sun_path */
	ARGUMENT_UNIX_CLIENT,  /* its peer's */
	ARGUMENT_INTERNET,     /* struct internet_socket */
};

/* Addresses and ports are in the network's byte order. */
struct internet_socket {
	__u16 family, protocol;
	__u16 ports[2]; /* its own, then its peer's */
	__u8 addresses[2][16];
};
