#include "kernel/symbol/jit_map.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "kernel/host/procfs.h"
#include "kernel/symbol/symtab.h"

/* Some file systems keep only whole seconds. */
#define FILE_TIME_STEP_NS NS_PER_S

enum {
	FILE_BYTES_MAX = 64 << 20,
	UNSORTED_MAX = 256,
	/* Beyond either, a map is thrown away, and read again when it is needed. */
	MAPS_MAX = 64,
	MAPS_BYTES_MAX = 256 << 20,
};

struct jit_map {
	pid_t pid;
	pid_t own_pid; /* in its own namespace */
	uid_t owner;
	uint64_t born_ns; /* on clock_now(), and no later than it really was; 0 if unknown */
	ino_t inode;
	off_t read;        /* up to the end of the last whole line */
	uint64_t expiries; /* of all maps, when this one was last read */
	struct symtab functions;
};

static void read_status(struct jit_map *jit)
{
	char status[8192] = "";
	struct proc_stat stat;
	char *at;

	if (!procfs_stat(jit->pid, jit->pid, &stat))
		jit->born_ns = procfs_birth_time(stat.birth_ns);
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

static void clear(struct jit_map *jit)
{
	symtab_free(&jit->functions);
	jit->read = 0;
}

/* Maps are left behind in /tmp, where a later process with the same pid finds them. */
static bool is_left_over(const struct jit_map *jit, const struct stat *status)
{
	return clock_from_time_of_day(status->st_mtim) + FILE_TIME_STEP_NS < jit->born_ns;
}

static void refresh(struct jit_map *jit)
{
	struct stat status;
	int fd = open_map(jit);

	if (fd >= 0 && !fstat(fd, &status) && S_ISREG(status.st_mode) &&
	    !is_left_over(jit, &status) &&
	    (!status.st_uid || status.st_uid == jit->owner || status.st_uid == geteuid())) {
		const off_t end = status.st_size < FILE_BYTES_MAX ? status.st_size : FILE_BYTES_MAX;

		if (status.st_ino != jit->inode || end < jit->read)
			clear(jit);
		jit->inode = status.st_ino;
		if (end > jit->read)
			read_lines(jit, fd, (size_t)(end - jit->read));
	}
	file_close(&fd);
}

static void remove_map(struct jit_maps *maps, size_t index)
{
	clear(&maps->each.at[index]);
	maps->each.at[index] = maps->each.at[--maps->each.len];
}

static struct jit_map *add_map(struct jit_maps *maps, pid_t pid)
{
	size_t oldest = 0, bytes = 0;
	struct jit_map *added;

	for (size_t i = 0; i < maps->each.len; i++) {
		bytes += symtab_bytes(&maps->each.at[i].functions);
		if (maps->each.at[i].expiries < maps->each.at[oldest].expiries)
			oldest = i;
	}
	if (maps->each.len == MAPS_MAX || bytes > MAPS_BYTES_MAX)
		remove_map(maps, oldest);
	added = VEC_PUSH(maps->each);
	*added = (struct jit_map){ .pid = pid, .expiries = maps->expiries - 1 };
	read_status(added);
	return added;
}

const char *jit_maps_find(struct jit_maps *maps, pid_t pid, uint64_t address)
{
	struct jit_map *jit = NULL;

	VEC_EACH(other, maps->each)
		jit = other->pid == pid ? other : jit;
	if (!jit)
		jit = add_map(maps, pid);
	if (jit->expiries != maps->expiries)
		refresh(jit);
	jit->expiries = maps->expiries;
	return symtab_find(&jit->functions, address);
}

void jit_maps_expire(struct jit_maps *maps)
{
	maps->expiries++;
}

void jit_maps_forget(struct jit_maps *maps, pid_t pid)
{
	for (size_t i = maps->each.len; i-- > 0;)
		if (maps->each.at[i].pid == pid)
			remove_map(maps, i);
}

void jit_maps_free(struct jit_maps *maps)
{
	VEC_EACH(jit, maps->each)
		clear(jit);
	VEC_FREE(maps->each);
}
