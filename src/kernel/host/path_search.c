#include "kernel/host/path_search.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"

static bool grants(const char *path, int mode)
{
	struct stat file;

	return access(path, mode) == 0 && stat(path, &file) == 0 &&
	       (mode == F_OK || S_ISREG(file.st_mode));
}

bool path_search(const char *name, int mode, char path[PATH_MAX])
{
	const char *folders = getenv("PATH");

	if (strchr(name, '/')) {
		text_copy(path, PATH_MAX, name);
		return grants(path, mode);
	}
	for (const char *at = folders ? folders : "/bin:/usr/bin";; at++) {
		const int length = (int)strcspn(at, ":");

		text_format(path, PATH_MAX, "%.*s%s/%s", length, at, length ? "" : ".", name);
		if (grants(path, mode))
			return true;
		at += length;
		if (!*at)
			return false;
	}
}

char *path_search_program(const char *name)
{
	char path[PATH_MAX];

	if (strchr(name, '/'))
		return alloc_string(name);
	return path_search(name, X_OK, path) ? alloc_string(path) : NULL;
}
