/* Prints a page of explanation as plain text, or in bold and colour on a terminal. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "explain/explain.h"

/* In columns, or 0 if the stream is no terminal or has no size. */
size_t page_terminal_width(FILE *stream);

/* An empty page with the width and the glyphs that suit the stream and the user's locale. */
struct page page_for(FILE *stream);

int page_print(const struct page *page, FILE *stream, struct error *error);
