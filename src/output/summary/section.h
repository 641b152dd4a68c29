/* The parts of the summary, which share one screen. */
#pragma once

#include "output/summary/summary.h"

struct summary_line {
	char text[SUMMARY_WIDTH + 1];
};

/* It folds the lines that it has no room for. */
struct section {
	const char *noun; /* what its lines are of */
	struct summary_line heading;
	VEC(struct summary_line) lines;
	size_t shown;
};

/* Makes the text safe, and cuts it to `width` bytes. */
struct summary_line summary_fit(const char *text, size_t width);

void section_add(struct section *section, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* Decides how many lines each of them shows. */
void section_share_lines(struct section *sections, size_t count, size_t room);
void section_write(buffer *to, const struct section *section);

/* In events.c. */
void summary_list_events(struct section *section, const struct model *model);
void summary_list_notes(struct section *section, const struct model *model);
void summary_list_losses(struct section *section, const struct model *model);
