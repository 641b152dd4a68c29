#include "kernel/symbol/jit_map.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

enum {
	FILE_BYTES_MAX = 64 << 20,
	UNSORTED_MAX = 256,
};

static void look_at_process(struct jit_map *jit)
{
	char status[8192] = "";
	char *at;

	file_read(status, sizeof(status), "/proc/%d/status", jit->pid);
	at = strstr(status, "\nUid:");
	/* The last of the four owns the files that it makes. */
	for (at = at ? at + strlen("\nUid:") : NULL; at && *at == '\t';)
		jit->owner = (uid_t)strtoul(at, &at, 10);
	jit->own_pid = jit->pid;
	at = strstr(status, "\nNSpid:");
	for (at = at ? at + strlen("\nNSpid:") : NULL; at && *at == '\t' && isdigit(at[1]);)
		jit->own_pid = (pid_t)strtol(at, &at, 10);
}

static int open_map(const struct jit_map *jit)
{
	const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY;
	char path[96];
	int fd;

	TEXT_FORMAT(path, "/proc/%d/root/tmp/perf-%d.map", jit->pid, jit->own_pid);
	fd = open(path, flags);
	return fd < 0 && jit->own_pid == jit->pid ? open(strstr(path, "/tmp/"), flags) : fd;
}

/* Code that is compiled later may take the place of older code, so later lines rank higher. */
static void add_line(struct jit_map *jit, char *line)
{
	char *after_start, *name;
	const uint64_t start = strtoull(line, &after_start, 16);
	const uint64_t size = strtoull(after_start, &name, 16);

	if (after_start != line && size && (*name == ' ' || *name == '\t'))
		symtab_add(&jit->functions, start, size, (uint32_t)jit->functions.each.len,
			   text_trim(name));
}

static void read_lines(struct jit_map *jit, int fd, size_t size)
{
	char *bytes = alloc_array(size + 1, 1), *line = bytes;
	const ssize_t got = pread(fd, bytes, size, jit->read);

	for (char *end; got > 0 && (end = memchr(line, '\n', (size_t)(bytes + got - line)));
	     line = end + 1) {
		*end = '\0';
		add_line(jit, line);
	}
	jit->read += line - bytes;
	free(bytes);
	if (jit->functions.each.len - jit->functions.sorted > UNSORTED_MAX)
		symtab_sort(&jit->functions);
}

void jit_map_refresh(struct jit_map *jit)
{
	struct stat status;
	int fd;

	if (!jit->own_pid)
		look_at_process(jit);
	fd = open_map(jit);
	if (fd >= 0 && !fstat(fd, &status) && S_ISREG(status.st_mode) &&
	    (!status.st_uid || status.st_uid == jit->owner || status.st_uid == geteuid())) {
		const off_t end = status.st_size < FILE_BYTES_MAX ? status.st_size : FILE_BYTES_MAX;

		if (status.st_ino != jit->inode || end < jit->read)
			jit_map_free(jit);
		jit->inode = status.st_ino;
		if (end > jit->read)
			read_lines(jit, fd, (size_t)(end - jit->read));
	}
	file_close(&fd);
}

void jit_map_free(struct jit_map *jit)
{
	symtab_free(&jit->functions);
	jit->read = 0;
}
