/* A small tree of files that stands for a machine. */
#pragma once

struct file {
	const char *path, *text;
};

/* The list ends with a zeroed file. Returns the root, which tree_fell() removes and frees. */
char *tree_plant(const struct file *files);
/*
 * The same for tests/fixtures/machines/NAME.txt. There, a line in brackets lists folders, and each
 * line after it is a file of those folders: its name, a space and its text. The folders PMU and CPU
 * stand for those of sysfs.
 */
char *tree_plant_machine(const char *name);
/* Adds or replaces a file, whose path may start with PMU or CPU too. */
void tree_write(const char *root, const char *path, const char *text);
void tree_fell(char *root);
