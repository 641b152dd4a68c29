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
static uint32_t number_of(struct namer *namer, const char *function, const char *path,
			  uint16_t flags)
{
	struct record head = { .type = RECORD_SYMBOL, .flags = flags };
	const uint32_t next = (uint32_t)namer->symbols.ends.len;
	char text[2 * TEXT_SIZE + 8] = "";
	uint32_t number;
	size_t size;

	text_copy(text, TEXT_SIZE, function);
	size = strlen(text) + 1;
	text_copy(text + size, TEXT_SIZE, path);
	size += strlen(text + size) + 1;
	if (intern_find(&namer->symbols, text, size, &number))
		return number;
	if (namer->overflowed)
		return next - 1;
	if (next == SYMBOLS_MAX - 1 || namer->symbols.bytes.len > SYMBOL_BYTES_MAX) {
		namer->overflowed = true;
		stream_say(
			namer->stream, MESSAGE_WARNING,
			"there is no room for more functions, so the rest share the name " OVERFLOW);
		memset(text, 0, sizeof(text));
		TEXT_COPY(text, OVERFLOW);
		size = sizeof(OVERFLOW) + 1;
		head.flags = 0;
	}
	head.time_ns = stream_now(namer->stream);
	stream_put(namer->stream, QUEUE_ESSENTIAL, &head, sizeof(head), text, (size + 7) / 8 * 8);
	return intern_add(&namer->symbols, text, size);
}

static struct named_address *cache_slot(struct namer *namer, pid_t pid, uint64_t address)
{
	const uint64_t mixed = (address + (uint32_t)pid) * UINT64_C(0x9e3779b97f4a7c15);

	return &namer->cache[(mixed >> 32) % NAMER_CACHED];
}

uint32_t namer_in_kernel(struct namer *namer, uint64_t address)
{
	struct named_address *known = cache_slot(namer, KERNEL_PID, address);

	if (known->pid != KERNEL_PID || known->address != address) {
		const char *function = kallsyms_find(&namer->kallsyms, address);

		*known = (struct named_address){ address, 0, KERNEL_PID,
						 1 + number_of(namer, function ? function : "",
							       "[kernel]", SYMBOL_KERNEL) };
	}
	return known->symbol - 1;
}

static void forget_files(struct namer *namer)
{
	VEC_EACH(file, namer->files)
		ranges_free(file);
	VEC_FREE(namer->files);
	intern_free(&namer->file_keys);
	namer->file_bytes = 0;
}

static const struct ranges *functions_of(struct namer *namer, const struct mapping *mapping,
					 pid_t pid)
{
	char key[PATH_MAX + 64];
	uint32_t number;

	TEXT_FORMAT(key, "%" PRIu64 " %" PRIu64 " %s", mapping->inode, mapping->generation,
		    mapping->path);
	if (intern_find(&namer->file_keys, key, strlen(key), &number))
		return &namer->files.at[number];
	if (namer->files.len == FILES_MAX || namer->file_bytes > FILE_BYTES_MAX)
		forget_files(namer);
	number = intern_add(&namer->file_keys, key, strlen(key));
	mapped_functions(mapping, pid, VEC_PUSH(namer->files));
	namer->file_bytes += ranges_bytes(&namer->files.at[number]);
	return &namer->files.at[number];
}

static void forget_jit(struct namer *namer, size_t index)
{
	jit_free(&namer->jits.at[index].jit);
	namer->jits.at[index] = namer->jits.at[--namer->jits.len];
}

static struct jit_process *add_jit(struct namer *namer, pid_t pid)
{
	size_t oldest = 0, bytes = 0;
	struct jit_process *added;

	for (size_t i = 0; i < namer->jits.len; i++) {
		bytes += ranges_bytes(&namer->jits.at[i].jit.functions);
		oldest = namer->jits.at[i].round < namer->jits.at[oldest].round ? i : oldest;
	}
	if (namer->jits.len == JITS_MAX || bytes > JIT_BYTES_MAX)
		forget_jit(namer, oldest);
	added = VEC_PUSH(namer->jits);
	*added = (struct jit_process){ .jit.pid = pid, .round = namer->round - 1 };
	return added;
}

static const char *find_generated(struct namer *namer, pid_t pid, uint64_t address)
{
	struct jit_process *process = NULL;

	VEC_EACH(other, namer->jits)
		process = other->jit.pid == pid ? other : process;
	if (!process)
		process = add_jit(namer, pid);
	if (process->round != namer->round)
		jit_refresh(&process->jit);
	process->round = namer->round;
	return ranges_find(&process->jit.functions, address);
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

bool namer_in_process(struct namer *namer, pid_t pid, uint64_t address, uint64_t time_ns,
		      bool patient, uint32_t *symbol)
{
	struct named_address *known = cache_slot(namer, pid, address);
	const struct mapping *mapping;
	const char *name = NULL;
	char function[TEXT_SIZE];

	if (known->symbol && known->pid == pid && known->address == address &&
	    known->changes == namer->changes) {
		*symbol = known->symbol - 1;
		return true;
	}
	mapping = spaces_find(&namer->spaces, pid, address, time_ns);
	if (mapping)
		name = ranges_find(functions_of(namer, mapping, pid),
				   address - mapping->start + mapping->offset);
	if (mapping && !name && is_generated(mapping)) {
		name = find_generated(namer, pid, address);
		if (name || !patient)
			*symbol = number_of(namer, name ? name : "", "[jit]", 0);
		return name || !patient;
	}
	demangle(function, sizeof(function), name ? name : "");
	*symbol = number_of(namer, function, mapping ? mapping->path : "", 0);
	*known = (struct named_address){ address, namer->changes, pid, *symbol + 1 };
	return true;
}

void namer_note(struct namer *namer, const struct perf_event_header *record)
{
	const int32_t *ids = (const void *)(record + 1); /* the pid, and for a fork its parent's */
	const bool born =
		(record->type == PERF_RECORD_FORK && ids[0] != ids[1]) ||
		(record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC));

	spaces_note(&namer->spaces, record);
	namer->changes += born || record->type == PERF_RECORD_MMAP2;
	for (size_t i = namer->jits.len; born && i-- > 0;)
		if (namer->jits.at[i].jit.pid == ids[0])
			forget_jit(namer, i);
}

void namer_free(struct namer *namer)
{
	forget_files(namer);
	while (namer->jits.len)
		forget_jit(namer, 0);
	VEC_FREE(namer->jits);
	intern_free(&namer->symbols);
	spaces_free(&namer->spaces);
	kallsyms_free(&namer->kallsyms);
}
