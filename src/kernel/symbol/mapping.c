#include "kernel/symbol/mapping.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "base/clock.h"
#include "base/text.h"

static char *skip_field(char *at)
{
	at += strspn(at, " ");
	return at + strcspn(at, " ");
}

/* A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static void add_line(mapping_list *mappings, char *at, bool only_code)
{
	struct mapping mapping = { .seen_ns = clock_now() };

	mapping.start = strtoull(at, &at, 16);
	mapping.end = strtoull(at + 1, &at, 16);
	if (only_code && (strlen(at) < 4 || at[3] != 'x'))
		return;
	mapping.offset = strtoull(skip_field(at), &at, 16);
	const unsigned device_major = (unsigned)strtoul(at, &at, 16);

	mapping.device = makedev(device_major, (unsigned)strtoul(at + (*at == ':'), &at, 16));
	mapping.inode = strtoull(at, &at, 10);
	at = text_trim(at);
	mapping.path = alloc_string(*at ? at : "//anon");
	*VEC_PUSH(*mappings) = mapping;
}

mapping_list mapping_list_read(pid_t pid, bool only_code)
{
	mapping_list mappings = { 0 };
	char path[32], *line = NULL;
	size_t size = 0;
	FILE *maps;

	TEXT_FORMAT(path, "/proc/%d/maps", pid);
	maps = fopen(path, "re");
	if (!maps)
		return mappings;
	while (getline(&line, &size, maps) > 0)
		add_line(&mappings, line, only_code);
	free(line);
	fclose(maps);
	return mappings;
}

void mapping_free(struct mapping *mapping)
{
	free(mapping->path);
}

void mapping_list_free(mapping_list *mappings)
{
	VEC_EACH(mapping, *mappings)
		mapping_free(mapping);
	VEC_FREE(*mappings);
}

struct mapping mapping_from_record(const struct perf_event_header *record, pid_t *pid)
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

	*pid = mapped->pid;
	return (struct mapping){ .start = mapped->start,
				 .end = mapped->start + mapped->length,
				 .offset = mapped->offset,
				 .device = makedev(mapped->major, mapped->minor),
				 .inode = mapped->inode,
				 .generation = mapped->generation,
				 .time_ns = time_ns,
				 .seen_ns = time_ns,
				 .path = alloc_string(mapped->path) };
}

void mapping_link(char *to, size_t size, const struct mapping *mapping, pid_t pid)
{
	text_format(to, size, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, mapping->start,
		    mapping->end);
}

bool mapping_is_anonymous(const struct mapping *mapping)
{
	static const char *const starts[] = { "//anon",    "[heap]",         "[anon", "/memfd:",
					      "/dev/zero", "/anon_hugepage", "/SYSV" };

	for (size_t i = 0; i < ARRAY_LEN(starts); i++)
		if (text_starts_with(mapping->path, starts[i]))
			return true;
	return false;
}
