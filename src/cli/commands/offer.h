/*
 * The answer to a shell that completes a word. Its first line is a kind and a number:
 *
 *	words N                        the lines that follow, each WORD, a tab and its meaning
 *	files N, users N, pids N       the shell knows those itself
 *	command N                      word N, counted from 0, starts another program's command line
 *
 * Except for `command`, the first N bytes of the word stay, and the rest is completed. A WORD that
 * ends in a colon or a dot is unfinished, and gets no space after it.
 */
#pragma once

#include <stddef.h>

/* All print to stdout. A word is offered only if it begins with what was typed. */
void offer_begin(const char *kind, size_t number);
void offer_word(const char *typed, const char *word, const char *meaning);
void offer_commands(const char *typed);

/*
 * A whole answer, for the value that begins at word[start]. `option` is empty for an operand, and
 * `argument` is its placeholder, or a choice such as a|b.
 */
void offer_values(const char *option, const char *argument, const char *word, size_t start);
