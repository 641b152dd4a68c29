/* Asks a student what a figure of an experiment will be. */
#pragma once

#include <stdio.h>

#include "explain/evidence.h"

/*
 * Takes one line, and a blank one or the end of the input is no guess. After nonsense, a terminal
 * is asked again. A file is not, since its later lines are meant for the later figures.
 */
struct guess guess_ask(const struct claim *claim, FILE *in, FILE *out);
