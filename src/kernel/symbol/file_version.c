#include "kernel/symbol/file_version.h"

#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/isolate.h"
#include "base/text.h"
#include "kernel/symbol/file_search.h"

/* A file that has just been written is the likeliest to be written again. */
#define NEW_FILE_NS (600 * NS_PER_S)

enum {
	VERSIONS_MAX = 16384, /* then the oldest is forgotten */
	SMALL_FILE_BYTES = 512 << 10,
	NEW_FILE_BYTES_MAX = 16 << 20,
	COPIED_BYTES_MAX = 32 << 20, /* of all copies; then the oldest are dropped */
};

struct inode_key {
	uint64_t device, inode;
};

struct version {
	struct version *older; /* of the same inode number */
	struct inode_versions *inode;
	uint64_t number;
	uint64_t generation;       /* 0 if unknown */
	uint64_t from_ns, seen_ns; /* it was unchanged between these */
	struct file_stamp stamp;
	struct build_id build_id;
	char *path; /* in evtop's view, when it was last seen */
	void *copy; /* of all its bytes, or NULL */
};

struct inode_versions {
	UT_hash_handle hh;
	struct inode_key key;
	struct version *newest;
};

/* The lock is never held while a file system is asked. */
static struct {
	pthread_mutex_t lock;
	struct inode_versions *inodes;
	struct version *by_number[VERSIONS_MAX];
	uint64_t numbers, uncopied; /* versions up to the second number have no copy */
	size_t copied_bytes;
} table = { .lock = PTHREAD_MUTEX_INITIALIZER };

static struct version *numbered(uint64_t number)
{
	struct version *version = table.by_number[number % VERSIONS_MAX];

	return version && version->number == number ? version : NULL;
}

static struct inode_versions *inode_of(const struct mapping *mapping)
{
	const struct inode_key key = { mapping->device, mapping->inode };
	struct inode_versions *inode;

	HASH_FIND_BYHASHVALUE(hh, table.inodes, &key, sizeof(key), (unsigned)key.inode, inode);
	return inode;
}

static bool may_be_of(const struct version *version, const struct mapping *mapping)
{
	return !version->generation || !mapping->generation ||
	       version->generation == mapping->generation;
}

static struct version *newest_of(const struct mapping *mapping)
{
	const struct inode_versions *inode = inode_of(mapping);

	return inode && may_be_of(inode->newest, mapping) ? inode->newest : NULL;
}

/* The number of the version that was there when the mapping was, or 0. */
static uint64_t number_for(const struct mapping *mapping)
{
	const struct inode_versions *inode = inode_of(mapping);

	for (const struct version *at = inode ? inode->newest : NULL; at; at = at->older)
		if (may_be_of(at, mapping) && at->from_ns <= mapping->seen_ns &&
		    mapping->seen_ns <= at->seen_ns)
			return at->number;
	return 0;
}

static void drop_copy(struct version *version)
{
	if (!version || !version->copy)
		return;
	table.copied_bytes -= version->stamp.size;
	free(version->copy);
	version->copy = NULL;
}

static void forget(struct version *version)
{
	struct inode_versions *inode = version->inode;
	struct version **link = &inode->newest;

	while (*link != version)
		link = &(*link)->older;
	*link = version->older;
	if (!inode->newest) {
		HASH_DEL(table.inodes, inode);
		free(inode);
	}
	drop_copy(version);
	free(version->path);
	free(version);
}

/* Takes over what `found` owns. */
static void add(const struct mapping *mapping, const struct version *found)
{
	struct version *version = alloc_copy(found, sizeof(*found));
	struct version **place = &table.by_number[++table.numbers % VERSIONS_MAX];

	if (*place)
		forget(*place);
	*place = version;
	version->number = table.numbers;
	version->inode = inode_of(mapping);
	if (!version->inode) {
		version->inode = alloc_array(1, sizeof(*version->inode));
		version->inode->key = (struct inode_key){ mapping->device, mapping->inode };
		HASH_ADD_BYHASHVALUE(hh, table.inodes, key, sizeof(struct inode_key),
				     (unsigned)mapping->inode, version->inode);
	}
	version->older = version->inode->newest;
	version->inode->newest = version;
	/* A file's times lag by up to a tick, so what was seen of the last version counts more. */
	if (version->older)
		version->from_ns = MAX(version->from_ns, version->older->seen_ns + 1);
	table.copied_bytes += version->copy ? version->stamp.size : 0;
	while (table.copied_bytes > COPIED_BYTES_MAX)
		drop_copy(numbered(++table.uncopied));
}

/* A change of its links, owner or mode moves only a file's time of change. */
static bool has_contents(const struct version *version, const struct file_stamp *stamp,
			 const struct build_id *id)
{
	return version->stamp.size == stamp->size &&
	       version->stamp.modified_ns == stamp->modified_ns &&
	       text_equal(version->build_id.hex, id->hex);
}

/* A time in the future is from another clock, and tells nothing. */
static uint64_t time_of(uint64_t time_of_day_ns)
{
	const uint64_t time_ns = clock_from_time_of_day(clock_to_timespec(time_of_day_ns));

	return time_ns <= clock_now() ? time_ns : 0;
}

static bool is_worth_copying(const struct file_stamp *stamp)
{
	const uint64_t changed_ns = time_of(stamp->changed_ns);

	return stamp->size <= SMALL_FILE_BYTES ||
	       (stamp->size <= NEW_FILE_BYTES_MAX && changed_ns &&
		clock_now() - changed_ns < NEW_FILE_NS);
}

static void *copy_of(int fd, size_t size)
{
	void *copy = alloc_array(size, 1);

	if (pread(fd, copy, size, 0) == (ssize_t)size)
		return copy;
	free(copy);
	return NULL;
}

static char *path_of(int fd)
{
	char link[32], path[PATH_MAX];

	TEXT_FORMAT(link, "/proc/self/fd/%d", fd);
	const ssize_t length = readlink(link, path, sizeof(path));

	return alloc_printf("%.*s", (int)MAX(length, 0), path);
}

/* One search for a mapping's file. */
struct sighting {
	const struct mapping *mapping;
	pid_t pid;
	struct version known;  /* a copy of what the table has, if `number` is not 0 */
	struct version found;  /* if `path` is not NULL */
	struct elf_file *file; /* where `known` is to be opened */
	bool opened;
};

/* Call with the lock. The caller frees the path. */
static void recall(struct sighting *sighting, const struct version *version)
{
	if (!version)
		return;
	sighting->known = *version;
	sighting->known.path = alloc_string(version->path);
}

static bool describe(void *context, int fd, bool still_mapped)
{
	struct sighting *sighting = context;
	struct version found = { .generation = sighting->mapping->generation,
				 .seen_ns = clock_now() };
	struct file_stamp after;

	if (!file_stamp_take(fd, &found.stamp))
		return false;
	found.build_id = elf_file_build_id_at(fd);
	const bool known = sighting->known.number &&
			   has_contents(&sighting->known, &found.stamp, &found.build_id);

	/* Deleting or renaming a program that runs is a change too, but leaves what is mapped. */
	found.from_ns = time_of(found.stamp.changed_ns);
	if (still_mapped)
		found.from_ns = MIN(found.from_ns, time_of(found.stamp.modified_ns));
	if (!known && found.from_ns > sighting->mapping->seen_ns)
		return false;
	if (!known && is_worth_copying(&found.stamp))
		found.copy = copy_of(fd, found.stamp.size);
	if (!file_stamp_take(fd, &after) || after.modified_ns != found.stamp.modified_ns ||
	    after.size != found.stamp.size) {
		free(found.copy);
		return false;
	}
	found.path = path_of(fd);
	sighting->found = found;
	return true;
}

static void search_and_describe(void *context)
{
	struct sighting *sighting = context;

	file_search(sighting->mapping, sighting->pid, sighting->known.path, describe, sighting);
}

/* Most mappings are of a file that is known, and is as it was. */
static bool confirm(struct sighting *sighting)
{
	const uint64_t now_ns = clock_now();
	struct file_stamp stamp;

	if (!sighting->known.number || !file_stamp_peek(sighting->known.path, &stamp) ||
	    memcmp(&stamp, &sighting->known.stamp, sizeof(stamp)) != 0)
		return false;
	sighting->found = (struct version){ .generation = sighting->mapping->generation,
					    .from_ns = sighting->known.from_ns,
					    .seen_ns = now_ns,
					    .stamp = stamp,
					    .build_id = sighting->known.build_id,
					    .path = alloc_string(sighting->known.path) };
	return true;
}

/* Takes over what `found` owns. Another thread may have seen the file meanwhile. */
static void enter(const struct mapping *mapping, const struct version *found)
{
	struct version *newest = newest_of(mapping);

	if (!newest || !has_contents(newest, &found->stamp, &found->build_id)) {
		if (!newest || newest->seen_ns < found->seen_ns) {
			add(mapping, found);
			return;
		}
		free(found->path);
	} else {
		newest->generation = MAX(newest->generation, found->generation);
		newest->seen_ns = MAX(newest->seen_ns, found->seen_ns);
		if (!newest->older)
			newest->from_ns = MIN(newest->from_ns, found->from_ns);
		newest->stamp = found->stamp;
		free(newest->path);
		newest->path = found->path;
	}
	free(found->copy);
}

uint64_t file_version_find(const struct mapping *mapping, pid_t pid)
{
	struct sighting sighting = { .mapping = mapping, .pid = pid };
	uint64_t number;

	if (!mapping->inode)
		return 0;
	pthread_mutex_lock(&table.lock);
	if (!(number = number_for(mapping)))
		recall(&sighting, newest_of(mapping));
	pthread_mutex_unlock(&table.lock);
	if (number)
		return number;
	if (!confirm(&sighting))
		isolate_call(search_and_describe, &sighting);
	free(sighting.known.path);
	pthread_mutex_lock(&table.lock);
	if (sighting.found.path)
		enter(mapping, &sighting.found);
	number = number_for(mapping);
	pthread_mutex_unlock(&table.lock);
	return number;
}

static bool open_if_same(void *context, int fd, bool still_mapped)
{
	struct sighting *sighting = context;
	char *path = path_of(fd);

	(void)still_mapped;
	sighting->opened = elf_file_open_at(sighting->file, fd, path);
	free(path);
	if (!sighting->opened)
		return false;
	const struct build_id id = elf_file_build_id(sighting->file);

	sighting->opened = has_contents(&sighting->known, &sighting->file->stamp, &id);
	if (!sighting->opened)
		elf_file_close(sighting->file);
	return sighting->opened;
}

static void search_and_open(void *context)
{
	struct sighting *sighting = context;

	file_search(sighting->mapping, sighting->pid, sighting->known.path, open_if_same, sighting);
}

bool file_version_open(struct elf_file *file, uint64_t version, const struct mapping *mapping,
		       pid_t pid)
{
	struct sighting sighting = { .mapping = mapping, .pid = pid, .file = file };
	const struct version *known = &sighting.known;
	void *image = NULL;

	pthread_mutex_lock(&table.lock);
	recall(&sighting, numbered(version));
	if (known->copy)
		image = alloc_copy(known->copy, known->stamp.size);
	pthread_mutex_unlock(&table.lock);
	if (image)
		sighting.opened = elf_file_open_image(file, known->path, image, known->stamp.size);
	else if (known->number)
		isolate_call(search_and_open, &sighting);
	if (sighting.opened)
		file->root = file_search_root(mapping, pid, file->path);
	free(known->path);
	return sighting.opened;
}

bool file_version_is_overwritten(const struct elf_file *file)
{
	struct file_stamp now;

	return !file->image && file_stamp_peek(file->path, &now) &&
	       now.inode == file->stamp.inode &&
	       (now.modified_ns != file->stamp.modified_ns || now.size != file->stamp.size);
}
