/*
 * Which step of a program takes the page faults?
 *
 *	evtop stat --in region -e page-faults,task-clock -- ./regions
 */
#include <stdio.h>
#include <stdlib.h>

#include <evtop.h>

enum {
	ROUNDS = 5,
	FEWEST = 50000,
};

static int compare(const void *a, const void *b)
{
	const unsigned x = *(const unsigned *)a, y = *(const unsigned *)b;

	return (x > y) - (x < y);
}

static void print_median(size_t count)
{
	unsigned *numbers;

	/* Only a promise of memory: the pages arrive when they are first written. */
	evtop_begin("allocate");
	numbers = malloc(count * sizeof(*numbers));
	evtop_end();
	if (!numbers)
		exit(EXIT_FAILURE);

	evtop_begin("fill");
	for (size_t i = 0; i < count; i++)
		numbers[i] = (unsigned)i * 2654435761U;
	evtop_end();

	evtop_begin("sort");
	qsort(numbers, count, sizeof(*numbers), compare);
	evtop_end();

	printf("the median of %zu numbers is %u\n", count, numbers[count / 2]);
	free(numbers);
}

int main(void)
{
	for (size_t round = 1; round <= ROUNDS; round++) {
		evtop_begin("round");
		print_median(round * FEWEST);
		evtop_end();
	}
	return 0;
}
