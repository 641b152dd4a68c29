#include "kernel/resolve/uprobe.h"

#include <errno.h>
#include <fnmatch.h>
#include <link.h>
#include <string.h>

#include "base/nearest.h"
#include "base/text.h"
#include "kernel/host/path_search.h"
#include "kernel/symbol/debug_file.h"
#include "kernel/symbol/libraries.h"

#define USE_A_REGION "Probe its caller, or mark the stretch and use --in region."

/* The linker's name for evtop's own ELF header. */
extern const ElfW(Ehdr) __ehdr_start;

struct search {
	const char *name;
	struct window_plan_probe *probe;
	struct error *error;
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

static int check_file(const struct elf_file *binary, struct error *error)
{
	const uint16_t machine = binary->header.e_machine;

	if (machine != __ehdr_start.e_machine &&
	    !(machine == EM_386 && __ehdr_start.e_machine == EM_X86_64))
		return error_set(error, ENOEXEC, "'%s' is built for another architecture",
				 binary->path);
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
	if (!code && search->probe->offsets.len && !(code = check_file(&binary, search->error)))
		search->probe->path = alloc_string(path);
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

static name_list files_of(const struct window_plan_subject *subject)
{
	char *program = subject->command ? path_search_program(subject->command) : NULL;
	name_list files = { 0 };

	if (program)
		files = libraries_for_program(program);
	else if (subject->pid)
		files = libraries_for_process(subject->pid);
	free(program);
	return files;
}

/* The subject's own copy comes first, since it need not be the system's. */
static char *find_binary(const char *name, const name_list *subject_files)
{
	char *path;

	VEC_EACH(file, *subject_files)
		if (!strchr(name, '/') && libraries_name_matches(*file, name))
			return alloc_string(*file);
	if ((path = path_search_program(name)) || (path = libraries_find(name)))
		return path;
	return file_exists("%s", name) ? alloc_printf("./%s", name) : NULL;
}

static int choose_files(const char *binary, const char *name,
			const struct window_plan_subject *subject, name_list *files,
			struct error *error)
{
	*files = files_of(subject);
	if (binary) {
		char *path = find_binary(binary, files);

		name_list_free(files);
		if (path)
			*VEC_PUSH(*files) = path;
	}
	if (files->len)
		return 0;
	if (binary || subject->command) {
		error_describe(error, "cannot look for '%s': there is no program or library '%s'",
			       name, binary ? binary : subject->command);
		error_advise(error, "Give its path.");
	} else {
		error_describe(error, "there is no command or process in which to look for '%s'",
			       name);
		error_advise(error, "Say where it is: func:BINARY:%s", name);
	}
	return -ENOENT;
}

/* The subject's files if they include `path`, and otherwise those that `path` itself loads. */
static name_list neighbours_of(const char *path, const struct window_plan_subject *subject)
{
	name_list files = files_of(subject);

	VEC_EACH(file, files)
		if (file_is_same(*file, path))
			return files;
	name_list_free(&files);
	return libraries_for_program(path);
}

int uprobe_find(const char *binary, const char *name, const struct window_plan_subject *subject,
		struct window_plan_probe *probe, struct error *error)
{
	struct search search = { name, probe, error, .nearest.word = name };
	name_list files;
	int code = choose_files(binary, name, subject, &files, error);

	for (size_t i = 0; i < files.len && !code && !probe->path; i++)
		code = search_file(&search, files.at[i], i == 0);
	if (!code && !probe->path)
		code = refuse_name(&search, &files);
	if (code)
		VEC_FREE(probe->offsets);
	else
		probe->neighbours = neighbours_of(probe->path, subject);
	name_list_free(&files);
	return code;
}
