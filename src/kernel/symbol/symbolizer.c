#include "kernel/symbol/symbolizer.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "kernel/symbol/demangle.h"
#include "kernel/symbol/elf_mapped.h"

#define OVERFLOW "(too many symbols)"

enum {
	TEXT_SIZE = 1024, /* of a function's name, and of a path */
	SYMBOL_BYTES_MAX = 64 << 20,
	/* Beyond these, tables are thrown away, and read again when they are needed. */
	FILES_MAX = 4096,
	FILE_BYTES_MAX = 256 << 20,
	JITS_MAX = 64,
	JIT_BYTES_MAX = 256 << 20,
	KERNEL_PID = -2,
};

/* Once there is no room, everything new shares one last symbol. */
static uint32_t number_of(struct symbolizer *symbolizer, const char *function, const char *path,
			  uint16_t flags)
{
	struct record head = { .type = RECORD_SYMBOL, .flags = flags };
	const uint32_t next = (uint32_t)symbolizer->symbols.ends.len;
	char text[2 * TEXT_SIZE + 8] = "";
	uint32_t number;
	size_t size;

	text_copy(text, TEXT_SIZE, function);
	size = strlen(text) + 1;
	text_copy(text + size, TEXT_SIZE, path);
	size += strlen(text + size) + 1;
	if (intern_find(&symbolizer->symbols, text, size, &number))
		return number;
	if (symbolizer->overflowed)
		return next - 1;
	if (next == SYMBOLS_MAX - 1 || symbolizer->symbols.bytes.len > SYMBOL_BYTES_MAX) {
		symbolizer->overflowed = true;
		stream_say(
			symbolizer->stream, MESSAGE_WARNING,
			"there is no room for more functions, so the rest share the name " OVERFLOW);
		memset(text, 0, sizeof(text));
		TEXT_COPY(text, OVERFLOW);
		size = sizeof(OVERFLOW) + 1;
		head.flags = 0;
	}
	head.time_ns = stream_now(symbolizer->stream);
	stream_put(symbolizer->stream, QUEUE_ESSENTIAL, &head, sizeof(head), text,
		   (size + 7) / 8 * 8);
	return intern_add(&symbolizer->symbols, text, size);
}

static struct named_address *cache_slot(struct symbolizer *symbolizer, pid_t pid, uint64_t address)
{
	const uint64_t mixed = (address + (uint32_t)pid) * UINT64_C(0x9e3779b97f4a7c15);

	return &symbolizer->cache[(mixed >> 32) % SYMBOLIZER_CACHED];
}

uint32_t symbolizer_in_kernel(struct symbolizer *symbolizer, uint64_t address)
{
	struct named_address *known = cache_slot(symbolizer, KERNEL_PID, address);

	if (known->pid != KERNEL_PID || known->address != address) {
		const char *function = kallsyms_find(&symbolizer->kallsyms, address);

		*known = (struct named_address){ address, 0, KERNEL_PID,
						 1 + number_of(symbolizer, function ? function : "",
							       "[kernel]", SYMBOL_KERNEL) };
	}
	return known->symbol - 1;
}

static void forget_files(struct symbolizer *symbolizer)
{
	VEC_EACH(file, symbolizer->files)
		symtab_free(file);
	VEC_FREE(symbolizer->files);
	intern_free(&symbolizer->file_keys);
	symbolizer->file_bytes = 0;
}

static const struct symtab *functions_of(struct symbolizer *symbolizer,
					 const struct mapping *mapping, pid_t pid)
{
	char key[PATH_MAX + 64];
	uint32_t number;

	TEXT_FORMAT(key, "%" PRIu64 " %" PRIu64 " %s", mapping->inode, mapping->generation,
		    mapping->path);
	if (intern_find(&symbolizer->file_keys, key, strlen(key), &number))
		return &symbolizer->files.at[number];
	if (symbolizer->files.len == FILES_MAX || symbolizer->file_bytes > FILE_BYTES_MAX)
		forget_files(symbolizer);
	number = intern_add(&symbolizer->file_keys, key, strlen(key));
	elf_file_mapped_functions(mapping, pid, VEC_PUSH(symbolizer->files));
	symbolizer->file_bytes += symtab_bytes(&symbolizer->files.at[number]);
	return &symbolizer->files.at[number];
}

static void forget_jit(struct symbolizer *symbolizer, size_t index)
{
	jit_map_free(&symbolizer->jits.at[index].jit);
	symbolizer->jits.at[index] = symbolizer->jits.at[--symbolizer->jits.len];
}

static struct jit_process *add_jit(struct symbolizer *symbolizer, pid_t pid)
{
	size_t oldest = 0, bytes = 0;
	struct jit_process *added;

	for (size_t i = 0; i < symbolizer->jits.len; i++) {
		bytes += symtab_bytes(&symbolizer->jits.at[i].jit.functions);
		oldest = symbolizer->jits.at[i].round < symbolizer->jits.at[oldest].round ? i
											  : oldest;
	}
	if (symbolizer->jits.len == JITS_MAX || bytes > JIT_BYTES_MAX)
		forget_jit(symbolizer, oldest);
	added = VEC_PUSH(symbolizer->jits);
	*added = (struct jit_process){ .jit.pid = pid, .round = symbolizer->round - 1 };
	return added;
}

static const char *find_generated(struct symbolizer *symbolizer, pid_t pid, uint64_t address)
{
	struct jit_process *process = NULL;

	VEC_EACH(other, symbolizer->jits)
		process = other->jit.pid == pid ? other : process;
	if (!process)
		process = add_jit(symbolizer, pid);
	if (process->round != symbolizer->round)
		jit_map_refresh(&process->jit);
	process->round = symbolizer->round;
	return symtab_find(&process->jit.functions, address);
}

static bool is_generated(const struct mapping *mapping)
{
	static const char *const starts[] = { "//anon",    "[heap]",         "[anon", "/memfd:",
					      "/dev/zero", "/anon_hugepage", "/SYSV" };

	for (size_t i = 0; i < ARRAY_LEN(starts); i++)
		if (text_starts_with(mapping->path, starts[i]))
			return true;
	return false;
}

bool symbolizer_in_process(struct symbolizer *symbolizer, pid_t pid, uint64_t address,
			   uint64_t time_ns, bool patient, uint32_t *symbol)
{
	struct named_address *known = cache_slot(symbolizer, pid, address);
	const struct mapping *mapping;
	const char *name = NULL;
	char function[TEXT_SIZE];

	if (known->symbol && known->pid == pid && known->address == address &&
	    known->changes == symbolizer->changes) {
		*symbol = known->symbol - 1;
		return true;
	}
	mapping = address_spaces_find(&symbolizer->spaces, pid, address, time_ns);
	if (mapping)
		name = symtab_find(functions_of(symbolizer, mapping, pid),
				   address - mapping->start + mapping->offset);
	if (mapping && !name && is_generated(mapping)) {
		name = find_generated(symbolizer, pid, address);
		if (name || !patient)
			*symbol = number_of(symbolizer, name ? name : "", "[jit]", 0);
		return name || !patient;
	}
	demangle(function, sizeof(function), name ? name : "");
	*symbol = number_of(symbolizer, function, mapping ? mapping->path : "", 0);
	*known = (struct named_address){ address, symbolizer->changes, pid, *symbol + 1 };
	return true;
}

void symbolizer_note(struct symbolizer *symbolizer, const struct perf_event_header *record)
{
	const int32_t *ids = (const void *)(record + 1); /* the pid, and for a fork its parent's */
	const bool born =
		(record->type == PERF_RECORD_FORK && ids[0] != ids[1]) ||
		(record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC));

	address_spaces_note(&symbolizer->spaces, record);
	symbolizer->changes += born || record->type == PERF_RECORD_MMAP2;
	for (size_t i = symbolizer->jits.len; born && i-- > 0;)
		if (symbolizer->jits.at[i].jit.pid == ids[0])
			forget_jit(symbolizer, i);
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	forget_files(symbolizer);
	while (symbolizer->jits.len)
		forget_jit(symbolizer, 0);
	VEC_FREE(symbolizer->jits);
	intern_free(&symbolizer->symbols);
	address_spaces_free(&symbolizer->spaces);
	kallsyms_free(&symbolizer->kallsyms);
}
