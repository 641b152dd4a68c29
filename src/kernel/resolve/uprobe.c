#include "kernel/resolve/uprobe.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "kernel/resolve/function_match.h"
#include "kernel/resolve/inlined.h"
#include "kernel/resolve/window_files.h"
#include "kernel/symbol/debug_file.h"
#include "kernel/symbol/demangle.h"

#define USE_A_REGION "Probe its caller, or mark the stretch and use --in region."

enum {
	/* Aliases, and functions that are left out, take no row. */
	GLOB_NAMES_MAX = 4 * WINDOW_PLAN_PROBES_MAX,
	LIST_SIZE = 448, /* of names, in a remedy */
};

struct symbol_file {
	struct elf_file elf;
	elf_symbol_list symbols;
	bool stripped;
};

struct search {
	const char *name;
	const struct window_plan_subject *subject;
	window_plan_probe_list *probes;
	name_list *left_out;
	struct error *error;
	name_list paths;
	size_t paths_tried;
	VEC(struct symbol_file *) files; /* those of them that could be read */
};

/* Patterns for code that has a symbol, but no call and no return. */
static const char *const never_called[] = { "_start", "__restore_rt", "_dl_runtime_resolve*" };

static int open_file(struct search *search, struct error *error)
{
	struct symbol_file *file = alloc_array(1, sizeof(*file));
	const int code = elf_file_open(&file->elf, search->paths.at[search->paths_tried++], error);

	if (code) {
		free(file);
		return code;
	}
	file->stripped = !debug_file_all_symbols(&file->elf, &file->symbols);
	*VEC_PUSH(search->files) = file;
	return 0;
}

/* NULL past the last. A library that cannot be read is passed over. */
static struct symbol_file *file_at(struct search *search, size_t index)
{
	struct error ignored;

	while (index >= search->files.len && search->paths_tried < search->paths.len)
		open_file(search, &ignored);
	return index < search->files.len ? search->files.at[index] : NULL;
}

/* The first file that has any match, as the loader would choose; or NULL. */
static struct symbol_file *find_matches(struct search *search, const char *name,
					enum match_mode mode, function_match_list *matches)
{
	struct symbol_file *file;

	for (size_t i = 0; (file = file_at(search, i)); i++)
		if ((*matches = function_match_find(&file->symbols, name, mode)).len)
			break;
	return file;
}

/* By address, so that an alias is refused too. */
static bool is_called(const struct symbol_file *file, uint64_t address)
{
	VEC_EACH(symbol, file->symbols)
		for (size_t i = 0; symbol->address == address && symbol->type == STT_FUNC &&
				   i < ARRAY_LEN(never_called);
		     i++)
			if (!fnmatch(never_called[i], symbol->name, 0) ||
			    demangle_stem(symbol->name).role == SYMBOL_COLD_PART)
				return false;
	return true;
}

static int check_symbol(const struct symbol_file *file, const struct elf_symbol *symbol,
			const char *name, struct error *error)
{
	if (symbol->type == STT_GNU_IFUNC) {
		error_describe(
			error,
			"'%s' in '%s' is an IFUNC: it only picks, at start-up, the variant that suits the CPU",
			name, file->elf.path);
		error_advise(
			error,
			"Name that variant (nm on the library's debug file lists them), or probe the caller.");
		return -ENOTSUP;
	}
	if (is_called(file, symbol->address))
		return 0;
	error_describe(error, "'%s' is jumped to, not called, so it has no window", name);
	error_advise(error, USE_A_REGION);
	return -ENOTSUP;
}

static int compare_offsets(const void *left, const void *right)
{
	const uint64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static void add_offset(struct window_plan_probe *probe, uint64_t offset)
{
	VEC_EACH(known, probe->offsets)
		if (*known == offset)
			return;
	*VEC_PUSH(probe->offsets) = offset;
}

static int collect_offsets(const struct symbol_file *file, const struct function_match *match,
			   struct window_plan_probe *probe, struct error *error)
{
	VEC_EACH(symbol, match->symbols) {
		const int code = check_symbol(file, *symbol, probe->name, error);
		uint64_t offset;

		if (code)
			return code;
		if (elf_file_code_offset(&file->elf, (*symbol)->address, &offset))
			add_offset(probe, offset);
	}
	VEC_SORT(probe->offsets, compare_offsets);
	return probe->offsets.len ? 0
				  : error_set(error, ENOENT, "'%s' has no code in '%s'",
					      probe->name, file->elf.path);
}

static int add_function(struct search *search, const struct symbol_file *file,
			const struct function_match *match, bool of_glob)
{
	struct window_plan_probe probe = { .kind = PROBE_FUNCTION, .of_glob = of_glob };
	int code;

	TEXT_COPY(probe.name, of_glob ? match->name : search->name);
	if (!(code = collect_offsets(file, match, &probe, search->error))) {
		*VEC_PUSH(*search->probes) = probe;
		return window_files_assign(&search->probes->at[search->probes->len - 1], &file->elf,
					   search->subject, search->error);
	}
	VEC_FREE(probe.offsets);
	if (!of_glob)
		return code;
	*VEC_PUSH(*search->left_out) = alloc_string(search->error->cause);
	return 0;
}

static void advise_choices(struct error *error, const char *lead,
			   const function_match_list *matches)
{
	name_list names = { 0 };
	char list[LIST_SIZE];

	VEC_EACH(match, *matches)
		*VEC_PUSH(names) = match->name;
	name_list_quote(&names, list, sizeof(list));
	error_advise(error, "%s %s.", lead, list);
	VEC_FREE(names);
}

static size_t count_distinct(const window_plan_probe_list *probes)
{
	size_t count = 0;

	VEC_EACH(probe, *probes) {
		const struct window_plan_probe *first = probes->at;

		while (first->offsets.at[0] != probe->offsets.at[0])
			first++;
		count += first == probe;
	}
	return count;
}

static int add_glob(struct search *search, const struct symbol_file *file,
		    const function_match_list *matches)
{
	int code = 0;

	for (size_t i = 0; matches->len <= GLOB_NAMES_MAX && i < matches->len && !code; i++)
		code = add_function(search, file, &matches->at[i], true);
	if (code)
		return code;
	if (matches->len <= GLOB_NAMES_MAX &&
	    count_distinct(search->probes) <= WINDOW_PLAN_PROBES_MAX)
		return search->probes->len ? 0 : -ENOTSUP; /* the error is that of the last */
	error_describe(search->error, "'%s' matches %zu functions in '%s', and a run can probe %d",
		       search->name, matches->len, file->elf.path, WINDOW_PLAN_PROBES_MAX);
	advise_choices(search->error, "Narrow it down. They are", matches);
	return -E2BIG;
}

static int add_matches(struct search *search, const struct symbol_file *file,
		       const function_match_list *matches, enum match_mode mode)
{
	if (mode == MATCH_GLOB)
		return add_glob(search, file, matches);
	if (matches->len == 1)
		return add_function(search, file, matches->at, false);
	error_describe(search->error, "'%s' could mean %zu functions in '%s'", search->name,
		       matches->len, file->elf.path);
	advise_choices(search->error, "Choose among", matches);
	return -EINVAL;
}

/* The parameters may be spelt in another way than the demangler's: const char * for char const*. */
static bool advise_overloads(struct search *search)
{
	const char *parameters = strchr(search->name, '(');
	function_match_list matches = { 0 };

	if (!parameters || parameters == search->name)
		return false;
	char *glob = alloc_printf("%.*s(*", (int)(parameters - search->name), search->name);
	const struct symbol_file *file = find_matches(search, glob, MATCH_GLOB, &matches);

	if (file)
		advise_choices(search->error, "With other parameters, it has", &matches);
	function_match_free(&matches);
	free(glob);
	return file;
}

static int refuse_name(struct search *search)
{
	struct symbol_file *first = search->files.at[0];
	struct nearest nearest = { .word = search->name };

	if (inlined_has_function(&first->elf, search->name)) {
		error_describe(
			search->error,
			"'%s' was inlined wherever '%s' calls it, so it has no entry to probe",
			search->name, first->elf.path);
		error_advise(
			search->error,
			"Probe its caller, build it as noinline, or mark the stretch and use --in region.");
		return -ENOENT;
	}
	error_describe(search->error, "no function %s'%s' in '%s'%s%s",
		       text_is_glob(search->name) ? "matches " : "", search->name, first->elf.path,
		       first->stripped ? ", which is stripped" : "",
		       search->paths.len > 1 ? ", nor in its libraries" : "");
	if (advise_overloads(search))
		return -ENOENT;
	VEC_EACH(file, search->files)
		function_match_suggest(&(*file)->symbols, &nearest);
	nearest_advise(&nearest, search->error,
		       first->stripped
			       ? "Use a build that has its symbols, or install its debug package."
			       : "A function that was inlined everywhere has no symbol.");
	return -ENOENT;
}

/*
 * A symbol in any file comes before a source name, so read is libc's even beside app::read. A glob
 * comes last, since names such as operator* and main.(*Stack).Push look like one.
 */
static int search_files(struct search *search)
{
	const enum match_mode last = text_is_glob(search->name) ? MATCH_GLOB : MATCH_SOURCE_NAME;

	for (enum match_mode mode = MATCH_SYMBOL; mode <= last; mode++) {
		function_match_list matches = { 0 };
		const struct symbol_file *file = find_matches(search, search->name, mode, &matches);
		const int code = file ? add_matches(search, file, &matches, mode) : 0;

		function_match_free(&matches);
		if (file)
			return code;
	}
	return refuse_name(search);
}

int uprobe_find(const char *binary, const char *name, const struct window_plan_subject *subject,
		window_plan_probe_list *probes, name_list *left_out, struct error *error)
{
	struct search search = { name, subject, probes, left_out, .error = error };
	int code = window_files_choose(binary, subject, "func", name, &search.paths, error);

	if (!code && !(code = open_file(&search, error)))
		code = search_files(&search);
	VEC_EACH(file, search.files) {
		VEC_FREE((*file)->symbols);
		elf_file_close(&(*file)->elf);
		free(*file);
	}
	VEC_FREE(search.files);
	name_list_free(&search.paths);
	return code;
}
