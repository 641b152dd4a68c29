/*
 * stall FOLDER FILE: mounts a FUSE file system in which every name leads to FILE, and serves it.
 * While the file `stall` exists, it takes the requests of evtop's threads and never answers them,
 * which not even SIGKILL ends.
 */
#include <errno.h>
#include <linux/fuse.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "tests/workloads/workload.h"

enum {
	FILE_NODE = 2,
	BUFFER_BYTES = 256 << 10
};

static void reply(int device, const struct fuse_in_header *request, int failure, void *body,
		  size_t size)
{
	struct fuse_out_header head = { (uint32_t)(sizeof(head) + size), -failure,
					request->unique };

	if (writev(device, (struct iovec[]){ { &head, sizeof(head) }, { body, size } }, 2) < 0 &&
	    errno != ENOENT)
		err(1, "reply");
}

static struct fuse_attr attributes(uint64_t node, int file)
{
	return (struct fuse_attr){ .ino = node,
				   .size = (uint64_t)lseek(file, 0, SEEK_END),
				   .mode = (node == FILE_NODE ? S_IFREG : S_IFDIR) | 0755,
				   .nlink = 1 };
}

static bool is_ignored(const struct fuse_in_header *request)
{
	char path[32], name[8] = "";

	snprintf(path, sizeof(path), "/proc/%u/comm", request->pid);
	const int fd = access("stall", F_OK) ? -1 : open(path, O_RDONLY);

	if (fd < 0)
		return false;
	const bool is_evtop = read(fd, name, strlen("evtop")) > 0 && strcmp(name, "evtop") == 0;

	close(fd);
	return is_evtop;
}

static void serve(int device, const struct fuse_in_header *request, int file)
{
	static char bytes[BUFFER_BYTES];
	const struct fuse_read_in *span = (const void *)(request + 1);
	struct fuse_init_out init = { FUSE_KERNEL_VERSION, 31, .max_write = 4096 };
	struct fuse_entry_out entry = { FILE_NODE, .attr = attributes(FILE_NODE, file) };
	struct fuse_attr_out status = { .attr = attributes(request->nodeid, file) };
	struct fuse_open_out opened = { 0 };

	switch (request->opcode) {
	case FUSE_INIT:
		reply(device, request, 0, &init, sizeof(init));
		break;
	case FUSE_LOOKUP:
		reply(device, request, 0, &entry, sizeof(entry));
		break;
	case FUSE_GETATTR:
		reply(device, request, 0, &status, sizeof(status));
		break;
	case FUSE_OPEN:
		reply(device, request, 0, &opened, sizeof(opened));
		break;
	case FUSE_READ:
		reply(device, request, 0, bytes,
		      (size_t)pread(file, bytes, span->size, (off_t)span->offset));
		break;
	case FUSE_FORGET:
	case FUSE_BATCH_FORGET:
	case FUSE_INTERRUPT:
		break;
	default:
		reply(device, request, ENOSYS, NULL, 0);
	}
}

int main(int argc, char **argv)
{
	static uint64_t request[BUFFER_BYTES / sizeof(uint64_t)];
	const int device = open("/dev/fuse", O_RDWR),
		  file = argc == 3 ? open(argv[2], O_RDONLY) : -1;
	char options[96];

	snprintf(options, sizeof(options), "fd=%d,rootmode=40000,user_id=0,group_id=0", device);
	if (device < 0 || file < 0 || mount("stall", argv[1], "fuse", 0, options))
		err(1, "cannot mount");
	create_file("mounted");
	while (read(device, request, sizeof(request)) > 0) {
		if (is_ignored((const void *)request))
			create_file("stalled");
		else
			serve(device, (const void *)request, file);
	}
	return 0;
}
