/* All keys and marks of the live view, as a page that needs no terminal. */
#pragma once

#include "ui/ui.h"

void help_write(struct page *page);

/* A page in ASCII leaves out the terms that are glyphs. */
bool help_can_show(const struct page *page, const struct term *term);

/* It belongs to the header, and so to every view. */
extern const struct term help_gate_term;

/* For the words of ui->coverage, which it borrows. It has no meaning if there are none. */
struct term help_coverage_term(const char *words);
