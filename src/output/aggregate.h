/* A model's values, summed by place: the whole target, or each CPU, thread, core and so on. */
#pragma once

#include "model/model.h"
#include "output/stat.h"

enum {
	PLACE_KEYS = 3
};

/* How one enum stat_rows tells places apart, names them and orders their rows. */
struct grouping {
	struct place_key {
		const char *prefix; /* NULL after the last key */
		size_t offset;      /* of its number in struct slot */
	} keys[PLACE_KEYS]; /* none if it is `named`: those places come from the task query */
	const char *json_key;
	const char *heading; /* its part of the heading above intervals */
	size_t number_width; /* in text, of the last key */
	bool named;          /* the label starts with the thread's name; totals are ranked */
	bool by_process;
	bool pools_cpus;   /* rows go place by place, and say how many CPUs they hold */
	bool bare_in_json; /* JSON has the number without its prefix */
};

/* Its label is name, prefix and number in a row: "worker" "-" "4121", or "" "S0-D0-C" "3". */
struct place {
	char name[TASK_COMM_SIZE]; /* untrusted */
	char prefix[40];
	char number[16];
};

struct basis {
	uint64_t before; /* the raw count at the start of the span */
	uint32_t cells;  /* 0 if the event has no counter in this place */
};

/* Zero it and set `grouping`. Unless it is by task, it allocates only when the model has grown. */
struct aggregate {
	const struct grouping *grouping;
	VEC(struct place) places;
	VEC(size_t) place_of; /* by slot */
	size_t first_place;   /* the first that has the grouping's keys */
	size_t events;
	VEC(struct value) values; /* by place, then event id */
	VEC(struct basis) bases;  /* likewise */
};

const struct grouping *grouping_of(enum stat_rows rows);

/* With the engine, the named places are the tasks that counted something in that span. */
void aggregate_fill(struct aggregate *aggregate, const struct model *model, enum span span);

/* Also readies it for another run's model. */
void aggregate_free(struct aggregate *aggregate);
