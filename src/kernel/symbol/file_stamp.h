/* What stat tells of a file's state, by which a change can be seen. Neither function ever waits. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct file_stamp {
	uint64_t inode, size;
	uint64_t modified_ns, changed_ns; /* times of day */
};

/* As the kernel last knew it, without asking the file system. */
bool file_stamp_take(int fd, struct file_stamp *stamp);

/* The same by path. False too if the kernel does not have all of that path in its cache. */
bool file_stamp_peek(const char *path, struct file_stamp *stamp);
