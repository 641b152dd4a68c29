#include "kernel/symbol/loader/process_files.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/compat.h"
#include "base/text.h"
#include "kernel/symbol/loader/libraries.h"
#include "kernel/symbol/mapping.h"

#define DELETED_MARK " (deleted)"

/*
 * A process may see other mounts than evtop, or hold a file that has since been replaced. `link`
 * always leads to the right file; its plain path reads better, and lasts longer than the process.
 * Only root may follow the link of a library.
 */
static char *reachable_path(pid_t pid, const struct process_file *file, const char *link)
{
	char rooted[PATH_MAX];
	const char *surest = file->deleted || file_exists("%s", link) ? link : rooted;

	TEXT_FORMAT(rooted, "/proc/%d/root%s", pid, file->name);
	if (!*file->name)
		return alloc_string(link);
	if (file_is_same(file->name, surest))
		return alloc_string(file->name);
	return alloc_string(file_is_same(rooted, surest) ? rooted : link);
}

static void add_mapped(process_file_list *files, pid_t pid, const char *name, const char *link)
{
	const size_t length = strlen(name), mark = strlen(DELETED_MARK);
	struct process_file file = {
		.name = alloc_string(name),
		.deleted = length > mark && text_equal(name + length - mark, DELETED_MARK),
	};

	if (file.deleted)
		file.name[length - mark] = '\0';
	file.path = reachable_path(pid, &file, link);
	*VEC_PUSH(*files) = file;
}

process_file_list process_files_read(pid_t pid)
{
	char link[96], path[PATH_MAX] = "";
	mapping_list code = mapping_list_read(pid, true);
	process_file_list files = { 0 };

	TEXT_FORMAT(link, "/proc/%d/exe", pid);
	if (readlink(link, path, sizeof(path) - 1) < 0)
		path[0] = '\0';
	add_mapped(&files, pid, path, link);
	VEC_EACH(mapping, code) {
		if (!mapping->inode)
			continue;
		mapping_link(link, sizeof(link), mapping, pid);
		add_mapped(&files, pid, mapping->path, link);
	}
	mapping_list_free(&code);
	return files;
}

void process_files_free(process_file_list *files)
{
	VEC_EACH(file, *files) {
		free(file->name);
		free(file->path);
	}
	VEC_FREE(*files);
}

/*
 * Follows the symbolic links of an absolute path as a process with that root would, and gives the
 * result as /proc shows paths. It is empty if nothing is there.
 */
static void resolve_in(const char *root, const char *path, char resolved[PATH_MAX])
{
	const struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	int folder = open(root, O_PATH | O_CLOEXEC);
	int fd = (int)syscall(SYS_openat2, folder, path, &how, sizeof(how));
	char link[32];

	TEXT_FORMAT(link, "/proc/self/fd/%d", fd);
	const ssize_t length = readlink(link, resolved, PATH_MAX - 1);

	resolved[MAX(length, 0)] = '\0';
	file_close(&fd);
	file_close(&folder);
}

/* An upgrade may also point libx.so.1 at a file with a new name, and delete the old one. */
static bool was_linked_from(const struct process_file *file, const char *path, const char *resolved)
{
	const size_t folder = (size_t)(basename(file->name) - file->name);

	return file->deleted && !strncmp(file->name, resolved, folder) &&
	       basename(resolved) == resolved + folder && strstr(basename(path), ".so") &&
	       libraries_name_matches(file->name, basename(path));
}

/* For a relative path, which is evtop's own. The file may be gone, so only its folder is resolved.
 */
static void make_absolute(const char *path, char absolute[PATH_MAX])
{
	char *folder = alloc_printf("%.*s.", (int)(basename(path) - path), path);

	if (*path == '/' || !realpath(folder, absolute))
		text_copy(absolute, PATH_MAX, path);
	else
		text_append(absolute, PATH_MAX, "/%s", basename(path));
	free(folder);
}

/* The path below the process's root that has no symbolic link left to lead out of that root. */
static char *rooted_path(const char *root, const char *resolved)
{
	char prefix[PATH_MAX] = "";

	if (readlink(root, prefix, sizeof(prefix) - 1) > 1 && text_starts_with(resolved, prefix))
		resolved += strlen(prefix);
	return alloc_printf("%s%s", root, resolved);
}

char *process_files_at(pid_t pid, const char *path)
{
	char root[32], absolute[PATH_MAX], resolved[PATH_MAX], *found = NULL;
	process_file_list mapped = process_files_read(pid);

	TEXT_FORMAT(root, "/proc/%d/root", pid);
	make_absolute(path, absolute);
	resolve_in(root, absolute, resolved);
	VEC_EACH(file, mapped)
		if (!found && file_is_same(file->path, path))
			found = alloc_string(path);
	VEC_EACH(file, mapped)
		if (!found && (text_equal(file->name, *resolved ? resolved : absolute) ||
			       was_linked_from(file, path, resolved)))
			found = alloc_string(file->path);
	process_files_free(&mapped);
	if (found)
		return found;
	if (*path == '/' && *resolved)
		found = rooted_path(root, resolved);
	if (found && file_exists("%s", found) && !file_is_same(found, path))
		return found;
	free(found);
	return alloc_string(path);
}
