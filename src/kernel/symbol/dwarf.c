#include "kernel/symbol/dwarf.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "base/dynlib.h"
#include "base/hash.h"
#include "base/text.h"
#include "kernel/symbol/debug_file.h"
#include "kernel/symbol/symtab.h"
#include "kernel/symbol/tables/go_table.h"

/* clang-format off */
#define LIBDW_FUNCTIONS(F) \
	F(dwarf_addrdie) \
	F(dwarf_attr) \
	F(dwarf_attr_integrate) \
	F(dwarf_begin_elf) \
	F(dwarf_child) \
	F(dwarf_decl_file) \
	F(dwarf_end) \
	F(dwarf_filesrc) \
	F(dwarf_formref_die) \
	F(dwarf_formstring) \
	F(dwarf_formudata) \
	F(dwarf_get_units) \
	F(dwarf_getscopes_die) \
	F(dwarf_getsrc_die) \
	F(dwarf_getsrcfiles) \
	F(dwarf_haspc) \
	F(dwarf_lineno) \
	F(dwarf_linesrc) \
	F(dwarf_new_oom_handler) \
	F(dwarf_ranges) \
	F(dwarf_siblingof) \
	F(dwarf_tag)
/* clang-format on */
DYNLIB_DECLARE(libdw, LIBDW_FUNCTIONS);
DYNLIB_DEFINE(libdw, LIBDW_FUNCTIONS, "libdw.so.1", "libdw1");

enum {
	NESTING_MAX = 128 /* of entries within each other */
};

/* Finds an entry by an address of its code. The rank of a range is its entry's index. */
struct entry_index {
	struct symtab ranges;
	VEC(Dwarf_Die) entries;
};

/* libdw's own search for an address goes through a whole unit each time. */
struct unit {
	UT_hash_handle hh;
	void *key;
	struct entry_index functions;
	bool has_nested; /* those that are defined inside others have been added too */
};

struct dwarf_file {
	struct elf_file elf;
	struct go_table go;
	bool opened, units_indexed;
	Dwarf *dwarf; /* NULL if there is none */
	struct entry_index unit_index;
	struct unit *units;
};

static bool has_entries(const struct elf_file *file)
{
	return elf_file_section(file, ".debug_info") || elf_file_section(file, ".zdebug_info");
}

/* NULL if there is none. */
static const struct elf_file *file_with_entries(struct elf_file *file)
{
	const struct elf_file *found = has_entries(file) ? file : debug_file_find(file);

	return found && has_entries(found) ? found : NULL;
}

bool dwarf_is_in(struct elf_file *file)
{
	return file_with_entries(file) || go_table_find(file).functions;
}

struct dwarf_file *dwarf_file_new(const struct elf_file *file)
{
	return alloc_copy(&(struct dwarf_file){ .elf = *file, .go = go_table_find(file) },
			  sizeof(struct dwarf_file));
}

static void free_index(struct entry_index *index)
{
	symtab_free(&index->ranges);
	VEC_FREE(index->entries);
}

static void free_unit(struct unit *unit)
{
	free_index(&unit->functions);
	free(unit);
}

void dwarf_file_free(struct dwarf_file *file)
{
	HASH_RELEASE(file->units, free_unit);
	free_index(&file->unit_index);
	if (file->dwarf)
		libdw.dwarf_end(file->dwarf);
	elf_file_close(&file->elf);
	free(file);
}

static bool is_go(const struct dwarf_file *file, uint64_t offset)
{
	uint64_t address;

	return file->go.functions && elf_file_code_address(&file->elf, offset, &address) &&
	       go_table_covers(&file->go, address);
}

uint64_t dwarf_packed_size(const struct elf_file *file)
{
	const bool all_packed = elf_file_section(file, ".zdebug_info");
	uint64_t size = 0;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) && !(header.sh_flags & SHF_ALLOC) &&
		    (all_packed || header.sh_flags & SHF_COMPRESSED))
			size += header.sh_size;
	return size;
}

uint64_t dwarf_file_packed_size(struct dwarf_file *file, uint64_t offset)
{
	const struct elf_file *debug =
		file->opened || is_go(file, offset) ? NULL : file_with_entries(&file->elf);

	return debug ? dwarf_packed_size(debug) : 0;
}

static void open_dwarf(struct dwarf_file *file)
{
	const struct elf_file *debug = file_with_entries(&file->elf);

	file->opened = true;
	if (debug && !libdw_load(NULL))
		file->dwarf = libdw.dwarf_begin_elf(debug->elf, DWARF_C_READ, NULL);
	if (file->dwarf)
		libdw.dwarf_new_oom_handler(file->dwarf, alloc_give_up);
}

/* A linker leaves the ranges of code that it has dropped, and moves them to address 0 or 1. */
static void add_entry(struct entry_index *index, Dwarf_Die *entry)
{
	const size_t before = index->ranges.each.len;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = libdw.dwarf_ranges(entry, at, &base, &start, &end)) > 0;)
		if (start > 1 && end > start)
			symtab_add(&index->ranges, start, end - start, (uint32_t)index->entries.len,
				   "");
	if (index->ranges.each.len > before)
		*VEC_PUSH(index->entries) = *entry;
}

static bool find_entry(const struct entry_index *index, Dwarf_Addr address, Dwarf_Die *entry)
{
	const struct symtab_entry *range = symtab_find_entry(&index->ranges, address, UINT32_MAX);

	if (range)
		*entry = index->entries.at[range->rank];
	return range != NULL;
}

/* clang and Go leave out the table by which libdw finds the unit that covers an address. */
static bool find_unit(struct dwarf_file *file, Dwarf_Addr address, Dwarf_Die *unit)
{
	if (!file->units_indexed && libdw.dwarf_addrdie(file->dwarf, address, unit) &&
	    libdw.dwarf_haspc(unit, address) > 0)
		return true;
	if (!file->units_indexed) {
		for (Dwarf_CU *next = NULL;
		     !libdw.dwarf_get_units(file->dwarf, next, &next, NULL, NULL, unit, NULL);)
			if (unit->addr)
				add_entry(&file->unit_index, unit);
		symtab_sort(&file->unit_index.ranges);
		file->units_indexed = true;
	}
	return find_entry(&file->unit_index, address, unit);
}

static bool may_define_functions(int tag, bool nested)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_structure_type ||
	       tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
	       tag == DW_TAG_enumeration_type ||
	       (nested && (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block));
}

static void index_functions(struct entry_index *index, Dwarf_Die *unit, bool nested)
{
	Dwarf_Die path[NESTING_MAX];
	size_t depth = libdw.dwarf_child(unit, &path[0]) ? 0 : 1;

	free_index(index);
	while (depth) {
		const int tag = libdw.dwarf_tag(&path[depth - 1]);

		if (tag == DW_TAG_subprogram)
			add_entry(index, &path[depth - 1]);
		if (depth < NESTING_MAX && may_define_functions(tag, nested) &&
		    !libdw.dwarf_child(&path[depth - 1], &path[depth])) {
			depth++;
			continue;
		}
		while (depth && libdw.dwarf_siblingof(&path[depth - 1], &path[depth - 1]))
			depth--;
	}
	symtab_sort(&index->ranges);
}

static bool find_function(struct dwarf_file *file, Dwarf_Die *unit_entry, Dwarf_Addr address,
			  Dwarf_Die *function)
{
	struct unit *unit;

	HASH_FIND_PTR(file->units, &unit_entry->addr, unit);
	if (!unit) {
		unit = alloc_array(1, sizeof(*unit));
		unit->key = unit_entry->addr;
		HASH_ADD_PTR(file->units, key, unit);
		index_functions(&unit->functions, unit_entry, false);
	}
	if (!unit->has_nested && !find_entry(&unit->functions, address, function)) {
		unit->has_nested = true;
		index_functions(&unit->functions, unit_entry, true);
	}
	return find_entry(&unit->functions, address, function);
}

/* Moves to the block or the inlined call within that scope which covers the address. */
static bool enter_scope(Dwarf_Die *scope, Dwarf_Addr address)
{
	Dwarf_Die child;

	for (int over = libdw.dwarf_child(scope, &child); !over;
	     over = libdw.dwarf_siblingof(&child, &child)) {
		const int tag = libdw.dwarf_tag(&child);

		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		    libdw.dwarf_haspc(&child, address) > 0) {
			*scope = child;
			return true;
		}
	}
	return false;
}

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
	Dwarf_Attribute attribute;

	return libdw.dwarf_formstring(libdw.dwarf_attr_integrate(entry, name, &attribute));
}

/* Only a mangled name has the namespaces. In C, a linkage name is an alias such as __GI_read. */
static const char *symbol_of(Dwarf_Die *call)
{
	const char *linked = text_of(call, DW_AT_linkage_name), *plain = text_of(call, DW_AT_name);

	if (!linked)
		linked = text_of(call, DW_AT_MIPS_linkage_name);
	if (linked && (!plain || text_starts_with(linked, "_Z") || text_starts_with(linked, "_R")))
		return linked;
	return plain ? plain : "";
}

/* gcc gives the operator() of a lambda or a local class no mangled name, and so no scope. */
static void read_scopes_of_operator(Dwarf_Die call, struct dwarf_frame *frame)
{
	static const unsigned links[] = { DW_AT_abstract_origin, DW_AT_specification };
	Dwarf_Attribute attribute;
	Dwarf_Die *scopes = NULL;

	for (size_t i = 0; i < ARRAY_LEN(links); i++)
		if (libdw.dwarf_attr(&call, links[i], &attribute) &&
		    !libdw.dwarf_formref_die(&attribute, &call))
			return;
	const int count = libdw.dwarf_getscopes_die(&call, &scopes);

	if (count > 1 && (libdw.dwarf_tag(&scopes[1]) == DW_TAG_structure_type ||
			  libdw.dwarf_tag(&scopes[1]) == DW_TAG_class_type)) {
		const char *type = text_of(&scopes[1], DW_AT_name);

		frame->type = type && *type != '<' ? type : "{lambda}";
	}
	for (int i = 2; frame->type && i < count; i++)
		if (libdw.dwarf_tag(&scopes[i]) == DW_TAG_subprogram)
			frame->enclosing = symbol_of(&scopes[i]);
	free(scopes);
}

static void read_line_of_call(Dwarf_Die *unit, Dwarf_Die *call, struct dwarf_frame *caller)
{
	Dwarf_Attribute attribute;
	Dwarf_Word index, line;
	Dwarf_Files *files;

	if (libdw.dwarf_formudata(libdw.dwarf_attr(call, DW_AT_call_file, &attribute), &index) ||
	    libdw.dwarf_formudata(libdw.dwarf_attr(call, DW_AT_call_line, &attribute), &line) ||
	    libdw.dwarf_getsrcfiles(unit, &files, NULL))
		return;
	caller->path = libdw.dwarf_filesrc(files, index, NULL, NULL);
	caller->line = (unsigned)line;
}

static void read_line_at(Dwarf_Die *unit, Dwarf_Addr address, struct dwarf_frame *frame)
{
	Dwarf_Line *line = libdw.dwarf_getsrc_die(unit, address);
	int number;

	if (!line || libdw.dwarf_lineno(line, &number))
		return;
	frame->path = libdw.dwarf_linesrc(line, NULL, NULL);
	frame->line = (unsigned)number;
}

static struct dwarf_frames frames_of_go(const struct go_table *table, uint64_t address,
					bool with_lines)
{
	struct go_position positions[DWARF_FRAMES_MAX];
	const size_t count = go_table_positions(table, address, positions, DWARF_FRAMES_MAX);
	struct dwarf_frames frames = { .len = count ? count : 1 };

	for (size_t i = 0; i < count; i++) {
		frames.at[i].symbol = i + 1 < count ? positions[i].function : NULL;
		if (with_lines && *positions[i].path) {
			frames.at[i].path = frames.at[i].home = positions[i].path;
			frames.at[i].line = positions[i].line;
		}
	}
	return frames;
}

struct dwarf_frames dwarf_file_frames(struct dwarf_file *file, uint64_t offset, bool with_lines)
{
	struct dwarf_frames frames = { .len = 1 };
	Dwarf_Die unit, scope;
	uint64_t address;

	/* DWARF takes megabytes, and the reserve is for the counts. */
	if (!file || alloc_is_short() || !elf_file_code_address(&file->elf, offset, &address))
		return frames;
	if (go_table_covers(&file->go, address))
		return frames_of_go(&file->go, address, with_lines);
	if (!file->opened)
		open_dwarf(file);
	if (!file->dwarf || !find_unit(file, address, &unit))
		return frames;
	const bool in_function = find_function(file, &unit, address, &scope);

	if (in_function && with_lines)
		frames.at[0].home = libdw.dwarf_decl_file(&scope);
	while (in_function && enter_scope(&scope, address)) {
		if (libdw.dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
			continue;
		if (with_lines)
			read_line_of_call(&unit, &scope, &frames.at[0]);
		if (frames.len == DWARF_FRAMES_MAX)
			return frames;
		memmove(frames.at + 1, frames.at, frames.len++ * sizeof(*frames.at));
		frames.at[0] =
			(struct dwarf_frame){ .symbol = symbol_of(&scope),
					      .home = with_lines ? libdw.dwarf_decl_file(&scope)
								 : NULL };
		if (text_starts_with(frames.at[0].symbol, "operator()"))
			read_scopes_of_operator(scope, &frames.at[0]);
	}
	if (with_lines)
		read_line_at(&unit, address, &frames.at[0]);
	return frames;
}
