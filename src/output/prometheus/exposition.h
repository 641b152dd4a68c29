/*
 * The series of a run, kept from one update to the next, and their text in Prometheus's format.
 * An update begins, adds every total since the start of the run, and is written. Amounts that get
 * the same labels are summed, so no series comes twice, and no counter is ever written lower than
 * it was before.
 */
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "base/intern.h"
#include "output/prometheus/metrics.h"

/* What an amount is multiplied by to give the sample, besides any other positive number. */
#define SCALE_WHOLE 1.0
#define SCALE_NANOSECONDS 1e-9
#define SCALE_SIGNED (-1.0) /* whole, in two's complement; only for a gauge */

struct exposition_amount {
	uint64_t number;
	double scale;
};

struct series_state {
	struct exposition_amount sum; /* of this update */
	uint64_t highest;             /* of the earlier ones */
	bool is_fresh;                /* this update has added to it */
};

/* A zeroed one is empty. */
struct exposition {
	struct series_family {
		struct intern keys; /* what follows the metric's name in a line */
		VEC(struct series_state) states;
	} families[METRIC_IDS];
	/* Those that the next amounts get. Set `len` back to drop the ones that were added last. */
	buffer labels;
};

static inline struct exposition_amount exposition_whole(uint64_t number)
{
	return (struct exposition_amount){ number, SCALE_WHOLE };
}

static inline struct exposition_amount exposition_seconds(uint64_t ns)
{
	return (struct exposition_amount){ ns, SCALE_NANOSECONDS };
}

void exposition_begin_update(struct exposition *set);

/* `value` is untrusted. Returns the length that the labels had before. */
size_t exposition_push_label(struct exposition *set, const char *name, const char *value);

void exposition_add(struct exposition *set, enum metric_id id, struct exposition_amount amount);
/* The same with one more label, for this amount alone. */
void exposition_add_with(struct exposition *set, enum metric_id id, const char *name,
			 const char *value, struct exposition_amount amount);
/* For a histogram, whose suffixes are "_bucket", "_sum" and "_count". */
void exposition_add_part(struct exposition *set, enum metric_id id, const char *suffix,
			 struct exposition_amount amount);

/*
 * Whether the present labels are among the first `limit` different ones that `admitted` has been
 * asked about.
 */
bool exposition_admit(const struct exposition *set, struct intern *admitted, size_t limit);

void exposition_write(buffer *to, struct exposition *set);
void exposition_free(struct exposition *set);
