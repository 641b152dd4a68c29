/*
 * For `make reference`: copies software-events.md from the input up to its marker, and writes the
 * rest anew from the tables behind `evtop explain`. The result is the same on every machine.
 */
#include <err.h>
#include <stdio.h>

#include "base/text.h"
#include "explain/origin.h"
#include "prove/experiment.h"

#define MARKER "<!-- `make reference` writes all that follows. -->\n"

enum {
	WIDTH = 100,
	LINE_SIZE = 1024,
};

static const char *const architectures[] = {
	[ARCH_OTHER] = "Elsewhere",
	[ARCH_X86] = "On x86",
	[ARCH_ARM64] = "On arm64",
};

static void print_page(struct page *page, const char *margin)
{
	VEC_EACH(line, page->lines) {
		fputs(margin, stdout);
		VEC_EACH(span, line->spans)
			fputs(span->text, stdout);
		putchar('\n');
	}
	page_free(page);
}

/* Any style but PAGE_TEXT keeps the backquotes. */
static void print_prose(const char *bullet, const char *text)
{
	struct page page = { .width = WIDTH };

	compose_span(&page, PAGE_DIM, "%s", bullet);
	compose_flow(&page, PAGE_DIM, text);
	print_page(&page, "");
}

static void print_paragraph(const char *text)
{
	putchar('\n');
	print_prose("", text);
}

static void print_site(const struct origin_location *location, bool alone)
{
	struct page page = { .width = WIDTH };

	printf("\n%s", alone ? "On every architecture" : architectures[location->architecture]);
	if (!location->path) {
		puts(" it never fires.");
		return;
	}
	if (location->function)
		printf(", in `%s` (`%s`)", location->function, location->file);
	puts(":\n");
	compose_path(&page, location->path);
	print_page(&page, "  ");
}

static void print_origin(const struct origin *origin)
{
	char text[LINE_SIZE];

	printf("\n### %s\n", origin->event);
	print_paragraph(origin->summary);
	print_paragraph(origin->detail);
	for (const struct origin_location *location = origin->locations;; location++) {
		print_site(location, origin->locations[0].architecture == ARCH_OTHER);
		if (location->architecture == ARCH_OTHER)
			break;
	}
	print_paragraph(origin->relation);
	if (origin->differences[0])
		putchar('\n');
	for (size_t i = 0; i < ORIGIN_REMARKS && origin->differences[i]; i++)
		print_prose("- ", origin->differences[i]);
	if (origin->unprivileged) {
		TEXT_FORMAT(text, "Without privilege: %s", origin->unprivileged);
		print_paragraph(text);
	}
}

int main(void)
{
	const struct experiment *experiment;
	const struct origin *origin;
	char line[LINE_SIZE] = "";

	while (!text_equal(line, MARKER)) {
		if (!fgets(line, sizeof(line), stdin))
			errx(1, "the input lacks the line %s", MARKER);
		fputs(line, stdout);
	}
	for (size_t i = 0; (origin = origin_at(i)); i++)
		print_origin(origin);
	puts("\n### The experiments\n\n| Name | What it does | What it shows |\n|---|---|---|");
	for (size_t i = 0; (experiment = experiment_at(i)); i++)
		printf("| %s | %s | %s |\n", experiment->title, experiment->action,
		       experiment->lesson);
	if (fflush(stdout) || ferror(stdout))
		err(1, "cannot write the output");
	return 0;
}
