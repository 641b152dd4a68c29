/* The verdict on each quantity that two sides measured. */
#pragma once

#include "base/file.h"
#include "compare/observations.h"
#include "compare/rank_test.h"

#define CHANGES_RISK 0.02      /* of any false alarm in a whole comparison */
#define CHANGES_TOLERANCE 0.02 /* a row is the same if its whole interval is this close */

/* In the order in which they are listed, with up and down together. */
enum verdict {
	VERDICT_UP,
	VERDICT_DOWN,
	VERDICT_UNCLEAR,
	VERDICT_SAME,
};

struct change_side {
	bool known;  /* in every run */
	bool absent; /* from every run; it may still be known, as 0 */
	bool estimate;
	long double median;
	double slack;
};

/* Texts are borrowed from the observations. */
struct change {
	const struct quantity_info *of;
	uint32_t quantity;
	struct change_side sides[RUN_SIDES];
	enum verdict verdict;
	char *obstacle;        /* why the sides cannot be set against each other, or NULL */
	bool window_one_sided; /* only one side has its window at all */
	bool tested, has_interval;
	double p;
	struct rank_interval interval; /* of new minus old */
	double size;                   /* the change, as a share of the largest of its measure */
	/* The function whose part moved furthest the same way, or NULL. The source may be empty. */
	const char *site, *source;
	long double site_change;
};

struct changes {
	const char *labels[RUN_SIDES]; /* such as "A" and "B" */
	const char *titles[RUN_SIDES]; /* the commands or the files */
	bool repeated;                 /* the runs were made to be tested for noise */
	bool narrowed;                 /* as in the observations */
	uint32_t runs;                 /* of each side */
	VEC(struct change) rows;       /* largest first */
	name_list warnings;            /* sentences */
};

/* Set the first three members, and perhaps warnings. Each side must have a run. */
void changes_judge(struct changes *changes, const struct observations *table);
void changes_free(struct changes *changes);

const char *changes_verdict_name(enum verdict verdict);
bool changes_has_moved(const struct change *change);
/* The side that alone has the row, or RUN_SIDES. */
enum run_side changes_only_side(const struct change *change);
