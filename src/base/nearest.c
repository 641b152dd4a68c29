#include "base/nearest.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"

enum {
	LONGEST_WORD = 128
};

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edit distance in which swapping two neighbours is one edit. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t rows[3][LONGEST_WORD + 1] = { { 0 } };

	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		size_t *row = rows[i % 3];
		const size_t *above = rows[(i + 2) % 3];
		const size_t *two_above = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			row[j] = MIN(above[j], row[j - 1]) + 1;
			row[j] = MIN(row[j], above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = MIN(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

void nearest_offer_as(struct nearest *nearest, const char *spelling, const char *candidate)
{
	const size_t length = MIN(strlen(nearest->word), LONGEST_WORD);
	const size_t other = MIN(strlen(spelling), LONGEST_WORD), farthest = (length + 2) / 3;

	if (MAX(length, other) - MIN(length, other) > farthest)
		return;
	const size_t distance = edit_distance(nearest->word, length, spelling, other);

	if (distance > farthest || (nearest->best[0] && distance >= nearest->distance))
		return;
	nearest->distance = distance;
	TEXT_COPY(nearest->best, candidate);
}

void nearest_offer(struct nearest *nearest, const char *candidate)
{
	nearest_offer_as(nearest, candidate, candidate);
}

void nearest_advise(const struct nearest *nearest, struct error *error, const char *advice)
{
	if (nearest->best[0])
		error_advise(error, "Did you mean '%s'?%s%s", nearest->best, *advice ? " " : "",
			     advice);
	else
		error_advise(error, "%s", advice);
}
