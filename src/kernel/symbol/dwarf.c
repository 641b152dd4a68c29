#include "kernel/symbol/dwarf.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/dynlib.h"
#include "base/hash.h"
#include "base/text.h"
#include "kernel/symbol/demangle.h"
#include "kernel/symbol/elf_mapped.h"

/* DWARF's numbers for the registers. */
#ifdef __aarch64__
enum {
	DWARF_FRAME_POINTER = 29,
	DWARF_LINK = 30,
	DWARF_STACK_POINTER = 31
};
#else
enum {
	DWARF_LINK = 5, /* there is none, but vfork keeps its return address in rdi */
	DWARF_FRAME_POINTER = 6,
	DWARF_STACK_POINTER = 7
};
#endif

enum {
	FILES_MAX = 256,
	LOCATIONS_MAX = 50000
}; /* beyond either, the cache starts again */

struct cached_location {
	UT_hash_handle hh;
	uint64_t offset;
	struct code_location location;
};

struct symbol_file {
	UT_hash_handle hh;
	char *key; /* the inode and the path */
	Dwfl *session;
	Dwfl_Module *module; /* NULL if it cannot be read */
	struct cached_location *locations;
};

/* Only this machine's files: the usual search would also ask debuginfod servers on the network. */
static int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			   const char *file, const char *link, GElf_Word checksum, char **found)
{
	const unsigned char *id;
	char path[PATH_MAX] = "/usr/lib/debug/.build-id/";
	GElf_Addr address;
	const int length = DYNLIB(dwfl_module_build_id)(module, &id, &address);
	int fd;

	(void)data, (void)name, (void)base, (void)file, (void)checksum;
	/* With no checksum, a link names the file of debug information that several share. */
	if (link && link[0] == '/')
		TEXT_COPY(path, link);
	for (int i = 0; i < length && !(link && link[0] == '/'); i++)
		TEXT_APPEND(path, "%02x%s", id[i], i == 0 ? "/" : i == length - 1 ? ".debug" : "");
	fd = length > 0 ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	if (fd >= 0)
		*found = alloc_string(path);
	return fd;
}

static void open_file(struct symbol_file *file, const char *path, int fd)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_debug_file };

	if (fd < 0)
		return;
	file->session = dynlib_load("libdw.so.1") ? DYNLIB(dwfl_begin)(&callbacks) : NULL;
	file->module = file->session
			       ? DYNLIB(dwfl_report_elf)(file->session, path, path, fd, 0, true)
			       : NULL;
	if (file->module)
		DYNLIB(dwfl_report_end)(file->session, NULL, NULL);
	else
		close(fd);
}

static bool to_address(Dwfl_Module *module, uint64_t offset, Dwarf_Addr *address)
{
	Dwarf_Addr bias;
	Elf *elf = DYNLIB(dwfl_module_getelf)(module, &bias);
	GElf_Phdr segment;

	for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz) {
			*address = offset - segment.p_offset + segment.p_vaddr + bias;
			return true;
		}
	return false;
}

static struct saved_register find_saved(Dwarf_Frame *frame, int number)
{
	Dwarf_Op room[3], *steps;
	size_t count;

	if (DYNLIB(dwarf_frame_register)(frame, number, room, &steps, &count))
		return (struct saved_register){ SAVED_UNKNOWN, 0 };
	if (!count || (count == 1 && steps->atom == DW_OP_regx && steps->number == DWARF_LINK))
		return (struct saved_register){ SAVED_UNTOUCHED, 0 };
	if (steps[0].atom != DW_OP_call_frame_cfa || count > 2 ||
	    (count == 2 && steps[1].atom != DW_OP_plus_uconst))
		return (struct saved_register){ SAVED_UNKNOWN, 0 };
	return (struct saved_register){ SAVED_ON_STACK, count == 2 ? (int64_t)steps[1].number : 0 };
}

static void describe_frame(Dwfl_Module *module, Dwarf_Addr address, struct code_location *location)
{
	Dwarf_Addr bias;
	Dwarf_CFI *table = DYNLIB(dwfl_module_eh_cfi)(module, &bias);
	Dwarf_Frame *frame;
	Dwarf_Op *steps;
	size_t count;

	if (!table || DYNLIB(dwarf_cfi_addrframe)(table, address - bias, &frame))
		return;
	if (!DYNLIB(dwarf_frame_cfa)(frame, &steps, &count) && count == 1 &&
	    steps->atom == DW_OP_bregx) {
		location->base = steps->number == DWARF_STACK_POINTER   ? BASE_STACK_POINTER
				 : steps->number == DWARF_FRAME_POINTER ? BASE_FRAME_POINTER
									: BASE_UNKNOWN;
		location->base_offset = (int64_t)steps->number2;
	}
	location->return_address =
		find_saved(frame, DYNLIB(dwarf_frame_info)(frame, NULL, NULL, NULL));
	location->frame_pointer = find_saved(frame, DWARF_FRAME_POINTER);
	free(frame);
}

/* clang leaves out the index by which libdw finds the unit that covers an address. */
static Dwarf_Line *find_line(Dwfl_Module *module, Dwarf_Addr address)
{
	Dwarf_Addr bias;
	Dwarf *debug = DYNLIB(dwfl_module_getdwarf)(module, &bias);
	Dwarf_CU *next = NULL;
	Dwarf_Die unit;

	if (debug && DYNLIB(dwarf_addrdie)(debug, address - bias, &unit))
		return DYNLIB(dwarf_getsrc_die)(&unit, address - bias);
	while (debug && !DYNLIB(dwarf_get_units)(debug, next, &next, NULL, NULL, &unit, NULL))
		if (DYNLIB(dwarf_haspc)(&unit, address - bias) > 0)
			return DYNLIB(dwarf_getsrc_die)(&unit, address - bias);
	return NULL;
}

static void describe(const struct symbol_file *file, const char *path, uint64_t offset,
		     struct code_location *location)
{
	const char *function, *source;
	Dwarf_Addr address;
	Dwarf_Line *line;
	GElf_Off into;
	GElf_Sym symbol;
	int number;

	TEXT_COPY(location->object, basename(path));
	if (!file->module || !to_address(file->module, offset, &address))
		return;
	function = DYNLIB(dwfl_module_addrinfo)(file->module, address, &into, &symbol, NULL, NULL,
						NULL);
	/* A name from before the address, in a file that has only some, would be a guess. */
	if (function && into < symbol.st_size)
		demangle(location->function, sizeof(location->function), function);
	line = find_line(file->module, address);
	source = line ? DYNLIB(dwarf_linesrc)(line, NULL, NULL) : NULL;
	if (source && !DYNLIB(dwarf_lineno)(line, &number) && number)
		TEXT_FORMAT(location->source, "%s:%d", basename(source), number);
	describe_frame(file->module, address, location);
}

static struct symbol_file *file_of(struct dwarf_cache *cache, const struct mapping *mapping,
				   pid_t pid)
{
	char key[PATH_MAX + 32];
	struct symbol_file *file;

	TEXT_FORMAT(key, "%" PRIu64 "%s", mapping->inode, mapping->path);
	HASH_FIND_STR(cache->files, key, file);
	if (file)
		return file;
	if (HASH_COUNT(cache->files) == FILES_MAX)
		dwarf_cache_free(cache);
	file = alloc_array(1, sizeof(*file));
	file->key = alloc_string(key);
	open_file(file, mapping->path, elf_file_mapped_open(mapping, pid));
	HASH_ADD_KEYPTR(hh, cache->files, file->key, strlen(file->key), file);
	return file;
}

const struct code_location *dwarf_cache_find(struct dwarf_cache *cache,
					     const struct mapping *mapping, pid_t pid,
					     uint64_t address)
{
	struct symbol_file *file = file_of(cache, mapping, pid);
	const uint64_t offset = address - mapping->start + mapping->offset;
	struct cached_location *cached;

	HASH_FIND(hh, file->locations, &offset, sizeof(offset), cached);
	if (cached)
		return &cached->location;
	if (HASH_COUNT(file->locations) == LOCATIONS_MAX)
		HASH_RELEASE(file->locations, free);
	cached = alloc_array(1, sizeof(*cached));
	cached->offset = offset;
	describe(file, mapping->path, offset, &cached->location);
	HASH_ADD(hh, file->locations, offset, sizeof(offset), cached);
	return &cached->location;
}

static void close_file(struct symbol_file *file)
{
	HASH_RELEASE(file->locations, free);
	if (file->session)
		DYNLIB(dwfl_end)(file->session);
	free(file->key);
	free(file);
}

void dwarf_cache_free(struct dwarf_cache *cache)
{
	HASH_RELEASE(cache->files, close_file);
}
