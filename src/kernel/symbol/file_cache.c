#include "kernel/symbol/file_cache.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "kernel/symbol/debug_file.h"
#include "kernel/symbol/file_version.h"
#include "kernel/symbol/tables/plt.h"

#define VDSO_VERSION UINT64_MAX
#define CHECK_PERIOD_NS NS_PER_MS

enum {
	/* libc gives its code no size. A thread in the system call is at the byte after it. */
	SIGNAL_RETURN_BYTES = 10,
	FILES_MAX = 4096,
	DWARF_FILES_MAX = 256,
	SYMTAB_BYTES_MAX = 256 << 20, /* of one file, and of all before another is read */
};

/* The innermost function wins, and of its aliases the plainest: read, not __libc_read. */
static uint32_t rank_of(const struct elf_symbol *symbol)
{
	const size_t underscores = strspn(symbol->name, "_"), length = strcspn(symbol->name, "@");

	return ~(uint32_t)(MIN(symbol->size, 0xfffff) << 12 | MIN(underscores, 3) << 10 |
			   MIN(length, 1023));
}

static void add_functions(struct elf_file *file, struct symtab *functions)
{
	elf_symbol_list symbols = { 0 };
	uint64_t offset;

	debug_file_all_symbols(file, &symbols);
	plt_add_stubs(file, &symbols);
	VEC_EACH(symbol, symbols) {
		if (!symbol->size && text_equal(symbol->name, "__restore_rt"))
			symbol->size = SIGNAL_RETURN_BYTES;
		if ((symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC ||
		     symbol->type == STT_NOTYPE) &&
		    symbol->defined && symbol->size && symtab_bytes(functions) < SYMTAB_BYTES_MAX &&
		    elf_file_code_offset(file, symbol->address, &offset))
			symtab_add(functions, offset, symbol->size, rank_of(symbol), symbol->name);
	}
	symtab_sort(functions);
	VEC_FREE(symbols);
}

static void read_file(struct file_cache *cache, struct cached_file *cached,
		      const struct mapping *mapping, pid_t pid)
{
	struct elf_file file;

	if (cached->version == VDSO_VERSION
		    ? !elf_file_open_vdso(&file)
		    : !file_version_open(&file, cached->version, mapping, pid))
		return;
	if (!cached->functions.each.len && !cache->without_functions) {
		add_functions(&file, &cached->functions);
		cache->symtab_bytes += symtab_bytes(&cached->functions);
	}
	cached->has_debug_info = !cache->without_functions && dwarf_is_in(&file);
	if (cached->dwarf_asked) {
		cached->dwarf = dwarf_file_new(&file);
		cached->unwind = unwind_table_new(&file);
		cached->under_dwarf = file;
		cache->dwarf_files++;
	} else {
		elf_file_close(&file);
	}
}

static bool is_full(const struct file_cache *cache)
{
	return HASH_COUNT(cache->files) == FILES_MAX || cache->dwarf_files == DWARF_FILES_MAX ||
	       cache->symtab_bytes > SYMTAB_BYTES_MAX;
}

static uint64_t version_of(struct mapping *mapping, pid_t pid)
{
	if (!mapping->version_asked)
		mapping->version =
			text_equal(mapping->path, "[vdso]") && mapping->start > UINT32_MAX
				? VDSO_VERSION
				: file_version_find(mapping, pid);
	mapping->version_asked = true;
	return mapping->version;
}

static void close_dwarf(struct cached_file *cached)
{
	unwind_table_free(cached->unwind);
	dwarf_file_free(cached->dwarf);
	cached->unwind = NULL;
	cached->dwarf = NULL;
}

/* DWARF is read from the file as it is needed, and must not be read from its successor. */
static void check_dwarf(struct cached_file *cached)
{
	const uint64_t now_ns = clock_now();

	if (now_ns - cached->checked_ns < CHECK_PERIOD_NS)
		return;
	cached->checked_ns = now_ns;
	if (file_version_is_overwritten(&cached->under_dwarf))
		close_dwarf(cached);
}

const struct cached_file *file_cache_find(struct file_cache *cache, struct mapping *mapping,
					  pid_t pid, bool with_dwarf)
{
	static const struct cached_file unknown;
	const uint64_t version = version_of(mapping, pid);
	struct cached_file *cached;

	if (!version)
		return &unknown;
	HASH_FIND(hh, cache->files, &version, sizeof(version), cached);
	if (cached && cached->dwarf && with_dwarf)
		check_dwarf(cached);
	if (cached && (cached->dwarf_asked || !with_dwarf))
		return cached;
	if (is_full(cache)) {
		file_cache_free(cache);
		cached = NULL;
	}
	if (!cached) {
		cached = alloc_array(1, sizeof(*cached));
		cached->version = version;
		HASH_ADD(hh, cache->files, version, sizeof(version), cached);
	}
	cached->dwarf_asked = with_dwarf;
	read_file(cache, cached, mapping, pid);
	return cached;
}

static void free_file(struct cached_file *cached)
{
	if (cached->dwarf)
		close_dwarf(cached);
	symtab_free(&cached->functions);
	free(cached);
}

void file_cache_free(struct file_cache *cache)
{
	HASH_RELEASE(cache->files, free_file);
	*cache = (struct file_cache){ .without_functions = cache->without_functions };
}
