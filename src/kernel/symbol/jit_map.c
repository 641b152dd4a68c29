#include "kernel/symbol/jit_map.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "kernel/host/procfs.h"
#include "kernel/symbol/symtab.h"

/* A file's time is that of the last timer tick. Some file systems keep only whole seconds. */
#define FILE_TIME_STEP_NS (20 * NS_PER_MS)

enum {
	UNSORTED_MAX = 256,
	TAIL_SIZE = 256,
	REPLACEMENTS_MAX = 64, /* of the code at one address, that a lookup goes back through */
	HELD_FOLDERS_MAX = 64,
	/* Beyond either, maps are thrown away, and read again when they are needed. */
	MAPS_MAX = 2048,
	MAPS_BYTES_MAX = 256 << 20,
};

/* The lines that one look at the file found. A line's rank is its number. */
struct batch {
	uint32_t first_line;
	uint64_t absent_ns;  /* when they were not there yet, or 0 */
	uint64_t written_ns; /* by when they all were */
};

struct jit_map {
	UT_hash_handle hh;
	struct program_life program;
	uint64_t began_ns; /* no later than the program really did */
	pid_t own_pid;     /* in its own namespace */
	uid_t owner;
	uint64_t birth_ns; /* as /proc gives it; 0 once the process is gone */
	int folder;        /* its /tmp, if that is not evtop's, or -1 */
	ino_t inode;
	off_t read;           /* up to the end of the last whole line */
	char tail[TAIL_SIZE]; /* the bytes before `read` */
	uint64_t looked_ns;
	bool is_too_large;
	uint64_t fitted_ns; /* if so, the last look at which it was not, or 0 */
	uint64_t expiries;  /* of all maps, at that look */
	uint64_t batches_ever;
	VEC(struct batch) batches;
	struct symtab functions;
};

static void read_status(struct jit_map *jit)
{
	char status[8192] = "";
	char *at;

	file_read(status, sizeof(status), "/proc/%d/status", jit->program.pid);
	at = strstr(status, "\nUid:");
	/* The last of the four owns the files that it makes. */
	for (at = at ? at + strlen("\nUid:") : NULL; at && *at == '\t';)
		jit->owner = (uid_t)strtoul(at, &at, 10);
	at = strstr(status, "\nNSpid:");
	for (at = at ? at + strlen("\nNSpid:") : NULL; at && *at == '\t' && isdigit(at[1]);)
		jit->own_pid = (pid_t)strtol(at, &at, 10);
}

/* A map that is written at the exit can be reached only through a folder that was opened before. */
static void find_folder(struct jit_maps *maps, struct jit_map *jit)
{
	struct stat theirs, ours;
	char path[48];

	TEXT_FORMAT(path, "/proc/%d/root/tmp", jit->program.pid);
	if (jit->folder >= 0 || stat(path, &theirs) ||
	    (jit->own_pid == jit->program.pid && !stat("/tmp", &ours) &&
	     theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino))
		return;
	jit->folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	maps->held_folders += jit->folder >= 0;
}

static void release_folder(struct jit_maps *maps, struct jit_map *jit)
{
	maps->held_folders -= jit->folder >= 0;
	file_close(&jit->folder);
}

static int open_map(const struct jit_map *jit)
{
	const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY;
	char path[48];
	int fd;

	TEXT_FORMAT(path, "/tmp/perf-%d.map", jit->own_pid);
	fd = jit->folder < 0 ? -1 : openat(jit->folder, basename(path), flags);
	return fd < 0 && jit->own_pid == jit->program.pid ? open(path, flags) : fd;
}

static void add_line(struct jit_map *jit, char *line)
{
	char *after_start, *name;
	const uint64_t start = strtoull(line, &after_start, 16);
	const uint64_t size = strtoull(after_start, &name, 16);

	if (after_start != line && size && (*name == ' ' || *name == '\t'))
		symtab_add(&jit->functions, start, size, (uint32_t)jit->functions.each.len,
			   text_trim(name));
}

static void read_lines(struct jit_map *jit, int fd, size_t size, uint64_t written_ns)
{
	const uint32_t first_line = (uint32_t)jit->functions.each.len;
	char *bytes = alloc_array(size + 1, 1), *line = bytes;
	const ssize_t got = pread(fd, bytes, size, jit->read);

	for (char *end; got > 0 && (end = memchr(line, '\n', (size_t)(bytes + got - line)));
	     line = end + 1) {
		*end = '\0';
		add_line(jit, line);
	}
	jit->read += line - bytes;
	free(bytes);
	if (jit->functions.each.len == first_line)
		return;
	*VEC_PUSH(jit->batches) = (struct batch){ first_line, jit->looked_ns, written_ns };
	jit->batches_ever++;
	if (jit->functions.each.len - jit->functions.sorted > UNSORTED_MAX)
		symtab_sort(&jit->functions);
}

static void clear(struct jit_map *jit)
{
	symtab_free(&jit->functions);
	VEC_FREE(jit->batches);
	jit->read = 0;
	jit->is_too_large = false;
}

static bool read_tail(const struct jit_map *jit, int fd, char tail[TAIL_SIZE])
{
	const off_t size = MIN(jit->read, TAIL_SIZE);

	memset(tail, 0, TAIL_SIZE);
	return pread(fd, tail, (size_t)size, jit->read - size) == size;
}

/* A JVM writes its whole map anew each time that it is asked, into the same file. */
static bool is_rewritten(const struct jit_map *jit, int fd, const struct stat *status)
{
	char tail[TAIL_SIZE];

	return status->st_ino != jit->inode || !read_tail(jit, fd, tail) ||
	       memcmp(tail, jit->tail, TAIL_SIZE) != 0;
}

static void read_news(struct jit_map *jit, int fd, const struct stat *status)
{
	const off_t end = status->st_size;
	const uint64_t step_ns = status->st_mtim.tv_nsec ? FILE_TIME_STEP_NS : NS_PER_S;
	const uint64_t written_ns =
		MIN(clock_now(), clock_from_time_of_day(status->st_mtim) + step_ns);

	if (written_ns > jit->program.until_ns)
		return;
	if (is_rewritten(jit, fd, status))
		clear(jit);
	jit->inode = status->st_ino;
	/* Maps are left behind in /tmp, and the next program with that pid may append to one. */
	if (written_ns < jit->began_ns)
		jit->read = end;
	/* Any line past the limit may replace one before it, so a part of the news is of no use. */
	if (end > jit->read && end <= JIT_MAP_BYTES_MAX) {
		read_lines(jit, fd, (size_t)(end - jit->read), written_ns);
	} else if (end > jit->read && !jit->is_too_large) {
		jit->is_too_large = true;
		jit->fitted_ns = jit->looked_ns;
	}
	read_tail(jit, fd, jit->tail);
}

/*
 * Returns whether the program's process is still there. No record tells of one that takes over the
 * pid from outside the target.
 */
static bool check_process(struct jit_map *jit, uint64_t ran_ns)
{
	struct proc_stat stat;

	if (procfs_stat(jit->program.pid, jit->program.pid, &stat))
		return false;
	const uint64_t born_ns = procfs_birth_time(stat.birth_ns);

	if (jit->birth_ns ? stat.birth_ns != jit->birth_ns : born_ns > ran_ns) {
		jit->program.until_ns = MIN(jit->program.until_ns, MAX(born_ns, ran_ns));
		return false;
	}
	if (!jit->birth_ns)
		read_status(jit);
	jit->birth_ns = stat.birth_ns;
	return true;
}

static void refresh(struct jit_maps *maps, struct jit_map *jit, uint64_t ran_ns)
{
	const uint64_t now_ns = clock_now();
	const bool alive = check_process(jit, ran_ns);
	struct stat status;
	int fd;

	/* Of one that began before the run and is gone, it is only known that it ran then. */
	if (!jit->began_ns)
		jit->began_ns = alive ? procfs_birth_time(jit->birth_ns) : ran_ns;
	if (alive)
		find_folder(maps, jit);
	fd = open_map(jit);
	if (fd >= 0 && !fstat(fd, &status) && S_ISREG(status.st_mode) &&
	    (!status.st_uid || status.st_uid == jit->owner || status.st_uid == geteuid()))
		read_news(jit, fd, &status);
	file_close(&fd);
	if (jit->is_too_large)
		maps->too_large_pid = jit->program.pid;
	if (!alive || maps->held_folders > HELD_FOLDERS_MAX)
		release_folder(maps, jit);
	jit->looked_ns = now_ns;
}

static void free_map(struct jit_map *jit)
{
	file_close(&jit->folder);
	clear(jit);
	free(jit);
}

/* Throws away the oldest. */
static void make_room(struct jit_maps *maps)
{
	struct jit_map *jit = maps->each;
	size_t left = HASH_COUNT(maps->each), bytes = 0;

	for (const struct jit_map *each = jit; each; each = each->hh.next)
		bytes += symtab_bytes(&each->functions);
	if (left < MAPS_MAX && bytes <= MAPS_BYTES_MAX)
		return;
	HASH_CLEAR(hh, maps->each);
	for (struct jit_map *next; jit; jit = next) {
		next = jit->hh.next;
		if (left-- <= MAPS_MAX / 2 && (bytes <= MAPS_BYTES_MAX || !jit->batches.len)) {
			HASH_ADD(hh, maps->each, program, PROGRAM_LIFE_KEY_SIZE, jit);
			continue;
		}
		bytes -= symtab_bytes(&jit->functions);
		release_folder(maps, jit);
		free_map(jit);
	}
}

static struct jit_map *map_of(struct jit_maps *maps, const struct program_life *program,
			      uint64_t ran_ns)
{
	struct jit_map *jit;

	HASH_FIND(hh, maps->each, program, PROGRAM_LIFE_KEY_SIZE, jit);
	if (!jit) {
		make_room(maps);
		jit = alloc_array(1, sizeof(*jit));
		jit->program = *program;
		jit->began_ns = program->from_ns;
		jit->own_pid = program->pid;
		jit->folder = -1;
		HASH_ADD(hh, maps->each, program, PROGRAM_LIFE_KEY_SIZE, jit);
	}
	jit->program.until_ns = MIN(jit->program.until_ns, program->until_ns);
	if (jit->expiries != maps->expiries || !jit->looked_ns)
		refresh(maps, jit, ran_ns);
	jit->expiries = maps->expiries;
	return jit;
}

static const struct batch *batch_of(const struct jit_map *jit, const struct symtab_entry *line)
{
	size_t low = 0;

	for (size_t high = jit->batches.len; high - low > 1;) {
		const size_t middle = (low + high) / 2;

		if (jit->batches.at[middle].first_line <= line->rank)
			low = middle;
		else
			high = middle;
	}
	return &jit->batches.at[low];
}

/*
 * Code that is compiled later may take the place of older code. So the answer is the last line that
 * may have been there at that time, or else the first that came afterwards. If two functions for
 * the address came together afterwards, either may have run.
 */
struct jit_function jit_maps_find(struct jit_maps *maps, const struct program_life *program,
				  uint64_t address, uint64_t time_ns)
{
	const struct jit_map *jit = map_of(maps, program, time_ns);
	const struct symtab_entry *line = symtab_find_entry(&jit->functions, address, UINT32_MAX);
	const struct batch *chosen = NULL;
	struct jit_function found = { 0 };

	if (jit->is_too_large && time_ns > jit->fitted_ns)
		return (struct jit_function){ .is_final = true };
	for (size_t tries = 0; line; tries++) {
		const struct batch *batch = batch_of(jit, line);
		const char *name = jit->functions.names.at + line->name;

		if (tries == REPLACEMENTS_MAX)
			return (struct jit_function){ .is_final = true };
		if (batch == chosen && !(found.name && text_equal(name, found.name))) {
			found.name = NULL;
		} else if (batch->written_ns <= jit->program.until_ns) {
			found = (struct jit_function){ name, line->start,
						       batch->written_ns <= maps->noted_ns };
			chosen = batch;
			if (batch->absent_ns < time_ns)
				break;
		}
		line = line->rank ? symtab_find_entry(&jit->functions, address, line->rank - 1)
				  : NULL;
	}
	return found;
}

uint64_t jit_maps_version(struct jit_maps *maps, const struct program_life *program,
			  uint64_t time_ns)
{
	const struct jit_map *jit = map_of(maps, program, time_ns);
	uint64_t version = jit->batches_ever;

	for (size_t i = jit->batches.len; i && jit->batches.at[i - 1].written_ns > maps->noted_ns;
	     i--)
		version--;
	return version;
}

void jit_maps_expire(struct jit_maps *maps, uint64_t noted_ns)
{
	maps->expiries++;
	maps->noted_ns = noted_ns;
}

void jit_maps_free(struct jit_maps *maps)
{
	HASH_RELEASE(maps->each, free_map);
}
