#include "kernel/uprobe/probe_points.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "kernel/uprobe/exits.h"
#include "kernel/uprobe/instruction.h"
#include "kernel/uprobe/usdt_points.h"

_Static_assert((int)WINDOW_PLAN_PROBES_MAX == ROLES_FUNCTIONS, "each function has its roles");

enum {
	IMPORTS_MAX = 16, /* that are followed for one function */
	SWITCHER_NAMES = 4,
};

/* Functions of the run-time libraries that move the stack pointer other than by a return. */
static const struct switcher {
	const char *names[SWITCHER_NAMES];
	uint32_t at_entry, at_exits; /* enum thread_role */
	bool in_callee;              /* the jump is in a function that it calls */
	const char *also_for;        /* a program that uses this needs it too */
} switchers[] = {
	{ { "longjmp", "_longjmp", "siglongjmp", "__longjmp_chk" },
	  .at_exits = ROLE_UNWINDS,
	  .in_callee = true },
	{ { "_Unwind_RaiseException", "_Unwind_Resume", "_Unwind_Resume_or_Rethrow",
	    "_Unwind_ForcedUnwind" },
	  .at_exits = ROLE_UNWINDS },
	{ { "swapcontext" }, ROLE_SUSPENDS, .at_exits = ROLE_RESUMES },
	{ { "setcontext" }, ROLE_ABANDONS, ROLE_RESUMES, .also_for = "swapcontext" },
	/* A goroutine that waits goes through the first, and one that is preempted through the
	   rest. */
	{ { "runtime.mcall", "runtime.mcall.abi0", "runtime.goschedImpl", "runtime.preemptPark" },
	  .at_entry = ROLE_SUSPENDS | ROLE_OF_GO },
	{ { "runtime.gogo", "runtime.gogo.abi0" }, .at_exits = ROLE_RESUMES | ROLE_OF_GO },
};

/* Most programs call these all the time, and a probe would make each call many times slower. */
static const char *const hot_functions[] = { "free",
					     "malloc",
					     "calloc",
					     "realloc",
					     "_Zd[al]Pv*",
					     "_Zn[aw][jm]*",
					     "pthread_mutex_*",
					     "pthread_rwlock_*",
					     "pthread_spin_*",
					     "pthread_getspecific",
					     "__errno_location",
					     "__tls_get_addr" };

/* The search for one function's points. */
struct search {
	struct probe_points *points;
	const struct window_plan_probe *probe;
	size_t index;
	bool confined;
	struct code_file *file;
	address_list entries;
	VEC(struct code_file *) neighbours; /* the files that are loaded with it, itself included */
	VEC(const char *) imports;          /* that are followed */
	uint8_t go_role;                    /* ROLE_IN_GO, or 0 */
	bool saves_return;
	int32_t return_slot;
};

struct probe_point *probe_points_at(struct probe_points *points, int fd, uint64_t offset)
{
	VEC_EACH(point, points->points)
		if (point->fd == fd && point->offset == offset)
			return point;
	*VEC_PUSH(points->points) = (struct probe_point){ .fd = fd, .offset = offset };
	return &points->points.at[points->points.len - 1];
}

static struct roles *roles_at(struct probe_points *points, const struct code_file *file,
			      uint64_t address)
{
	uint64_t offset = 0;

	elf_file_code_offset(&file->elf, address, &offset);
	return &probe_points_at(points, file->fd, offset)->roles;
}

static int open_file(struct probe_points *points, const char *path, struct code_file **file,
		     struct error *error)
{
	struct stat status = { 0 };
	int code;

	stat(path, &status);
	VEC_EACH(known, points->files) {
		*file = *known;
		if ((*file)->status.st_dev == status.st_dev &&
		    (*file)->status.st_ino == status.st_ino)
			return 0;
	}
	if (!(code = code_file_open(file, path, error)))
		*VEC_PUSH(points->files) = *file;
	return code;
}

static void open_neighbours(struct search *search)
{
	struct code_file *file;
	struct error ignored;

	*VEC_PUSH(search->neighbours) = search->file;
	VEC_EACH(path, search->probe->neighbours)
		if (!open_file(search->points, *path, &file, &ignored) && file != search->file &&
		    file->elf.header.e_machine == search->file->elf.header.e_machine)
			*VEC_PUSH(search->neighbours) = file;
}

/* Returns false if one of them is an IFUNC, whose code is chosen only when the program runs. */
static bool find_definitions(const struct code_file *file, const char *name, address_list *found)
{
	bool known = true;

	VEC_EACH(symbol, file->symbols) {
		if (!symbol->defined || !code_file_is_named(symbol, name))
			continue;
		if (symbol->type == STT_FUNC)
			address_list_add(found, symbol->address);
		known &= symbol->type != STT_GNU_IFUNC;
	}
	return known;
}

static bool is_hot(const char *import)
{
	for (size_t i = 0; i < ARRAY_LEN(hot_functions); i++)
		if (!fnmatch(hot_functions[i], import, 0))
			return true;
	return false;
}

static bool can_follow(struct search *search, const char *import)
{
	address_list found = { 0 };
	struct error ignored;
	bool known = true, any = false;

	VEC_EACH(followed, search->imports)
		if (text_equal(*followed, import))
			return true;
	VEC_EACH(file, search->neighbours) {
		found.len = 0;
		known &= find_definitions(*file, import, &found);
		if (found.len)
			known &= (search->confined || *file == search->file || !is_hot(import)) &&
				 !code_file_load(*file, &ignored);
		any |= found.len != 0;
	}
	VEC_FREE(found);
	if (!known || !any || search->imports.len == IMPORTS_MAX)
		return false;
	*VEC_PUSH(search->imports) = import;
	return true;
}

static bool is_own_name(const struct search *search, const char *import)
{
	address_list found = { 0 };
	bool own = false;

	find_definitions(search->file, import, &found);
	VEC_EACH(address, found)
		own |= address_list_has(&search->entries, *address);
	VEC_FREE(found);
	return own;
}

static uint8_t role_of(struct search *search, const struct exit *exit, bool from_own_entry)
{
	struct probe_gaps *gaps = &search->points->gaps[search->index];

	if (exit->kind == EXIT_RETURN)
		return ROLE_RETURNS;
	if (exit->kind == EXIT_TO_ENTRY)
		return from_own_entry ? ROLE_JUMPS_TO_ENTRY : 0;
	if (exit->kind == EXIT_WITHIN)
		return 0;
	if (exit->import && can_follow(search, exit->import))
		return is_own_name(search, exit->import) ? ROLE_JUMPS_TO_ENTRY : 0;
	gaps->jumps_away = true;
	if (exit->import)
		TEXT_COPY(gaps->callee, exit->import);
	return ROLE_JUMPS_AWAY;
}

static void add_exits(struct search *search, const struct code_file *file,
		      const address_list *entries)
{
	struct exits exits = exits_find(&file->code, entries);
	const bool own = entries == &search->entries;

	search->points->gaps[search->index].incomplete |= exits.incomplete;
	if (own)
		search->return_slot = exits.return_slot;
	search->saves_return &= exits.saves_return && exits.return_slot == search->return_slot;
	VEC_EACH(exit, exits.found) {
		const uint8_t role = role_of(search, exit, own);

		if (!role || search->points->points.len > PROBE_POINTS_MAX)
			continue;
		struct roles *roles = roles_at(search->points, file, exit->address);

		roles->functions[search->index] |= role | search->go_role;
		roles->depth = exit->depth;
	}
	exits_free(&exits);
}

/* The loader picks one of the files that define the name. Probes in the others never fire. */
static void follow_imports(struct search *search)
{
	address_list found = { 0 };

	for (size_t i = 0; i < search->imports.len; i++)
		VEC_EACH(file, search->neighbours) {
			found.len = 0;
			find_definitions(*file, search->imports.at[i], &found);
			if (found.len && (*file)->image)
				add_exits(search, *file, &found);
		}
	VEC_FREE(found);
}

static int check_entries(const struct search *search, struct error *error)
{
	VEC_EACH(entry, search->entries) {
		if (exits_entry_probe(&search->file->code, *entry))
			continue;
		error_describe(error,
			       "the kernel cannot put a probe on the first instruction of '%s'",
			       search->probe->name);
		error_advise(error, "Probe its caller, or mark the stretch and use --in region.");
		return -EINVAL;
	}
	return 0;
}

static void add_entries(const struct search *search)
{
	VEC_EACH(entry, search->entries) {
		struct roles *roles = roles_at(search->points, search->file,
					       exits_entry_probe(&search->file->code, *entry));

		roles->functions[search->index] |= ROLE_ENTERS | search->go_role |
						   (search->saves_return ? ROLE_SAVES_RETURN : 0);
		roles->return_slot = search->return_slot;
	}
}

/* Adds the functions that the entries call. */
static void add_callees(const struct code *code, address_list *entries)
{
	struct exits exits = exits_find(code, entries);

	VEC_EACH(callee, exits.callees)
		if (!instruction_stub_pointer(code, *callee))
			address_list_add(entries, *callee);
	exits_free(&exits);
}

static void add_switcher_in(struct probe_points *points, const struct code_file *file,
			    const struct switcher *switcher, address_list *entries)
{
	VEC_EACH(entry, *entries) {
		const uint64_t address = exits_entry_probe(&file->code, *entry);

		if (switcher->at_entry && address)
			roles_at(points, file, address)->thread |= switcher->at_entry;
	}
	points->suspends |= (switcher->at_entry & ROLE_SUSPENDS) != 0;
	if (switcher->in_callee)
		add_callees(&file->code, entries);
	struct exits exits = exits_find(&file->code, entries);

	VEC_EACH(exit, exits.found) {
		const bool jumps = exit->kind == EXIT_AWAY || exit->kind == EXIT_WITHIN;

		if (!switcher->at_exits ||
		    !(jumps || (exit->kind == EXIT_RETURN && !switcher->in_callee)))
			continue;
		struct roles *roles = roles_at(points, file, exit->address);

		roles->thread |= switcher->at_exits;
		roles->depth = exit->depth;
	}
	exits_free(&exits);
}

/* A library's copy is left alone unless something imports it. */
static bool is_imported(const struct search *search, const struct switcher *switcher)
{
	VEC_EACH(file, search->neighbours) {
		if (switcher->also_for && code_file_imports(*file, switcher->also_for))
			return true;
		for (size_t i = 0; i < SWITCHER_NAMES && switcher->names[i]; i++)
			if (code_file_imports(*file, switcher->names[i]))
				return true;
	}
	return false;
}

static bool is_library(const struct code_file *file)
{
	name_list names = elf_file_dynamic_strings(&file->elf, DT_SONAME);
	const bool named = names.len;

	name_list_free(&names);
	return named;
}

static void add_switcher(const struct search *search, const struct switcher *switcher)
{
	const bool of_go = (switcher->at_entry | switcher->at_exits) & ROLE_OF_GO;
	address_list entries = { 0 };
	struct error ignored;

	if (of_go != (search->go_role != 0))
		return;
	const bool imported = is_imported(search, switcher);

	VEC_EACH(file, search->neighbours) {
		entries.len = 0;
		for (size_t i = 0; i < SWITCHER_NAMES && switcher->names[i]; i++)
			find_definitions(*file, switcher->names[i], &entries);
		if (entries.len && (imported || (*file == search->file && !is_library(*file))) &&
		    !code_file_load(*file, &ignored))
			add_switcher_in(search->points, *file, switcher, &entries);
	}
	VEC_FREE(entries);
}

/* Since Go 1.17, which brought the suffix .abi0, a register holds the goroutine on x86-64 too. */
static bool keeps_goroutine_in_register(const struct code_file *file)
{
	VEC_EACH(symbol, file->symbols)
		if (strstr(symbol->name, ".abi0"))
			return file->code.machine != CODE_X86_32;
	return file->code.machine == CODE_ARM64;
}

/* Go's assembly functions, which have that suffix, may use the register for something else. */
static bool is_go_function(const struct code_file *file, uint64_t address)
{
	VEC_EACH(symbol, file->symbols)
		if (symbol->address == address &&
		    (symbol->is_go_assembly || strstr(symbol->name, ".abi0")))
			return false;
	return code_range_holds(&file->code.go, address);
}

static bool starts_function(const struct code *code, uint64_t address)
{
	return code_range_after(&code->symbols, address - 1) == address;
}

static int find_entries(struct search *search, struct error *error)
{
	const struct code_file *file = search->file;
	uint64_t address = 0;

	VEC_EACH(offset, search->probe->offsets) {
		if (!elf_file_code_address(&file->elf, *offset, &address) ||
		    !starts_function(&file->code, address))
			return error_set(error, ESTALE,
					 "'%s' has changed since evtop found '%s' in it",
					 file->elf.path, search->probe->name);
		*VEC_PUSH(search->entries) = address;
	}
	if (!is_go_function(file, address))
		return 0;
	search->go_role = ROLE_IN_GO;
	search->saves_return = false;
	if (keeps_goroutine_in_register(file))
		return 0;
	error_describe(error, "evtop cannot tell the goroutines of '%s' apart", file->elf.path);
	error_advise(error, "Build it for 64 bits, with Go 1.17 or later.");
	return -EINVAL;
}

static int add_function(struct search *search, struct error *error)
{
	int code;

	if ((code = find_entries(search, error)))
		return code;
	if ((code = check_entries(search, error))) {
		*VEC_PUSH(search->points->left_out) = alloc_string(error->cause);
		return search->probe->of_glob ? 0 : code;
	}
	open_neighbours(search);
	add_exits(search, search->file, &search->entries);
	follow_imports(search);
	for (size_t i = 0; i < ARRAY_LEN(switchers); i++)
		add_switcher(search, &switchers[i]);
	if (search->points->points.len <= PROBE_POINTS_MAX) {
		add_entries(search);
		return 0;
	}
	error_describe(error, "'%s' has too many exits: a run can probe %d instructions",
		       search->probe->name, PROBE_POINTS_MAX);
	error_advise(error, "Name fewer functions, or probe its caller.");
	return -E2BIG;
}

/* A pair within one call is over when that call is, and waits when its coroutine does. */
static int add_usdt(struct search *search, struct error *error)
{
	bool framed = false;
	const int code = usdt_points_add(search->points, search->file, search->probe, search->index,
					 &framed, error);

	if (code || !framed)
		return code;
	open_neighbours(search);
	for (size_t i = 0; i < ARRAY_LEN(switchers); i++)
		add_switcher(search, &switchers[i]);
	return 0;
}

static int add_probe(struct search *search, struct error *error)
{
	int code = open_file(search->points, search->probe->path, &search->file, error);

	if (code || (code = code_file_load(search->file, error)))
		return code;
	return (search->probe->kind == PROBE_USDT ? add_usdt : add_function)(search, error);
}

int probe_points_find(struct probe_points *points, const struct window_plan *plan, bool confined,
		      struct error *error)
{
	int code = 0;

	for (size_t i = 0; i < plan->probes.len && !code; i++) {
		struct search search = { points, &plan->probes.at[i], i, confined,
					 .saves_return = true };

		if (search.probe->path)
			code = add_probe(&search, error);
		VEC_FREE(search.entries);
		VEC_FREE(search.neighbours);
		VEC_FREE(search.imports);
	}
	return code;
}

void probe_points_free(struct probe_points *points)
{
	VEC_EACH(file, points->files)
		code_file_free(*file);
	VEC_FREE(points->files);
	name_list_free(&points->left_out);
	VEC_FREE(points->points);
}
