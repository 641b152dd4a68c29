/*
 * For `make reference`: writes software-events.md from the tables behind `evtop explain`. The
 * result is the same on every machine.
 */
#include <err.h>
#include <stdio.h>

#include "base/text.h"
#include "explain/origin.h"
#include "prove/experiment.h"

static const char lead[] =
	"# Software events: a reference\n"
	"\n"
	"<!-- `make reference` writes this page. -->\n"
	"\n"
	"This page says what each of the kernel's software events counts, where the kernel counts it, and how\n"
	"it differs from its nearest tracepoint. If these are new to you, start with [the lab](lab.md).\n"
	"\n"
	"Function and file names are those of Linux 6.1 to 6.12; `evtop explain EVENT` also asks the running\n"
	"kernel. \"Without privilege\" means `perf_event_paranoid` 2, and [access.md](access.md) tells what\n"
	"evtop does about it.\n";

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

	printf("\n## %s\n", origin->event);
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

	fputs(lead, stdout);
	for (size_t i = 0; (origin = origin_at(i)); i++)
		print_origin(origin);
	puts("\n## The experiments\n\n`evtop explain --experiment NAME` runs one of these.\n\n"
	     "| Name | What it does | What it shows |\n|---|---|---|");
	for (size_t i = 0; (experiment = experiment_at(i)); i++)
		printf("| `%s` | %s | %s |\n", experiment->name, experiment->action,
		       experiment->lesson);
	if (fflush(stdout) || ferror(stdout))
		err(1, "cannot write the output");
	return 0;
}
