#include "output/page.h"

#include <langinfo.h>
#include <locale.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"
#include "explain/compose.h"

static const char *const renditions[] = {
	[PAGE_TEXT] = NULL,   [PAGE_HEADING] = "1",       [PAGE_DIM] = "2",      [PAGE_CODE] = "36",
	[PAGE_HOOK] = "1;32", [PAGE_TRACEPOINT] = "1;35", [PAGE_WARNING] = "33",
};

static bool locale_is_utf8(void)
{
	locale_t users = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
	bool utf8;

	if (!users)
		return false;
	utf8 = text_equal(nl_langinfo_l(CODESET, users), "UTF-8");
	freelocale(users);
	return utf8;
}

size_t page_terminal_width(FILE *stream)
{
	struct winsize size;

	return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

struct page page_for(FILE *stream)
{
	struct page page = { .width = PAGE_USUAL_WIDTH, .ascii = !locale_is_utf8() };
	const size_t width = page_terminal_width(stream);

	if (width && width < PAGE_USUAL_WIDTH)
		page.width = (uint16_t)width;
	return page;
}

static bool wants_colour(FILE *stream)
{
	const char *refused = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return isatty(fileno(stream)) && !(refused && *refused) && terminal &&
	       !text_equal(terminal, "dumb");
}

int page_print(const struct page *page, FILE *stream, struct error *error)
{
	const bool colour = wants_colour(stream);

	VEC_EACH(line, page->lines) {
		VEC_EACH(span, line->spans) {
			if (colour && renditions[span->style])
				fprintf(stream, "\033[%sm%s\033[m", renditions[span->style],
					span->text);
			else
				fputs(span->text, stream);
		}
		fputc('\n', stream);
	}
	if (fflush(stream) || ferror(stream))
		return error_from_errno(error, "cannot write the output");
	return 0;
}
