#include "kernel/resolve/window_files.h"

#include <errno.h>
#include <link.h>
#include <string.h>

#include "kernel/host/path_search.h"
#include "kernel/symbol/elf_file.h"
#include "kernel/symbol/loader/libraries.h"
#include "kernel/symbol/loader/process_files.h"

/* The linker's name for evtop's own ELF header. */
extern const ElfW(Ehdr) __ehdr_start;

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

static char *find_own_copy(const char *name, const struct window_plan_subject *subject)
{
	name_list files;
	char *found = NULL;

	if (subject->pid)
		return libraries_mapped_as(subject->pid, name);
	files = files_of(subject);
	VEC_EACH(file, files)
		if (!found && libraries_name_matches(*file, name))
			found = alloc_string(*file);
	name_list_free(&files);
	return found;
}

/* The subject's own copy comes first, since it need not be the system's. */
char *window_files_find(const char *binary, const struct window_plan_subject *subject)
{
	char *path = strchr(binary, '/') ? NULL : find_own_copy(binary, subject), *seen;

	if (path)
		return path;
	if (!(path = path_search_program(binary)) && !(path = libraries_find(binary)) &&
	    file_exists("%s", binary))
		path = alloc_printf("./%s", binary);
	if (!path || !subject->pid)
		return path;
	seen = process_files_at(subject->pid, path);
	free(path);
	return seen;
}

int window_files_choose(const char *binary, const struct window_plan_subject *subject,
			const char *kind, const char *wanted, name_list *files, struct error *error)
{
	char *path = binary ? window_files_find(binary, subject) : NULL;

	*files = binary ? (name_list){ 0 } : files_of(subject);
	if (path)
		*VEC_PUSH(*files) = path;
	if (files->len)
		return 0;
	if (binary || subject->command) {
		error_describe(error, "cannot look for '%s': there is no program or library '%s'",
			       wanted, binary ? binary : subject->command);
		error_advise(error, "Give its path.");
	} else {
		error_describe(error, "there is no command or process in which to look for '%s'",
			       wanted);
		error_advise(error, "Say where it is: %s:BINARY:%s", kind, wanted);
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

int window_files_assign(struct window_plan_probe *probe, const struct elf_file *file,
			const struct window_plan_subject *subject, struct error *error)
{
	const uint16_t machine = file->header.e_machine;

	if (machine != __ehdr_start.e_machine &&
	    !(machine == EM_386 && __ehdr_start.e_machine == EM_X86_64))
		return error_set(error, ENOEXEC, "'%s' is built for another architecture",
				 file->path);
	probe->path = alloc_string(file->path);
	probe->neighbours = neighbours_of(file->path, subject);
	return 0;
}
