/* The table of where the kernel counts each software event. Its prose marks `code`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "explain/compose.h"

enum architecture {
	ARCH_OTHER, /* in the table: any that has no row of its own */
	ARCH_X86,
	ARCH_ARM64,
};

enum mechanism {
	BY_HOOK,
	BY_CLOCK,
	BY_NOTHING, /* it only carries records */
};

enum {
	ORIGIN_LOCATIONS = 3,
	ORIGIN_TRACEPOINTS = 2,
	ORIGIN_REMARKS = 6,
};

struct origin_location {
	enum architecture architecture;
	const char *function, *file;                 /* NULL if there is no one place */
	const struct step *path;                     /* NULL if it never fires there */
	const char *tracepoints[ORIGIN_TRACEPOINTS]; /* those that fire beside it */
};

struct origin {
	const char *event;
	enum mechanism mechanism;
	bool paired;         /* its tracepoints are worth counting beside it by default */
	const char *summary; /* one line */
	const char *detail;
	struct origin_location locations[ORIGIN_LOCATIONS]; /* ARCH_OTHER comes last */
	const char *relation;                               /* to its nearest tracepoint */
	const char *differences[ORIGIN_REMARKS];
	const char *unprivileged; /* what is left of it when the kernel's share is not permitted */
};

/* The one that evtop was built for. */
enum architecture origin_architecture(void);

/* NULL past the last, or if there is none. */
const struct origin *origin_at(size_t index);
const struct origin *origin_find(const char *canonical);

const struct origin_location *origin_location(const struct origin *origin,
					      enum architecture architecture);
