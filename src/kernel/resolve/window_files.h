/* The programs and libraries in which func: and usdt: look, by paths that evtop can open. */
#pragma once

#include "kernel/resolve/window_plan.h"

/*
 * The file that `binary` names, as the subject sees it: a path, a program's name or a library's.
 * The caller frees the result, which is NULL if there is no such file.
 */
char *window_files_find(const char *binary, const struct window_plan_subject *subject);

/*
 * That one file, or if `binary` is NULL, the subject's executable and then its libraries. `kind`
 * and `wanted` are for the error: they are what stands before and after BINARY in the window.
 */
int window_files_choose(const char *binary, const struct window_plan_subject *subject,
			const char *kind, const char *wanted, name_list *files,
			struct error *error);

/* Sets the probe's path and neighbours, unless this machine cannot run the file. */
struct elf_file;
int window_files_assign(struct window_plan_probe *probe, const struct elf_file *file,
			const struct window_plan_subject *subject, struct error *error);
