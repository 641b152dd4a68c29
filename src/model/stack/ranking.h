/* Questions to a profile: which functions are hot, and who calls them. */
#pragma once

#include "model/stack/profile.h"

/* What tells the rows of a ranking apart. */
enum rank_key {
	RANK_COMMAND = 1,
	RANK_OBJECT = 2,
	RANK_FUNCTION = 4,
	RANK_ALL = RANK_COMMAND | RANK_OBJECT | RANK_FUNCTION,
};

struct profile_query {
	size_t event;       /* among those that are sampled */
	const char *window; /* only inside windows of that name, at any depth; or NULL */
	unsigned keys;      /* enum rank_key bits */
	bool with_callees;  /* a function also counts in samples where it is only a caller */
};

/* What is no key of the query is empty. */
struct hot_function {
	char comm[16]; /* untrusted */
	struct frame_text frame;
	struct sample_weight weight;       /* of the samples in which it was running */
	struct sample_weight with_callees; /* the same, unless the query asks for them */
};

struct ranking {
	VEC(struct hot_function) rows; /* hottest first; free with VEC_FREE() */
	struct sample_weight total;
	uint64_t ends[CHAIN_ENDS + 1]; /* samples, by enum chain_end; unknown ones come last */
	uint64_t without_callers;      /* samples whose chains the profile had no room for */
	uint64_t unnamed_generated;    /* samples in a JIT's code that has no name */
	bool has_java, has_node;       /* some samples are of that runtime */
};

struct ranking profile_rank(const struct model *model, struct profile_query query);

struct chain_text {
	char text[1024];
};

/* Sentences on how many of its chains are cut, and why. Empty if that is not known. */
struct chain_text ranking_describe_chains(const struct ranking *ranking);
/* How many samples lack some of their callers. */
uint64_t ranking_cut_chains(const struct ranking *ranking);
/* Whether those are enough to warn of. */
bool ranking_has_many_cut(const struct ranking *ranking);
/* Sentences on how to get names for generated code. Empty unless many samples lack one. */
struct chain_text ranking_describe_generated(const struct ranking *ranking);

enum {
	CALLER_LEVELS_MAX = 31 /* deeper branches are not indented further */
};

/* A line of a tree of callers. Each is called by the lines below it in its branch. */
struct caller {
	struct frame_text frame; /* the function is empty in a line that stands for none */
	size_t others;           /* how many small callers such a line sums up; 0 for cut chains */
	struct sample_weight weight;
	/*
	 * A letter for each level: 'T' starts a branch and 'L' the last one, '|' passes a branch
	 * that has later ones, and ' ' one that has none.
	 */
	char guide[CALLER_LEVELS_MAX + 1];
};

typedef VEC(struct caller) caller_list;

/*
 * The row, which must have an object and a function, and then its callers. A branch with less than
 * `least_period` is summed up with the like. Of a function that calls itself directly, the tree
 * shows only the outermost call.
 */
caller_list profile_callers(const struct model *model, struct profile_query query,
			    const struct hot_function *row, uint64_t least_period);

struct caller_label {
	char text[FRAME_TEXT_MAX + sizeof(" (inlined)")];
};

/* Its function, shortened unless `room` is SIZE_MAX, or what else it stands for. Untrusted. */
struct caller_label caller_label(const struct caller *caller, size_t room);
