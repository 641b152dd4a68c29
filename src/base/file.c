#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

#define EXPAND_PATH(name, format)                                                                  \
	do {                                                                                       \
		va_list args;                                                                      \
		va_start(args, format);                                                            \
		vsnprintf((name), sizeof(name), (format), args);                                   \
		va_end(args);                                                                      \
	} while (0)

int file_read(char *to, size_t size, const char *path, ...)
{
	char name[PATH_MAX];
	ssize_t length;
	int fd, code;

	EXPAND_PATH(name, path);
	to[0] = '\0';
	fd = open(name, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	length = read(fd, to, size - 1);
	code = errno;
	close(fd);
	if (length < 0)
		return -code;
	to[length - (length && to[length - 1] == '\n')] = '\0';
	return 0;
}

char *file_read_all(const char *path, ...)
{
	char name[PATH_MAX], *text = NULL;
	size_t size = 0;

	EXPAND_PATH(name, path);
	FILE *file = fopen(name, "re");

	if (!file)
		return NULL;
	if (getdelim(&text, &size, '\0', file) < 0) {
		free(text);
		text = NULL;
	}
	fclose(file);
	return text;
}

int64_t file_read_number(int64_t fallback, const char *path, ...)
{
	char name[PATH_MAX], text[32], *end;
	int64_t value;

	EXPAND_PATH(name, path);
	if (file_read(text, sizeof(text), "%s", name))
		return fallback;
	value = strtoll(text, &end, 10);
	return end == text ? fallback : value;
}

bool file_exists(const char *path, ...)
{
	char name[PATH_MAX];

	EXPAND_PATH(name, path);
	return access(name, F_OK) == 0;
}

name_list file_list(const char *path, ...)
{
	name_list names = { 0 };
	char name[PATH_MAX];
	DIR *directory;

	EXPAND_PATH(name, path);
	directory = opendir(name);
	if (!directory)
		return names;
	for (const struct dirent *entry; (entry = readdir(directory));)
		if (entry->d_name[0] != '.')
			*VEC_PUSH(names) = alloc_string(entry->d_name);
	closedir(directory);
	name_list_sort(&names);
	return names;
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

bool name_list_has(const name_list *names, const char *name)
{
	VEC_EACH(each, *names)
		if (!strcmp(*each, name))
			return true;
	return false;
}

void name_list_sort(name_list *names)
{
	VEC_SORT(*names, compare_names);
}

void name_list_quote(const name_list *names, char *to, size_t size)
{
	const size_t spare = sizeof(" and '' and 18446744073709551615 more");
	size_t shown = 0;

	*to = '\0';
	/* The first is shown even if it has to be cut. */
	for (; shown < names->len &&
	       (!shown || strlen(to) + strlen(names->at[shown]) + spare <= size);
	     shown++)
		text_append(to, size, "%s'%s'",
			    !shown                    ? ""
			    : shown + 1 == names->len ? " and "
						      : ", ",
			    names->at[shown]);
	if (shown < names->len)
		text_append(to, size, " and %zu more", names->len - shown);
}

void name_list_free(name_list *names)
{
	VEC_EACH(name, *names)
		free(*name);
	VEC_FREE(*names);
}

void file_close(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

bool file_is_same(const char *a, const char *b)
{
	struct stat first, second;

	return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}
