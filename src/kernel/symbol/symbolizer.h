/* Gives the function at an address its number, and tells the stream of each new one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/intern.h"
#include "kernel/symbol/address_space.h"
#include "kernel/symbol/jit_map.h"
#include "kernel/symbol/kallsyms.h"
#include "stream/stream.h"

enum {
	SYMBOLIZER_CACHED = 1 << 14
};

struct jit_process {
	struct jit_map jit;
	uint64_t round; /* when it was last read */
};

/* Set `stream` on a zeroed one. */
struct symbolizer {
	const struct stream *stream;
	struct address_spaces spaces;
	struct kallsyms kallsyms;
	struct intern symbols;
	struct intern file_keys;
	VEC(struct symtab) files; /* by the number of its key */
	size_t file_bytes;
	VEC(struct jit_process) jits;
	uint64_t round;   /* count it up to have the maps of JITs read again */
	uint64_t changes; /* to any address space */
	bool overflowed;
	struct named_address {
		uint64_t address, changes;
		pid_t pid;
		uint32_t symbol; /* plus one */
	} cache[SYMBOLIZER_CACHED];
};

/* Takes perf's side records, in order of time with the lookups. */
void symbolizer_note(struct symbolizer *symbolizer, const struct perf_event_header *record);

uint32_t symbolizer_in_kernel(struct symbolizer *symbolizer, uint64_t address);

/* With `patient`, false if it is in generated code that its JIT may yet give a name. */
bool symbolizer_in_process(struct symbolizer *symbolizer, pid_t pid, uint64_t address,
			   uint64_t time_ns, bool patient, uint32_t *symbol);

void symbolizer_free(struct symbolizer *symbolizer);
