#include "kernel/symbol/symbolizer.h"

#include "base/text.h"
#include "kernel/symbol/demangle.h"
#include "kernel/symbol/kallsyms.h"
#include "stream/record.h"

void symbolizer_note(struct symbolizer *symbolizer, const struct perf_event_header *record)
{
	const int32_t *ids = (const void *)(record + 1); /* the pid, and for a fork its parent's */
	const bool new_space =
		(record->type == PERF_RECORD_FORK && ids[0] != ids[1]) ||
		(record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC));

	address_spaces_note(&symbolizer->spaces, record);
	symbolizer->changes += new_space || record->type == PERF_RECORD_MMAP2;
}

struct stack_frame symbolizer_kernel_frame(uint64_t address)
{
	struct stack_frame frame = { .path = "[kernel]", .address = address, .in_kernel = true };
	const char *symbol = kallsyms_symbol(address, &frame.start);

	if (symbol) {
		TEXT_COPY(frame.function, kallsyms_function(address));
		frame.has_start = demangle_stem(symbol).role == SYMBOL_ORIGINAL;
	}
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

static void name_generated(struct symbolizer *symbolizer, struct user_address at,
			   struct stack_frame *frame)
{
	const struct program_life life =
		address_spaces_life(&symbolizer->spaces, at.pid, at.time_ns);
	const struct jit_function found =
		jit_maps_find(&symbolizer->jits, &life, at.address, at.time_ns);

	TEXT_COPY(frame->path, FRAME_OF_JIT_PATH);
	TEXT_COPY(frame->function, found.name ? found.name : "");
	frame->start = found.start;
	frame->has_start = *frame->function;
	frame->generated = true;
	frame->awaited = !found.is_final;
}

struct stack_frame symbolizer_user_frame(struct symbolizer *symbolizer, struct user_address at)
{
	struct mapping *mapping = mapping_at(symbolizer, at);
	struct stack_frame frame = { .address = at.address };

	if (!mapping)
		return frame;
	const struct symtab *functions =
		&file_cache_find(&symbolizer->files, mapping, at.pid, false)->functions;
	const uint64_t offset = offset_in_file(mapping, at.address);
	const struct symtab_entry *function = symtab_find_entry(functions, offset, UINT32_MAX);

	if (!function && mapping_is_anonymous(mapping)) {
		name_generated(symbolizer, at, &frame);
		return frame;
	}
	TEXT_COPY(frame.path, mapping->path);
	frame.address = offset;
	if (function) {
		const char *symbol = functions->names.at + function->name;

		demangle(frame.function, sizeof(frame.function), symbol);
		frame.start = function->start;
		frame.has_start = *frame.function && demangle_stem(symbol).role == SYMBOL_ORIGINAL;
	}
	return frame;
}

struct dwarf_file *symbolizer_dwarf(struct symbolizer *symbolizer, struct user_address at)
{
	struct mapping *mapping = mapping_at(symbolizer, at);

	return mapping && file_cache_find(&symbolizer->files, mapping, at.pid, false)
				       ->has_debug_info
		       ? file_cache_find(&symbolizer->files, mapping, at.pid, true)->dwarf
		       : NULL;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	file_cache_free(&symbolizer->files);
	jit_maps_free(&symbolizer->jits);
	address_spaces_free(&symbolizer->spaces);
}
