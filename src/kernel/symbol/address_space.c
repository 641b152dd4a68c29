#include "kernel/symbol/address_space.h"

#include <stdio.h>
#include <string.h>
#include <uthash.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"

/* A process lives on in its other threads, and records of it may be on their way. */
#define AFTERLIFE_NS (30 * NS_PER_S)

enum {
	MAPPINGS_MAX = 8192,
	ANCESTORS_MAX = 32
};

/* The start of an address space: empty at an exec, or a copy of the parent's at a fork. */
struct birth {
	uint64_t time_ns;
	pid_t parent; /* 0 for an exec */
};

struct address_space {
	UT_hash_handle hh;
	pid_t pid;
	bool loaded, kept;
	uint64_t exited_ns;
	VEC(struct birth) births;
	VEC(struct mapping) mappings;
};

void address_spaces_subscribe(struct perf_event_attr *attr)
{
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = attr->sample_id_all =
		1;
	attr->sample_type |= ADDRESS_SPACES_SAMPLE;
}

static struct address_space *space_of(struct address_spaces *spaces, pid_t pid)
{
	struct address_space *space;

	HASH_FIND_INT(spaces->processes, &pid, space);
	if (!space) {
		space = alloc_array(1, sizeof(*space));
		space->pid = pid;
		HASH_ADD_INT(spaces->processes, pid, space);
	}
	return space;
}

/* A program that maps without end loses its older anonymous mappings, and then its newest files. */
static void add_mapping(struct address_space *space, struct mapping mapping, const char *path)
{
	if (space->mappings.len == MAPPINGS_MAX) {
		size_t kept = 0;

		for (size_t i = 0; i < MAPPINGS_MAX; i++)
			if (i < MAPPINGS_MAX / 2 ? space->mappings.at[i].inode != 0
						 : kept < MAPPINGS_MAX * 3 / 4)
				space->mappings.at[kept++] = space->mappings.at[i];
			else
				free(space->mappings.at[i].path);
		space->mappings.len = kept;
	}
	mapping.path = alloc_string(path);
	*VEC_PUSH(space->mappings) = mapping;
}

void address_spaces_note(struct address_spaces *spaces, const struct perf_event_header *record)
{
	const uint64_t time_ns =
		((const uint64_t *)(const void *)((const char *)record + record->size))[-1];
	const struct {
		struct perf_event_header header;
		int32_t pid, tid;
		uint64_t start, length, offset;
		uint32_t major, minor;
		uint64_t inode, generation;
		uint32_t protection, flags;
		char path[];
	} *mapped = (const void *)record;
	const struct {
		struct perf_event_header header;
		int32_t pid, parent, tid;
	} *task = (const void *)record;
	struct address_space *space;

	if (record->type == PERF_RECORD_MMAP2) {
		add_mapping(space_of(spaces, mapped->pid),
			    (struct mapping){ mapped->start, mapped->start + mapped->length,
					      mapped->offset, mapped->inode, mapped->generation,
					      time_ns, NULL },
			    mapped->path);
	} else if (record->type == PERF_RECORD_COMM &&
		   (record->misc & PERF_RECORD_MISC_COMM_EXEC)) {
		space = space_of(spaces, task->pid);
		*VEC_PUSH(space->births) = (struct birth){ time_ns, 0 };
	} else if (record->type == PERF_RECORD_FORK && task->pid != task->parent) {
		space = space_of(spaces, task->pid);
		*VEC_PUSH(space->births) = (struct birth){ time_ns, task->parent };
	} else if (record->type == PERF_RECORD_EXIT && task->pid == task->tid) {
		space_of(spaces, task->pid)->exited_ns = time_ns;
	}
}

static char *skip_field(char *at)
{
	at += strspn(at, " ");
	return at + strcspn(at, " ");
}

void address_spaces_load(struct address_spaces *spaces, pid_t pid)
{
	struct address_space *space = space_of(spaces, pid);
	char line[4352];
	FILE *maps;

	/* After an exec or a new birth, /proc shows another address space than the first. */
	if (space->loaded || space->births.len)
		return;
	space->loaded = true;
	TEXT_FORMAT(line, "/proc/%d/maps", pid);
	maps = fopen(line, "re");
	while (maps && fgets(line, sizeof(line), maps)) {
		struct mapping mapping = { 0 };
		char *at;

		mapping.start = strtoull(line, &at, 16);
		mapping.end = strtoull(at + 1, &at, 16);
		if (spaces->only_code && (strlen(at) < 4 || at[3] != 'x'))
			continue;
		mapping.offset = strtoull(skip_field(at), &at, 16);
		mapping.inode = strtoull(skip_field(at), &at, 10);
		at = text_trim(at);
		add_mapping(space, mapping, *at ? at : "//anon");
	}
	if (maps)
		fclose(maps);
}

static struct birth latest_birth(const struct address_space *space, uint64_t time_ns)
{
	struct birth birth = { 0 };

	VEC_EACH(other, space->births)
		if (other->time_ns <= time_ns && other->time_ns >= birth.time_ns)
			birth = *other;
	return birth;
}

const struct mapping *address_spaces_find(struct address_spaces *spaces, pid_t pid,
					  uint64_t address, uint64_t time_ns)
{
	for (int ancestors = 0; pid > 0 && ancestors < ANCESTORS_MAX; ancestors++) {
		const struct address_space *space = space_of(spaces, pid);
		const struct mapping *found = NULL;
		const struct birth birth = latest_birth(space, time_ns);

		address_spaces_load(spaces, pid);
		VEC_EACH(mapping, space->mappings)
			if (address - mapping->start < mapping->end - mapping->start &&
			    mapping->time_ns <= time_ns &&
			    mapping->time_ns >= (found ? found->time_ns : birth.time_ns))
				found = mapping;
		if (found)
			return found;
		pid = birth.parent;
		time_ns = birth.time_ns;
	}
	return NULL;
}

static void free_space(struct address_space *space)
{
	VEC_EACH(mapping, space->mappings)
		free(mapping->path);
	VEC_FREE(space->mappings);
	VEC_FREE(space->births);
	free(space);
}

/* A daemon runs in the mappings of a parent that is long gone. */
static void keep_with_ancestors(const struct address_spaces *spaces, struct address_space *space)
{
	struct birth birth = { .time_ns = UINT64_MAX };

	for (int ancestors = 0; space && ancestors < ANCESTORS_MAX; ancestors++) {
		space->kept = true;
		birth = latest_birth(space, birth.time_ns);
		HASH_FIND_INT(spaces->processes, &birth.parent, space);
	}
}

static void free_unkept(struct address_spaces *spaces)
{
	struct address_space *space = spaces->processes;

	HASH_CLEAR(hh, spaces->processes);
	while (space) {
		struct address_space *next = space->hh.next;

		if (space->kept) {
			space->kept = false;
			HASH_ADD_INT(spaces->processes, pid, space);
		} else {
			free_space(space);
		}
		space = next;
	}
}

void address_spaces_prune(struct address_spaces *spaces, uint64_t now_ns)
{
	for (struct address_space *space = spaces->processes; space; space = space->hh.next)
		if (!space->exited_ns || space->exited_ns + AFTERLIFE_NS > now_ns ||
		    latest_birth(space, UINT64_MAX).time_ns > space->exited_ns)
			keep_with_ancestors(spaces, space);
	free_unkept(spaces);
}

void address_spaces_free(struct address_spaces *spaces)
{
	free_unkept(spaces);
}
