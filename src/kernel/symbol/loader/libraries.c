#include "kernel/symbol/loader/libraries.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel/symbol/elf_file.h"
#include "kernel/symbol/loader/hwcaps.h"
#include "kernel/symbol/loader/process_files.h"

#define SYSTEM_LIBRARIES "/lib64:/usr/lib64:/lib:/usr/lib:/usr/local/lib"

/* /etc/ld.so.cache, as glibc has written it since 2.32. Strings are offsets into the file. */
#define CACHE_MAGIC "glibc-ld.so.cache1.1"

struct cache_header {
	char magic[sizeof(CACHE_MAGIC) - 1];
	uint32_t count;
	uint32_t unused[6];
};

struct cache_entry {
	uint32_t flags, name, path, unused;
	uint64_t hardware; /* non-zero for a build that only some CPUs can run */
};

/* Takes over `path`. */
static void add_file(name_list *files, char *path)
{
	bool known = !path;

	for (size_t i = 0; i < files->len && !known; i++)
		known = file_is_same(files->at[i], path);
	if (known)
		free(path);
	else
		*VEC_PUSH(*files) = path;
}

/* Appends the folders of a search path. `owner` is the file whose folder $ORIGIN stands for. */
static void add_folders(name_list *folders, const char *list, const char *owner)
{
	char origin[PATH_MAX] = "";

	if (owner && realpath(owner, origin))
		*strrchr(origin, '/') = '\0';
	while (list) {
		const char *end = strchrnul(list, ':');
		const size_t skipped = text_starts_with(list, "$ORIGIN")     ? strlen("$ORIGIN")
				       : text_starts_with(list, "${ORIGIN}") ? strlen("${ORIGIN}")
									     : 0;

		*VEC_PUSH(*folders) =
			alloc_printf("%s%.*s",
				     skipped       ? origin
				     : end == list ? "."
						   : "",
				     (int)(end - list - (ptrdiff_t)skipped), list + skipped);
		list = *end ? end + 1 : NULL;
	}
}

bool libraries_name_matches(const char *path, const char *name)
{
	const char *rest = basename(path);

	if (!text_starts_with(rest, name))
		return false;
	rest += strlen(name);
	if (strstr(name, ".so"))
		return !*rest || *rest == '.';
	return !*rest || text_starts_with(rest, ".so") ||
	       (rest[0] == '-' && isdigit((unsigned char)rest[1]) && strstr(rest, ".so"));
}

/* EM_NONE if it is not a binary. */
static uint16_t machine_of(const char *path)
{
	struct elf_file binary;
	struct error ignored;
	uint16_t machine;

	if (elf_file_open(&binary, path, &ignored))
		return EM_NONE;
	machine = binary.header.e_machine;
	elf_file_close(&binary);
	return machine;
}

/* Lower is better. SIZE_MAX is for a build that the loader would not take on this CPU. */
static size_t rank_in_cache(const struct cache_entry *entry, const char *path)
{
	const char *folder;
	size_t rank = 0;

	for (; (folder = hwcaps_folder(rank)); rank++)
		if (entry->hardware && strstr(path, folder))
			return rank;
	return entry->hardware ? SIZE_MAX : rank;
}

static char *search_cache(const char *name, uint16_t machine)
{
	FILE *file = fopen("/etc/ld.so.cache", "re");
	struct cache_header header;
	struct cache_entry entry;
	char *path = NULL, *found = NULL;
	size_t size = 0, best = SIZE_MAX;

	if (!file)
		return NULL;
	if (fread(&header, sizeof(header), 1, file) != 1 ||
	    memcmp(header.magic, CACHE_MAGIC, sizeof(header.magic)) != 0)
		header.count = 0;
	for (size_t i = 0; i < header.count && best; i++) {
		if (fseek(file, (long)(sizeof(header) + i * sizeof(entry)), SEEK_SET) < 0 ||
		    fread(&entry, sizeof(entry), 1, file) != 1 ||
		    fseek(file, (long)entry.path, SEEK_SET) < 0 ||
		    getdelim(&path, &size, 0, file) < 0)
			break;
		if (!libraries_name_matches(path, name) || rank_in_cache(&entry, path) >= best ||
		    machine_of(path) != machine)
			continue;
		free(found);
		found = alloc_string(path);
		best = rank_in_cache(&entry, path);
	}
	free(path);
	fclose(file);
	return found;
}

static char *search_folder(const char *folder, const char *subfolder, const char *name,
			   uint16_t machine)
{
	name_list entries = file_list("%s%s", folder, subfolder);
	char *found = NULL;

	VEC_EACH(entry, entries) {
		char path[PATH_MAX];

		TEXT_FORMAT(path, "%s%s%s", folder, subfolder, *entry);
		if (!found && libraries_name_matches(path, name) && machine_of(path) == machine)
			found = alloc_string(path);
	}
	name_list_free(&entries);
	return found;
}

/* Empties `folders`. In each, builds for this CPU come before the plain one. */
static char *search_folders(name_list *folders, const char *name, uint16_t machine)
{
	const char *subfolder;
	char *found = NULL;

	VEC_EACH(folder, *folders) {
		for (size_t rank = 0;
		     !found && machine == EM_X86_64 && (subfolder = hwcaps_folder(rank)); rank++)
			found = search_folder(*folder, subfolder, name, machine);
		if (!found)
			found = search_folder(*folder, "/", name, machine);
	}
	name_list_free(folders);
	return found;
}

/* Returns whether it has such an entry. */
static bool add_search_path(name_list *folders, const struct elf_file *binary, int64_t tag)
{
	name_list lists = elf_file_dynamic_strings(binary, tag);
	const bool any = lists.len > 0;

	VEC_EACH(list, lists)
		add_folders(folders, *list, binary->path);
	name_list_free(&lists);
	return any;
}

/* `dependent` needs the library, on behalf of `program`. */
static char *search_library(const char *name, const struct elf_file *dependent,
			    const struct elf_file *program)
{
	const uint16_t machine = program->header.e_machine;
	name_list folders = { 0 }, runpath = { 0 };
	char *found;

	if (strchr(name, '/'))
		return alloc_string(name);
	if (!add_search_path(&runpath, dependent, DT_RUNPATH)) {
		add_search_path(&folders, dependent, DT_RPATH);
		add_search_path(&folders, program, DT_RPATH);
	}
	add_folders(&folders, getenv("LD_LIBRARY_PATH"), program->path);
	VEC_EACH(folder, runpath)
		*VEC_PUSH(folders) = *folder;
	VEC_FREE(runpath);
	found = search_folders(&folders, name, machine);
	if (found || (found = search_cache(name, machine)))
		return found;
	add_folders(&folders, SYSTEM_LIBRARIES, NULL);
	return search_folders(&folders, name, machine);
}

char *libraries_find(const char *name)
{
	name_list own = libraries_for_process(getpid());
	struct elf_file self;
	struct error ignored;
	char *found = NULL;

	if (own.len && !elf_file_open(&self, own.at[0], &ignored)) {
		found = search_library(name, &self, &self);
		elf_file_close(&self);
	}
	/* Where there is no cache, only the loader knows its folders, and this is what it found. */
	VEC_EACH(path, own)
		if (!found && libraries_name_matches(*path, name))
			found = alloc_string(*path);
	name_list_free(&own);
	return found;
}

static void add_preloaded(name_list *files, const struct elf_file *program)
{
	const char *variable = getenv("LD_PRELOAD");
	char *list = alloc_string(variable ? variable : ""), *rest = list;
	const char *name;

	while ((name = strsep(&rest, ": ")))
		if (*name)
			add_file(files, search_library(name, program, program));
	free(list);
}

name_list libraries_for_program(const char *path)
{
	struct elf_file program, dependent;
	name_list files = { 0 };
	struct error ignored;

	*VEC_PUSH(files) = alloc_string(path);
	if (elf_file_open(&program, path, &ignored))
		return files;
	add_preloaded(&files, &program);
	for (size_t i = 0; i < files.len; i++) {
		name_list needed;

		if (elf_file_open(&dependent, files.at[i], &ignored))
			continue;
		needed = elf_file_dynamic_strings(&dependent, DT_NEEDED);
		VEC_EACH(name, needed) {
			char *found = search_library(*name, &dependent, &program);

			add_file(&files, found ? found : libraries_find(*name));
		}
		name_list_free(&needed);
		elf_file_close(&dependent);
	}
	elf_file_close(&program);
	return files;
}

name_list libraries_for_process(pid_t pid)
{
	process_file_list mapped = process_files_read(pid);
	name_list files = { 0 };

	VEC_EACH(file, mapped)
		add_file(&files, alloc_string(file->path));
	process_files_free(&mapped);
	return files;
}

char *libraries_mapped_as(pid_t pid, const char *name)
{
	process_file_list mapped = process_files_read(pid);
	char *found = NULL;

	VEC_EACH(file, mapped)
		if (!found && libraries_name_matches(file->name, name))
			found = alloc_string(file->path);
	process_files_free(&mapped);
	return found;
}
