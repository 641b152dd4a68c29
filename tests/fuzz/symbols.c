/* A program's file: its symbols, Go's table, its PLT stubs, and the demangling of their names. */
#include <sys/param.h>

#include "kernel/symbol/debug_file.h"
#include "kernel/symbol/demangle.h"
#include "kernel/symbol/tables/go_table.h"
#include "kernel/symbol/tables/plt.h"
#include "tests/fuzz/fuzz.h"

static void try_name(const char *symbol)
{
	char name[100];

	demangle(name, sizeof(name), symbol);
	REQUIRE(strlen(name) < sizeof(name));
	demangle_bare(name, sizeof(name), symbol);
	REQUIRE(strlen(name) < sizeof(name));
}

static void try_positions(const struct go_table *table, const struct elf_symbol *symbol)
{
	struct go_position positions[3];

	for (uint64_t offset = 0; offset < MIN(symbol->size, 8); offset++) {
		const size_t count = go_table_positions(table, symbol->address + offset, positions,
							ARRAY_LEN(positions));

		go_table_frame(table, symbol->address + offset, &(struct go_frame){ 0 });
		REQUIRE(count <= ARRAY_LEN(positions));
		for (size_t i = 0; i < count; i++)
			REQUIRE(strlen(positions[i].function) + strlen(positions[i].path) <
				1 << 14);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size);
	elf_symbol_list symbols = { 0 };
	struct elf_file file;

	try_name(text);
	free(text);
	if (!size || !elf_file_open_image(&file, "input", alloc_copy(data, size), size))
		return 0;
	const struct go_table table = go_table_find(&file);

	debug_file_all_symbols(&file, &symbols);
	plt_add_stubs(&file, &symbols);
	VEC_EACH(symbol, symbols) {
		REQUIRE(*symbol->name);
		try_name(symbol->name);
		try_positions(&table, symbol);
	}
	VEC_FREE(symbols);
	elf_file_close(&file);
	return 0;
}
