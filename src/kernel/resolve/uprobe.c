#include "kernel/resolve/uprobe.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "base/nearest.h"
#include "base/text.h"
#include "kernel/resolve/window_files.h"
#include "kernel/symbol/debug_file.h"

#define USE_A_REGION "Probe its caller, or mark the stretch and use --in region."

struct search {
	const char *name;
	struct window_plan_probe *probe;
	struct error *error;
	const struct window_plan_subject *subject;
	struct nearest nearest;
	bool stripped; /* the first file is */
};

/* Patterns for code that has a symbol, but no call and no return. */
static const char *const never_called[] = { "_start", "__restore_rt", "_dl_runtime_resolve*",
					    "*.cold", "*.cold.*" };

/* Whether the symbol is `name` in some version, or a compiler's whole copy of it. */
static bool is_named(const struct elf_symbol *symbol, const char *name)
{
	static const char *const suffixes[] = { "@", ".constprop.", ".isra.", ".lto_priv.",
						".llvm." };
	const char *rest;

	if (!text_starts_with(symbol->name, name))
		return false;
	rest = symbol->name + strlen(name);
	for (size_t i = 0; i < ARRAY_LEN(suffixes); i++)
		if (text_starts_with(rest, suffixes[i]))
			return !strstr(rest, ".cold") && !strstr(rest, ".part.");
	return !*rest;
}

static bool is_function(const struct elf_symbol *symbol)
{
	return symbol->defined && (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC);
}

/* By address, so that an alias is refused too. */
static int check_called(const struct search *search, const elf_symbol_list *symbols,
			uint64_t address)
{
	VEC_EACH(symbol, *symbols) {
		if (symbol->address != address || !is_function(symbol))
			continue;
		for (size_t i = 0; i < ARRAY_LEN(never_called); i++) {
			if (fnmatch(never_called[i], symbol->name, 0) != 0)
				continue;
			error_describe(search->error,
				       "'%s' is jumped to, not called, so it has no window",
				       search->name);
			error_advise(search->error, USE_A_REGION);
			return -ENOTSUP;
		}
	}
	return 0;
}

static int refuse_ifunc(const struct search *search, const struct elf_file *binary)
{
	error_describe(
		search->error,
		"'%s' in '%s' is an IFUNC: it only picks, at start-up, the variant that suits the CPU",
		search->name, binary->path);
	error_advise(
		search->error,
		"Name that variant (nm on the library's debug file lists them), or probe the caller.");
	return -ENOTSUP;
}

static void add_offset(struct window_plan_probe *probe, uint64_t offset)
{
	VEC_EACH(known, probe->offsets)
		if (*known == offset)
			return;
	*VEC_PUSH(probe->offsets) = offset;
}

static int collect_offsets(struct search *search, const struct elf_file *binary,
			   const elf_symbol_list *symbols)
{
	VEC_EACH(symbol, *symbols) {
		uint64_t offset;
		int code;

		if (!is_function(symbol))
			continue;
		if (!is_named(symbol, search->name)) {
			nearest_offer(&search->nearest, symbol->name);
			continue;
		}
		if (symbol->type == STT_GNU_IFUNC)
			return refuse_ifunc(search, binary);
		if ((code = check_called(search, symbols, symbol->address)))
			return code;
		if (elf_file_code_offset(binary, symbol->address, &offset))
			add_offset(search->probe, offset);
	}
	return 0;
}

/* Only the first file has to be readable: the others are its libraries. */
static int search_file(struct search *search, const char *path, bool first)
{
	elf_symbol_list symbols = { 0 };
	struct elf_file binary;
	int code = elf_file_open(&binary, path, search->error);

	if (code)
		return first ? code : 0;
	if (!debug_file_all_symbols(&binary, &symbols) && first)
		search->stripped = true;
	code = collect_offsets(search, &binary, &symbols);
	if (!code && search->probe->offsets.len)
		code = window_files_assign(search->probe, &binary, search->subject, search->error);
	VEC_FREE(symbols);
	elf_file_close(&binary);
	return code;
}

static int refuse_name(const struct search *search, const name_list *files)
{
	error_describe(search->error, "no function '%s' in '%s'%s%s", search->name, files->at[0],
		       search->stripped ? ", which is stripped" : "",
		       files->len > 1 ? ", nor in its libraries" : "");
	nearest_advise(
		&search->nearest, search->error,
		search->stripped
			? "Use a build that has its symbols, or install its debug package."
			: "A function that was inlined everywhere has no symbol, and a C++ or Rust "
			  "one goes by its mangled name: nm lists them.");
	return -ENOENT;
}

int uprobe_find(const char *binary, const char *name, const struct window_plan_subject *subject,
		struct window_plan_probe *probe, struct error *error)
{
	struct search search = { name, probe, error, subject, .nearest.word = name };
	name_list files;
	int code = window_files_choose(binary, subject, "func", name, &files, error);

	probe->kind = PROBE_FUNCTION;
	for (size_t i = 0; i < files.len && !code && !probe->path; i++)
		code = search_file(&search, files.at[i], i == 0);
	if (!code && !probe->path)
		code = refuse_name(&search, &files);
	if (code)
		VEC_FREE(probe->offsets);
	name_list_free(&files);
	return code;
}
