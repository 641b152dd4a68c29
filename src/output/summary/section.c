#include "output/summary/section.h"

#include <stdarg.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"

enum {
	EVENTS_FIRST = 12 /* so many lines of events, enough for the defaults, come before others */
};

struct summary_line summary_fit(const char *text, size_t width)
{
	struct summary_line line;

	if (strlen(TEXT_SAFE(text)) <= width) {
		text_safe(line.text, sizeof(line.text), text, false);
	} else {
		text_safe(line.text, width - 2, text, false);
		TEXT_APPEND(line.text, "...");
	}
	return line;
}

void section_add(struct section *section, const char *format, ...)
{
	char text[4 * SUMMARY_WIDTH];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	*VEC_PUSH(section->lines) = summary_fit(text_trim(text), SUMMARY_WIDTH - 1);
}

/* A section needs its heading, and a line that tells what was folded unless nothing was. */
static size_t height_of(const struct section *section)
{
	if (!section->lines.len)
		return 0;
	return (*section->heading.text != '\0') + section->shown +
	       (section->shown < section->lines.len);
}

/* Each section gets a line in turn. The first, of events, gets EVENTS_FIRST before any has two. */
void section_share_lines(struct section *sections, size_t count, size_t room)
{
	for (size_t i = 0; i < count; i++)
		room -= height_of(&sections[i]);
	for (bool grew = true; grew;) {
		const size_t due = MIN(sections->lines.len, EVENTS_FIRST);

		grew = false;
		for (struct section *section = sections; section < sections + count; section++) {
			const bool is_last = section->shown + 1 == section->lines.len;
			const bool yields =
				section != sections && section->shown && sections->shown < due;

			if (section->shown == section->lines.len || ((!room || yields) && !is_last))
				continue;
			section->shown++;
			room -= !is_last;
			grew = true;
		}
	}
}

void section_write(buffer *to, const struct section *section)
{
	if (section->lines.len && *section->heading.text)
		buffer_printf(to, "%s\n", section->heading.text);
	for (size_t i = 0; i < section->shown; i++)
		buffer_printf(to, "%s\n", section->lines.at[i].text);
	if (section->shown < section->lines.len)
		buffer_printf(to, "and %zu more %s\n", section->lines.len - section->shown,
			      section->noun);
}
