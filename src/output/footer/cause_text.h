/* The part of the footer that says why each event happened. */
#pragma once

#include "output/text_table.h"

/* `start` is where the footer began. Writes nothing unless causes were asked for. */
void cause_text_write(struct text_table *table, size_t start);
