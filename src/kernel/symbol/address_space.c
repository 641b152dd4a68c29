#include "kernel/symbol/address_space.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/hash.h"
#include "kernel/host/procfs.h"

/* Records of it may be on their way. */
#define KEPT_AFTER_EXIT_NS (30 * NS_PER_S)

enum {
	MAPPINGS_MAX = 8192,
	ANCESTORS_MAX = 32
};

/* The start of an address space: empty at an exec, or a copy of the parent's at a fork. */
struct origin {
	uint64_t time_ns;
	pid_t parent; /* 0 for an exec */
};

struct address_space {
	UT_hash_handle hh;
	pid_t pid;
	bool loaded, kept;
	uint64_t kept_from_ns;                 /* while it is being pruned */
	uint64_t leader_exit_ns, last_exit_ns; /* of its first thread, and of any */
	VEC(struct origin) origins;
	mapping_list mappings;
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

/*
 * Takes over the mapping. A program that maps without end loses its older anonymous mappings, and
 * then its newest files.
 */
static void add_mapping(struct address_space *space, struct mapping mapping)
{
	if (space->mappings.len == MAPPINGS_MAX) {
		size_t kept = 0;

		for (size_t i = 0; i < MAPPINGS_MAX; i++)
			if (i < MAPPINGS_MAX / 2 ? space->mappings.at[i].inode != 0
						 : kept < MAPPINGS_MAX * 3 / 4)
				space->mappings.at[kept++] = space->mappings.at[i];
			else
				mapping_free(&space->mappings.at[i]);
		space->mappings.len = kept;
	}
	*VEC_PUSH(space->mappings) = mapping;
}

void address_spaces_note(struct address_spaces *spaces, const struct perf_event_header *record)
{
	const uint64_t time_ns =
		((const uint64_t *)(const void *)((const char *)record + record->size))[-1];
	const struct {
		struct perf_event_header header;
		int32_t pid, parent, tid;
	} *task = (const void *)record;
	struct address_space *space;

	if (record->type == PERF_RECORD_MMAP2) {
		pid_t pid;
		const struct mapping mapping = mapping_from_record(record, &pid);

		add_mapping(space_of(spaces, pid), mapping);
	} else if (record->type == PERF_RECORD_COMM &&
		   (record->misc & PERF_RECORD_MISC_COMM_EXEC)) {
		space = space_of(spaces, task->pid);
		*VEC_PUSH(space->origins) = (struct origin){ time_ns, 0 };
	} else if (record->type == PERF_RECORD_FORK && task->pid != task->parent) {
		space = space_of(spaces, task->pid);
		*VEC_PUSH(space->origins) = (struct origin){ time_ns, task->parent };
	} else if (record->type == PERF_RECORD_EXIT) {
		space = space_of(spaces, task->pid);
		space->leader_exit_ns =
			MAX(space->leader_exit_ns, task->pid == task->tid ? time_ns : 0);
		space->last_exit_ns = MAX(space->last_exit_ns, time_ns);
	}
}

void address_spaces_load(struct address_spaces *spaces, pid_t pid)
{
	struct address_space *space = space_of(spaces, pid);
	mapping_list mappings;

	/* After an exec or a fork, /proc shows another address space than the first. */
	if (space->loaded || space->origins.len)
		return;
	space->loaded = true;
	mappings = mapping_list_read(procfs_thread_with_memory(pid), spaces->only_code);
	VEC_EACH(mapping, mappings)
		add_mapping(space, *mapping);
	VEC_FREE(mappings);
}

static struct origin latest_origin(const struct address_space *space, uint64_t time_ns)
{
	struct origin origin = { 0 };

	VEC_EACH(other, space->origins)
		if (other->time_ns <= time_ns && other->time_ns >= origin.time_ns)
			origin = *other;
	return origin;
}

struct mapping *address_spaces_find(struct address_spaces *spaces, pid_t pid, uint64_t address,
				    uint64_t time_ns)
{
	for (int ancestors = 0; pid > 0 && ancestors < ANCESTORS_MAX; ancestors++) {
		const struct address_space *space = space_of(spaces, pid);
		struct mapping *found = NULL;
		const struct origin origin = latest_origin(space, time_ns);

		address_spaces_load(spaces, pid);
		VEC_EACH(mapping, space->mappings)
			if (address - mapping->start < mapping->end - mapping->start &&
			    mapping->time_ns <= time_ns &&
			    mapping->time_ns >= (found ? found->time_ns : origin.time_ns))
				found = mapping;
		if (found)
			return found;
		pid = origin.parent;
		time_ns = origin.time_ns;
	}
	return NULL;
}

struct program_life address_spaces_life(const struct address_spaces *spaces, pid_t pid,
					uint64_t time_ns)
{
	struct program_life life = { .pid = pid, .until_ns = UINT64_MAX };
	const struct address_space *space;

	HASH_FIND_INT(spaces->processes, &pid, space);
	if (!space)
		return life;
	life.from_ns = latest_origin(space, time_ns).time_ns;
	VEC_EACH(origin, space->origins)
		if (origin->time_ns > time_ns)
			life.until_ns = MIN(life.until_ns, origin->time_ns);
	return life;
}

static void free_space(struct address_space *space)
{
	mapping_list_free(&space->mappings);
	VEC_FREE(space->origins);
	free(space);
}

/* Keeps what the process had from then on. A daemon runs in the mappings of a parent long gone. */
static void keep_with_ancestors(const struct address_spaces *spaces, struct address_space *space,
				uint64_t time_ns)
{
	struct origin origin = { .time_ns = time_ns };

	for (int ancestors = 0; space && ancestors < ANCESTORS_MAX; ancestors++) {
		origin = latest_origin(space, origin.time_ns);
		space->kept_from_ns =
			space->kept ? MIN(space->kept_from_ns, origin.time_ns) : origin.time_ns;
		space->kept = true;
		HASH_FIND_INT(spaces->processes, &origin.parent, space);
	}
}

/* Those of earlier programs, and of earlier processes with the pid. */
static void drop_old_mappings(struct address_space *space)
{
	size_t mappings = 0, origins = 0;

	VEC_EACH(mapping, space->mappings)
		if (mapping->time_ns >= space->kept_from_ns)
			space->mappings.at[mappings++] = *mapping;
		else
			mapping_free(mapping);
	VEC_EACH(origin, space->origins)
		if (origin->time_ns >= space->kept_from_ns)
			space->origins.at[origins++] = *origin;
	space->mappings.len = mappings;
	space->origins.len = origins;
}

static void free_unkept(struct address_spaces *spaces)
{
	struct address_space *space = spaces->processes;

	HASH_CLEAR(hh, spaces->processes);
	while (space) {
		struct address_space *next = space->hh.next;

		if (space->kept) {
			space->kept = false;
			drop_old_mappings(space);
			HASH_ADD_INT(spaces->processes, pid, space);
		} else {
			free_space(space);
		}
		space = next;
	}
}

static bool was_gone_by(const struct address_space *space, uint64_t time_ns)
{
	struct proc_stat leader;

	/* Its first thread stays a zombie while others run on. */
	return space->leader_exit_ns && space->last_exit_ns <= time_ns &&
	       latest_origin(space, UINT64_MAX).time_ns <= space->leader_exit_ns &&
	       (procfs_stat(space->pid, space->pid, &leader) || leader.state != 'Z' ||
		leader.threads <= 1);
}

void address_spaces_prune(struct address_spaces *spaces, uint64_t now_ns)
{
	const uint64_t from_ns = now_ns - MIN(now_ns, KEPT_AFTER_EXIT_NS);

	for (struct address_space *space = spaces->processes; space; space = space->hh.next) {
		if (was_gone_by(space, from_ns))
			continue;
		keep_with_ancestors(spaces, space, from_ns);
		VEC_EACH(origin, space->origins)
			if (origin->time_ns > from_ns)
				keep_with_ancestors(spaces, space, origin->time_ns);
	}
	free_unkept(spaces);
}

void address_spaces_free(struct address_spaces *spaces)
{
	free_unkept(spaces);
}
