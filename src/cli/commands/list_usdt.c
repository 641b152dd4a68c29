#include "cli/commands/list_usdt.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "explain/compose.h"
#include "kernel/resolve/window_files.h"
#include "output/page.h"

enum {
	WIDEST_NAME = 56,
	PAIRED_SITES_MAX = 10000, /* finding the pairs takes time by the square of this */
};

int list_usdt_read(const char *binary, struct elf_file *file, usdt_site_list *sites,
		   struct error *error)
{
	char *path = *binary ? window_files_find(binary, &(struct window_plan_subject){ 0 }) : NULL;
	int code;

	if (!path) {
		if (*binary)
			error_describe(error, "there is no program or library '%s'", binary);
		else
			error_describe(error, "static probes are listed for one file at a time");
		error_advise(error,
			     "Write usdt:BINARY, with a path, a program in PATH or a library.");
		return -ENOENT;
	}
	code = elf_file_open(file, path, error);
	free(path);
	if (code == -ENOEXEC)
		error_advise(error, "Name the program or library that holds the probes.");
	if (code)
		return code;
	*sites = usdt_notes_read(file);
	if (sites->len)
		return 0;
	error_describe(error, "'%s' has no static probes", file->path);
	error_advise(error, "They may be in one of its libraries, or its build may need an option "
			    "such as --enable-dtrace.");
	VEC_FREE(*sites);
	elf_file_close(file);
	return -ENOENT;
}

static void write_probes(struct page *page, const usdt_site_list *sites)
{
	size_t width = 0, count;

	VEC_EACH(site, *sites)
		width = MAX(width, strlen(site->provider) + 1 + strlen(site->name));
	for (size_t i = 0; i < sites->len; i += count) {
		const struct usdt_site *site = &sites->at[i];

		count = usdt_notes_count(sites, i);
		compose_line(page);
		compose_span(page, PAGE_HEADING, "%s:%s", site->provider, site->name);
		compose_tab(page, MIN(width, WIDEST_NAME) + 2);
		compose_span(page, PAGE_DIM, "%zu site%s%s", count, count == 1 ? "" : "s",
			     site->semaphore ? ", with a semaphore" : "");
	}
}

static void write_pairs(struct page *page, const usdt_site_list *sites, const char *binary)
{
	const size_t lines = page->lines.len;

	for (size_t i = 0; i < sites->len; i += usdt_notes_count(sites, i)) {
		for (size_t j = 0; j < sites->len; j += usdt_notes_count(sites, j)) {
			const struct usdt_site *start = &sites->at[i], *end = &sites->at[j];

			if (!usdt_notes_are_pair(start, end))
				continue;
			if (page->lines.len == lines)
				compose_heading(page, "Pairs for --in, going by their names");
			compose_line(page);
			compose_span(page, PAGE_DIM, "  " LIST_USDT_PREFIX "%s:", binary);
			compose_span(page, PAGE_TEXT, "%s:%s..%s", start->provider, start->name,
				     end->name);
		}
	}
}

int list_usdt_print(const char *binary, struct error *error)
{
	struct page page = page_for(stdout);
	usdt_site_list sites;
	struct elf_file file;
	int code = list_usdt_read(binary, &file, &sites, error);

	if (code)
		return code;
	write_probes(&page, &sites);
	if (sites.len <= PAIRED_SITES_MAX)
		write_pairs(&page, &sites, binary);
	code = page_print(&page, stdout, error);
	page_free(&page);
	VEC_FREE(sites);
	elf_file_close(&file);
	return code;
}
