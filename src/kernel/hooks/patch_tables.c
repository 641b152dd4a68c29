#include "kernel/hooks/patch_tables.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/file.h"
#include "base/text.h"
#include "kernel/symbol/kallsyms.h"

enum {
	ENTRIES_MAX = 1 << 20, /* of one table; more means that it was misread */
	KEY_FLAGS = 3,
	KEY_AT_BOOT = 2,
};

/* Each of these addresses is stored as its distance from the member that holds it. */
struct stored_branch {
	int32_t code, target;
	int64_t key;
};

struct stored_call {
	int32_t code, key;
};

enum table {
	TRACEPOINTS,
	BRANCHES,
	CALLS,
	TABLES
};

static const struct {
	const char *section;               /* in the image */
	const char *member, *count_member; /* of a module */
	size_t entry_size;
	const char *walker; /* a short function that begins by going through it */
} kinds[TABLES] = {
	[TRACEPOINTS] = { "__tracepoints_ptrs", "tracepoints_ptrs", "num_tracepoints",
			  sizeof(int32_t), "for_each_kernel_tracepoint" },
	[BRANCHES] = { "__jump_table", "jump_entries", "num_jump_entries",
		       sizeof(struct stored_branch), "jump_label_text_reserved" },
	[CALLS] = { "static_call_sites", "static_call_sites", "num_static_call_sites",
		    sizeof(struct stored_call), NULL },
};

struct extent {
	uint64_t start;
	size_t count;
};

struct reading {
	struct patch_tables *tables;
	struct engine_reader *reader;
	int name_at, branch_key_at, call_key_at; /* in struct tracepoint */
	int member_at[TABLES], count_at[TABLES]; /* in struct module */
	const char *module;
	bool whole;
};

/* The caller frees the copy. */
static void *read_block(struct reading *reading, uint64_t address, size_t size)
{
	const size_t count = (size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
	uint64_t *words = alloc_array(count + 1, sizeof(*words));

	for (size_t i = 0; i < count; i++)
		words[i] = address + i * sizeof(*words);
	reading->whole &= engine_reader_gather(reading->reader, words, count);
	return words;
}

static uint64_t read_word(struct reading *reading, uint64_t address)
{
	reading->whole &= engine_reader_gather(reading->reader, &address, 1);
	return address;
}

/* It goes by aligned words, so that it never reads from a page that the text is not in. */
static void read_text(struct reading *reading, uint64_t address, char *to, size_t size)
{
	size_t skip = address % sizeof(uint64_t), length = 0;

	for (address -= skip; length == strlen(to) && length + 1 < size;
	     address += sizeof(uint64_t)) {
		const uint64_t word = read_word(reading, address);

		text_append(to, size, "%.*s", (int)(sizeof(word) - skip),
			    (const char *)&word + skip);
		length += sizeof(word) - skip;
		skip = 0;
	}
}

static void add_tracepoint(struct reading *reading, uint64_t address)
{
	struct listed_tracepoint *tracepoint = VEC_PUSH(reading->tables->tracepoints);

	read_text(reading, read_word(reading, address + (uint64_t)reading->name_at),
		  tracepoint->name, sizeof(tracepoint->name));
	tracepoint->branch_key = address + (uint64_t)reading->branch_key_at;
	if (reading->call_key_at >= 0)
		tracepoint->call_key = read_word(reading, address + (uint64_t)reading->call_key_at);
}

static struct patch_site site_at(const struct reading *reading, uint64_t code, uint64_t key)
{
	return (struct patch_site){ key & ~(uint64_t)KEY_FLAGS, code, reading->module,
				    key & KEY_AT_BOOT };
}

#define ABSOLUTE(at, entry, member)                                                                \
	((at) + offsetof(__typeof__(*(entry)), member) + (uint64_t)(int64_t)(entry)->member)

static void read_table(struct reading *reading, enum table table, struct extent extent)
{
	const size_t size = kinds[table].entry_size;

	if (extent.count > ENTRIES_MAX) {
		reading->whole = false;
		return;
	}
	void *entries = read_block(reading, extent.start, extent.count * size);

	for (size_t i = 0; i < extent.count && reading->whole; i++) {
		const uint64_t at = extent.start + i * size;
		const void *entry = (const char *)entries + i * size;
		const struct stored_branch *branch = entry;
		const struct stored_call *call = entry;

		if (table == TRACEPOINTS)
			add_tracepoint(reading, at + (uint64_t)(int64_t) * (const int32_t *)entry);
		else if (table == BRANCHES)
			*VEC_PUSH(reading->tables->branches) = site_at(
				reading, ABSOLUTE(at, branch, code), ABSOLUTE(at, branch, key));
		else
			*VEC_PUSH(reading->tables->calls) =
				site_at(reading, ABSOLUTE(at, call, code), ABSOLUTE(at, call, key));
	}
	free(entries);
}

#ifdef __aarch64__
/*
 * Debian's Linux 6.1 for arm64 lists no symbols of data. Code there forms an address with an adrp
 * and an add, so the first two addresses that a table's walker forms are the table's bounds.
 */
static void find_bounds_in_code(struct reading *reading, const char *function, uint64_t *start,
				uint64_t *end)
{
	uint64_t pages[32] = { 0 }, formed[2] = { 0 }, address, size;
	size_t count = 0;

	if (!function || !kallsyms_find(function, &address, &size) || size > 1024)
		return;
	uint32_t *code = read_block(reading, address, size);

	for (size_t i = 0; i < size / sizeof(*code) && count < ARRAY_LEN(formed); i++) {
		const uint64_t word = code[i], base = word >> 5 & 31;
		const uint64_t distance = (word >> 5 & 0x7ffff) << 2 | (word >> 29 & 3);

		if ((word & 0x9f000000) == 0x90000000) {
			pages[word & 31] = ((address + i * sizeof(*code)) & ~UINT64_C(0xfff)) +
					   (uint64_t)((int64_t)(distance << 43) >> 31);
		} else if ((word & 0xffc00000) == 0x91000000 && pages[base]) {
			formed[count++] = pages[base] + (word >> 10 & 0xfff);
			pages[base] = 0;
		}
	}
	free(code);
	if (count != 2)
		return;
	*start = MIN(formed[0], formed[1]);
	*end = MAX(formed[0], formed[1]);
}
#endif

static struct extent extent_in_image(struct reading *reading, enum table table)
{
	const size_t size = kinds[table].entry_size;
	uint64_t start = 0, end = 0;

	(void)reading;
	kallsyms_section(kinds[table].section, &start, &end);
#ifdef __aarch64__
	if (!start)
		find_bounds_in_code(reading, kinds[table].walker, &start, &end);
#endif
	return (struct extent){ start, (end - start) % size ? 0 : (end - start) / size };
}

/* sysfs tells where the kernel keeps its record of a module. Built-in code has no sections. */
static int read_module(struct reading *reading, const char *name, struct error *error)
{
	uint64_t module;
	char text[32];
	const int code = file_read(text, sizeof(text),
				   "/sys/module/%s/sections/.gnu.linkonce.this_module", name);

	if (code == -ENOENT || code == -ENOTDIR)
		return 0;
	if (code || !text_to_u64(text, &module) || !module) {
		error_describe(error, "this user may not see where the module %s is", name);
		error_advise(error, "Use sudo.");
		return -EACCES;
	}
	reading->module = *VEC_PUSH(reading->tables->modules) = alloc_string(name);
	for (enum table table = 0; table < TABLES; table++) {
		if (reading->member_at[table] < 0 || reading->count_at[table] < 0)
			continue;
		const struct extent extent = {
			read_word(reading, module + (uint64_t)reading->member_at[table]),
			(uint32_t)read_word(reading, module + (uint64_t)reading->count_at[table]),
		};

		read_table(reading, table, extent);
	}
	return 0;
}

static int read_modules(struct reading *reading, struct error *error)
{
	name_list names = file_list("/sys/module");
	int code = 0;

	for (enum table table = 0; table < TABLES; table++) {
		reading->member_at[table] =
			engine_reader_offset(reading->reader, "module", kinds[table].member);
		reading->count_at[table] =
			engine_reader_offset(reading->reader, "module", kinds[table].count_member);
	}
	VEC_EACH(name, names)
		code = code ? code : read_module(reading, *name, error);
	name_list_free(&names);
	return code;
}

static int compare_sites(const void *first, const void *second)
{
	const struct patch_site *a = first, *b = second;

	return (a->key > b->key) - (a->key < b->key);
}

static int refuse_form(struct error *error)
{
	return error_set(error, ENOTSUP, "this kernel's tables are of a form that is new to evtop");
}

/* Tables that were misread would say of every tracepoint that nothing fires it. */
static bool tables_agree(const struct patch_tables *tables)
{
	size_t with_branches = 0;

	VEC_EACH(tracepoint, tables->tracepoints)
		with_branches += patch_sites_of(&tables->branches, tracepoint->branch_key).len != 0;
	return with_branches > tables->tracepoints.len / 2;
}

int patch_tables_read(struct patch_tables *tables, struct engine_reader *reader,
		      struct error *error)
{
	struct reading reading = {
		.tables = tables,
		.reader = reader,
		.name_at = engine_reader_offset(reader, "tracepoint", "name"),
		.branch_key_at = engine_reader_offset(reader, "tracepoint", "key"),
		.call_key_at = engine_reader_offset(reader, "tracepoint", "static_call_key"),
		.whole = true,
	};
	struct extent extents[TABLES];
	int code;

	for (enum table table = 0; table < TABLES; table++)
		extents[table] = extent_in_image(&reading, table);
	if (!extents[BRANCHES].count || !extents[TRACEPOINTS].count) {
		error_describe(error, "this kernel does not list a table of static branches");
		error_advise(
			error,
			"That takes CONFIG_JUMP_LABEL, and on older kernels CONFIG_KALLSYMS_ALL.");
		return -ENOTSUP;
	}
	if (reading.name_at < 0 || reading.branch_key_at < 0 ||
	    engine_reader_size(reader, "jump_entry") != sizeof(struct stored_branch) ||
	    engine_reader_offset(reader, "jump_entry", "key") !=
		    offsetof(struct stored_branch, key))
		return refuse_form(error);
	for (enum table table = 0; table < TABLES; table++)
		read_table(&reading, table, extents[table]);
	if ((code = read_modules(&reading, error)))
		return code;
	if (!reading.whole) {
		error_describe(error, "part of the kernel's tables could not be read");
		error_advise(error, "If a module was being removed, try again.");
		return -EFAULT;
	}
	VEC_SORT(tables->branches, compare_sites);
	VEC_SORT(tables->calls, compare_sites);
	return tables_agree(tables) ? 0 : refuse_form(error);
}

void patch_tables_free(struct patch_tables *tables)
{
	VEC_EACH(module, tables->modules)
		free(*module);
	VEC_FREE(tables->modules);
	VEC_FREE(tables->tracepoints);
	VEC_FREE(tables->branches);
	VEC_FREE(tables->calls);
}

patch_site_list patch_sites_of(const patch_site_list *sites, uint64_t key)
{
	const struct patch_site wanted = { .key = key };
	struct patch_site *first =
		sites->len ? bsearch(&wanted, sites->at, sites->len, sizeof(wanted), compare_sites)
			   : NULL;
	patch_site_list part = { 0 };

	while (first && first > sites->at && first[-1].key == key)
		first--;
	for (part.at = first; first && first < sites->at + sites->len && first->key == key; first++)
		part.len++;
	return part;
}
