/*
 * All drawing goes through a pen, which writes along one stretch of one line. It makes every
 * text safe, and never draws outside its stretch, so views need not check the screen's size.
 */
#pragma once

#include <stdbool.h>

#include "ui/widgets/theme.h"

struct area {
	const struct theme *theme;
	int y, x, height, width;
};

struct pen {
	const struct theme *theme;
	int y, x;       /* x may be left of `start`, to scroll sideways */
	int start, end; /* equal when there is nowhere to draw */
	bool selected;
};

/* These cut a part off the area, as much as there is, and return it. */
struct area area_take_top(struct area *area, int height);
struct area area_take_bottom(struct area *area, int height);
struct area area_take_left(struct area *area, int width);
struct pen area_take_line(struct area *area);

struct pen area_line(struct area area, int line);
struct area area_inset(struct area area);

/* Takes a line for a rule that carries a title, and a remark if there is room. */
void area_rule(struct area *area, const char *title, const char *remark);
/* The same, but the title is cut to leave the remark its room. */
void area_rule_remarked(struct area *area, const char *title, const char *remark);

/* Draws a frame, and returns what is inside it and its top line, which area_rule() is to fill. */
struct area area_frame(struct area area);

/* Fills line after line, for text such as a path, which has no words to wrap. */
void area_text(struct area area, enum ink ink, const char *text);

/* Takes as many lines as the text needs when wrapped, which area_prose_height() foretells. */
void area_prose(struct area *area, enum ink ink, const char *text);
int area_prose_height(struct area area, const char *text);

/* The number of cells that pen_text() needs. */
int text_cells(const struct theme *theme, const char *text);
int pen_room(const struct pen *pen);

/* Ends with an ellipsis if the text does not fit, and never cuts inside a number. */
void pen_text(struct pen *pen, enum ink ink, const char *text);
/* Starts with an ellipsis instead, for text whose end matters most. */
void pen_text_end(struct pen *pen, enum ink ink, const char *text);
void pen_format(struct pen *pen, enum ink ink, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* These draw all of the text or nothing. pen_right() draws at the end, and moves the end in. */
bool pen_whole(struct pen *pen, enum ink ink, const char *text);
bool pen_right(struct pen *pen, enum ink ink, const char *text);

/* Repeats a glyph to the end, without moving the pen. */
void pen_fill(struct pen pen, enum ink ink, const char *glyph);

/* Cuts the next `width` cells off the pen, and returns a pen for them. */
struct pen pen_take(struct pen *pen, int width);
