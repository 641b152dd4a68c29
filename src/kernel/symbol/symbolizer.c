#include "kernel/symbol/symbolizer.h"

#include "base/text.h"
#include "kernel/symbol/demangle.h"
#include "kernel/symbol/kallsyms.h"

void symbolizer_note(struct symbolizer *symbolizer, const struct perf_event_header *record)
{
	const int32_t *ids = (const void *)(record + 1); /* the pid, and for a fork its parent's */
	const bool new_space =
		(record->type == PERF_RECORD_FORK && ids[0] != ids[1]) ||
		(record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC));

	address_spaces_note(&symbolizer->spaces, record);
	symbolizer->changes += new_space || record->type == PERF_RECORD_MMAP2;
	if (new_space)
		jit_maps_forget(&symbolizer->jits, ids[0]);
}

struct stack_frame symbolizer_kernel_frame(uint64_t address)
{
	struct stack_frame frame = { .path = "[kernel]", .address = address, .in_kernel = true };
	const char *function = kallsyms_function(address, &frame.start);

	if (function)
		TEXT_COPY(frame.function, function);
	return frame;
}

static struct mapping *mapping_at(struct symbolizer *symbolizer, struct user_address at)
{
	return address_spaces_find(&symbolizer->spaces, at.pid, at.address, at.time_ns);
}

static uint64_t offset_in_file(const struct mapping *mapping, uint64_t address)
{
	return address - mapping->start + mapping->offset;
}

struct stack_frame symbolizer_user_frame(struct symbolizer *symbolizer, struct user_address at,
					 enum frame_detail detail)
{
	struct mapping *mapping = mapping_at(symbolizer, at);
	struct stack_frame frame = { .address = at.address };

	if (!mapping)
		return frame;
	const struct cached_file *file =
		file_cache_find(&symbolizer->files, mapping, at.pid, detail == FRAME_WITH_SOURCE);
	const uint64_t offset = offset_in_file(mapping, at.address);
	const struct symtab_entry *entry = symtab_find_entry(&file->functions, offset, UINT32_MAX);
	const char *function = entry ? file->functions.names.at + entry->name : NULL;

	frame.generated = !function && mapping_is_anonymous(mapping);
	TEXT_COPY(frame.path, frame.generated ? "[jit]" : mapping->path);
	frame.address = frame.generated ? at.address : offset;
	frame.start = entry ? entry->start : UINT64_MAX;
	if (function)
		demangle(frame.function, sizeof(frame.function), function);
	else if (frame.generated &&
		 (function = jit_maps_find(&symbolizer->jits, at.pid, at.address)))
		TEXT_COPY(frame.function, function);
	if (detail == FRAME_WITH_SOURCE && file->dwarf)
		TEXT_COPY(frame.source, dwarf_file_source(file->dwarf, offset));
	return frame;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	file_cache_free(&symbolizer->files);
	jit_maps_free(&symbolizer->jits);
	address_spaces_free(&symbolizer->spaces);
}
