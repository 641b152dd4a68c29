#include "kernel/resolve/inlined.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "base/clock.h"
#include "base/dynlib.h"
#include "base/text.h"
#include "kernel/resolve/function_match.h"
#include "kernel/symbol/debug_file.h"

#define SEARCH_NS (2 * NS_PER_S)

/* clang-format off */
#define LIBDW_INLINED_FUNCTIONS(F) \
	F(dwarf_attr_integrate) \
	F(dwarf_begin_elf) \
	F(dwarf_diename) \
	F(dwarf_end) \
	F(dwarf_formstring) \
	F(dwarf_func_inline) \
	F(dwarf_get_units) \
	F(dwarf_getfuncs)
/* clang-format on */
DYNLIB_DECLARE(libdw_inlined, LIBDW_INLINED_FUNCTIONS);
DYNLIB_DEFINE(libdw_inlined, LIBDW_INLINED_FUNCTIONS, "libdw.so.1", "libdw1");

struct search {
	const char *typed;
	char own_name[256]; /* without its namespaces and parameters */
	bool found;
};

/* C++ gives a static function no mangled name here, so only its own name can be compared. */
static int check_function(Dwarf_Die *function, void *context)
{
	struct search *search = context;
	Dwarf_Attribute attribute;

	if (libdw_inlined.dwarf_func_inline(function) == 0)
		return DWARF_CB_OK;
	const char *mangled = libdw_inlined.dwarf_formstring(
		libdw_inlined.dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
	const char *symbol = mangled ? mangled : libdw_inlined.dwarf_diename(function);

	if (!symbol)
		return DWARF_CB_OK;
	struct function_name name = function_match_name(symbol);

	search->found = function_name_fit(&name, mangled ? search->typed : search->own_name);
	function_name_free(&name);
	return search->found ? DWARF_CB_ABORT : DWARF_CB_OK;
}

static void search_file(struct search *search, const struct elf_file *file)
{
	Dwarf *dwarf = file ? libdw_inlined.dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
	const uint64_t deadline_ns = clock_now() + SEARCH_NS;
	Dwarf_CU *unit = NULL;
	Dwarf_Die root;

	while (dwarf && !search->found && clock_now() < deadline_ns &&
	       !libdw_inlined.dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL))
		libdw_inlined.dwarf_getfuncs(&root, check_function, search, 0);
	libdw_inlined.dwarf_end(dwarf);
}

bool inlined_has_function(struct elf_file *file, const char *typed)
{
	const char *parameters = strstr(typed, ".(") ? strchr(typed, '\0') : strchrnul(typed, '(');
	const char *colon = memrchr(typed, ':', (size_t)(parameters - typed));
	const char *own_name = colon ? colon + 1 : typed;
	struct search search = { .typed = typed };

	if (libdw_inlined_load(NULL))
		return false;
	TEXT_FORMAT(search.own_name, "%.*s", (int)(parameters - own_name), own_name);
	search_file(&search, file);
	if (!search.found)
		search_file(&search, debug_file_find(file));
	return search.found;
}
