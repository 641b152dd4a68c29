#include "kernel/symbol/unwind/unwind_table.h"

#include <string.h>

#include "base/hash.h"
#include "kernel/symbol/tables/go_table.h"
#include "kernel/symbol/tables/plt.h"
#include "kernel/symbol/unwind/cfi.h"
#include "kernel/symbol/unwind/unwind_machine.h"

enum {
	RULES_MAX = 50000, /* of one file; beyond it, its cache starts again */
	ENTRY_BYTES = 96,  /* of the code at which a program starts */
	PLT_STUB_BYTES = 16,
};

struct cached_rule {
	UT_hash_handle hh;
	uint64_t key;
	struct unwind_rule rule;
};

struct unwind_table {
	struct elf_file elf;
	const struct unwind_machine *machine;
	bool opened, debug_frame_opened;
	struct cfi *eh_frame, *debug_frame;
	struct go_table go;
	struct elf_bytes plts[PLT_SECTIONS];
	struct cached_rule *rules;
};

struct unwind_table *unwind_table_new(const struct elf_file *file)
{
	const struct unwind_table table = { .elf = *file,
					    .machine =
						    unwind_machine_find(file->header.e_machine) };

	return alloc_copy(&table, sizeof(table));
}

void unwind_table_free(struct unwind_table *table)
{
	HASH_RELEASE(table->rules, free);
	cfi_close(table->eh_frame);
	cfi_close(table->debug_frame);
	free(table);
}

static void open_tables(struct unwind_table *table)
{
	table->opened = true;
	table->eh_frame = cfi_open(&table->elf, CFI_EH_FRAME);
	table->go = go_table_find(&table->elf);
	for (size_t i = 0; i < PLT_SECTIONS; i++)
		table->plts[i] = elf_file_loaded_section(&table->elf, plt_sections[i]);
}

static struct code_view view_code(const struct unwind_table *table, uint64_t offset)
{
	size_t size = 0;
	const uint8_t *bytes = (const uint8_t *)elf_rawfile(table->elf.elf, &size);

	return bytes && offset <= size ? (struct code_view){ bytes + offset, offset, size - offset }
				       : (struct code_view){ 0 };
}

/* Go and musl have no table for it, and neither has arm64's vDSO. So it is known by its code. */
static bool is_signal_return(const struct unwind_machine *machine, struct code_view code,
			     bool is_return)
{
	const size_t size = machine->signal_return_size;

	for (size_t back = 0; size && back <= (is_return ? 0 : size); back++)
		if (back <= code.before && size <= back + code.after &&
		    !memcmp(code.at - back, machine->signal_return, size))
			return true;
	return false;
}

static const struct elf_bytes *find_plt(const struct unwind_table *table, uint64_t address)
{
	for (size_t i = 0; i < PLT_SECTIONS; i++)
		if (address - table->plts[i].address < table->plts[i].size)
			return &table->plts[i];
	return NULL;
}

/* A stub pushes nothing, except on its way to the dynamic linker, which it takes only once. */
static struct unwind_rule plt_rule(const struct unwind_table *table, const struct elf_bytes *plt,
				   uint64_t address)
{
	const uint64_t at = address - plt->address;
	const bool binds = plt == table->plts &&
			   (at < (table->machine->call_pushes ? 1 : 2) * (uint64_t)PLT_STUB_BYTES ||
			    (table->machine->call_pushes && at % PLT_STUB_BYTES > 6));

	return binds ? (struct unwind_rule){ .kind = RULE_UNUSABLE }
		     : unwind_machine_bare_rule(table->machine, 0);
}

/*
 * Go saves the frame pointer just below the return address, which on arm64 is at the stack pointer.
 * Where it changes stacks, the frame pointer alone leads on.
 */
static struct unwind_rule go_rule(const struct unwind_machine *machine, struct go_frame frame)
{
	struct unwind_rule rule = unwind_machine_bare_rule(machine, frame.size);

	if (frame.is_outermost || frame.changes_stack)
		return (struct unwind_rule){ .kind = frame.is_outermost ? RULE_OUTERMOST
									: RULE_NONE,
					     .changes_stack = frame.changes_stack };
	if (frame.size && !machine->call_pushes)
		rule.return_address =
			(struct saved_register){ .where = SAVED_ON_STACK, .offset = -frame.size };
	rule.keeps_record = frame.size && machine->word_size == 8;
	rule.leaves_record = !frame.size && machine->word_size == 8;
	if (rule.keeps_record)
		rule.saved[rule.saved_count++] =
			(struct saved_register){ .number = machine->frame_pointer,
						 .where = SAVED_ON_STACK,
						 .offset = rule.return_address.offset - 8 };
	return rule;
}

static struct unwind_rule described_rule(struct unwind_table *table, uint64_t address)
{
	const struct unwind_rule rule = cfi_rule(table->eh_frame, address);
	const struct elf_bytes *plt = find_plt(table, address);
	struct go_frame frame;

	if (rule.kind != RULE_NONE)
		return rule;
	if (plt)
		return plt_rule(table, plt, address);
	if (go_table_frame(&table->go, address, &frame))
		return go_rule(table->machine, frame);
	if (!table->debug_frame_opened && !table->go.functions)
		table->debug_frame = cfi_open(&table->elf, CFI_DEBUG_FRAME);
	table->debug_frame_opened = true;
	return cfi_rule(table->debug_frame, address);
}

/* The dynamic linker's entry has no table, and neither has that of a program built with musl. */
static struct unwind_rule evident_rule(const struct unwind_table *table, uint64_t address,
				       struct code_view code, bool is_return)
{
	const uint64_t entry = table->elf.header.e_entry;
	const int pushed = is_return ? -1 : table->machine->pushed_at(code);

	if (pushed >= 0)
		return unwind_machine_bare_rule(table->machine, pushed);
	if (entry && address - entry < (is_return ? ENTRY_BYTES : 1))
		return (struct unwind_rule){ .kind = RULE_OUTERMOST };
	return (struct unwind_rule){ 0 };
}

static void describe_call(struct unwind_table *table, uint64_t return_address,
			  struct code_view code, struct unwind_rule *rule)
{
	rule->call = table->machine->call_before(code, &rule->callee_distance);
	struct go_frame frame;

	if (rule->call == CALL_NONE && go_table_frame(&table->go, return_address, &frame))
		rule->call = CALL_FEIGNED;
	const uint64_t callee = return_address + (uint64_t)rule->callee_distance;

	rule->callee_is_described = rule->call == CALL_DIRECT && !find_plt(table, callee) &&
				    cfi_rule(table->eh_frame, callee).kind != RULE_NONE;
}

/* A call may be its function's last instruction, so a return address goes by the byte before. */
static struct unwind_rule find_rule(struct unwind_table *table, uint64_t offset, bool is_return)
{
	const struct code_view code = view_code(table, offset);
	struct unwind_rule rule;
	uint64_t address;

	if (!table->machine || !elf_file_code_address(&table->elf, offset - is_return, &address))
		return (struct unwind_rule){ .kind = RULE_UNUSABLE, .call = CALL_NONE };
	if (!table->opened)
		open_tables(table);
	if (is_signal_return(table->machine, code, is_return))
		return (struct unwind_rule){ .kind = RULE_SIGNAL };
	rule = described_rule(table, address);
	if (rule.kind == RULE_NONE && !rule.changes_stack)
		rule = evident_rule(table, address, code, is_return);
	if (is_return)
		describe_call(table, address + 1, code, &rule);
	return rule;
}

const struct unwind_rule *unwind_table_rule(struct unwind_table *table, uint64_t offset,
					    bool is_return)
{
	const uint64_t key = offset << 1 | is_return;
	struct cached_rule *cached;

	HASH_FIND(hh, table->rules, &key, sizeof(key), cached);
	if (cached)
		return &cached->rule;
	if (HASH_COUNT(table->rules) == RULES_MAX)
		HASH_RELEASE(table->rules, free);
	cached = alloc_array(1, sizeof(*cached));
	cached->key = key;
	cached->rule = find_rule(table, offset, is_return);
	HASH_ADD(hh, table->rules, key, sizeof(key), cached);
	return &cached->rule;
}
