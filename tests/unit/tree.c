#include "tests/unit/tree.h"

#include <check.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/text.h"

void tree_write(const char *root, const char *path, const char *text)
{
	const char *sysfs = text_starts_with(path, "PMU/")   ? "sys/bus/event_source/devices"
			    : text_starts_with(path, "CPU/") ? "sys/devices/system/cpu"
							     : "";
	char full[PATH_MAX];
	FILE *file;

	TEXT_FORMAT(full, "%s/%s%s", root, sysfs, *sysfs ? strchr(path, '/') : path);
	for (char *slash = full + strlen(root); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(full, 0700);
		*slash = '/';
	}
	file = fopen(full, "w");
	ck_assert_ptr_nonnull(file);
	fprintf(file, "%s\n", text);
	fclose(file);
}

char *tree_plant(const struct file *files)
{
	char *root = alloc_string("/tmp/evtop-machine-XXXXXX");

	ck_assert_ptr_nonnull(mkdtemp(root));
	for (; files->path; files++)
		tree_write(root, files->path, files->text);
	return root;
}

char *tree_plant_machine(const char *name)
{
	char *root = tree_plant(&(const struct file){ 0 });
	char line[256], folders[256] = "", path[PATH_MAX];
	FILE *description;

	TEXT_FORMAT(path, "tests/fixtures/machines/%s.txt", name);
	description = fopen(path, "r");
	ck_assert_ptr_nonnull(description);
	while (fgets(line, sizeof(line), description)) {
		char *text = text_trim(line), each[sizeof(folders)];

		if (*text == '[')
			TEXT_FORMAT(folders, "%.*s", (int)strcspn(text + 1, "]"), text + 1);
		if (!*text || strchr("[#", *text))
			continue;
		const char *file = strsep(&text, " ");

		TEXT_COPY(each, folders);
		for (char *rest = each; rest;) {
			TEXT_FORMAT(path, "%s/%s", strsep(&rest, " "), file);
			tree_write(root, path, text);
		}
	}
	fclose(description);
	return root;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	return remove(path);
}

void tree_fell(char *root)
{
	ck_assert_int_eq(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
	free(root);
}
