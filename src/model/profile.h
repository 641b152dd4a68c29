/*
 * Where the samples fell: a sum for each window, command and function. Its size follows the number
 * of those, not of samples. A zeroed profile is empty.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/intern.h"
#include "model/frames.h"
#include "stream/record.h"

enum {
	PROFILE_SUMS_MAX = 1 << 20, /* samples anywhere else count as PROFILE_OVERFLOW */
};

#define PROFILE_UNKNOWN "[unknown]"
#define PROFILE_OVERFLOW "(other symbols)"

struct profile_scope {
	uint32_t parent, depth;
	uint32_t name; /* in `names` */
	enum window_kind kind;
};

struct sample_weight {
	uint64_t samples;
	uint64_t period; /* how much of the event they stand for */
};

struct profile {
	bool sampled; /* otherwise `note` says why not, if sampling was asked for */
	bool chains;
	uint64_t frequency, period;
	char event[EVENT_NAME_SIZE], note[EVENT_NOTE_SIZE];
	struct sample_weight total;
	uint64_t last_ns; /* the time of the latest sample */

	struct intern names;              /* of scopes */
	VEC(struct profile_scope) scopes; /* use profile_scope() */
	struct intern sums;
	VEC(struct sample_weight) weights; /* by the number of its key in `sums` */
};

struct model;

/* A frame as profiles show it, with a word for a function or a file that is unknown. */
struct frame_text profile_frame(const struct frame_table *frames, uint32_t frame);

/* For the scope of a sample that model_apply() took. Scope 0 gives NULL. */
const struct profile_scope *profile_scope(const struct profile *profile, uint32_t scope);

/* Whether that scope, or one around it, has that name. */
bool profile_is_inside(const struct profile *profile, uint32_t scope, const char *window);

struct hot_function {
	char comm[16]; /* untrusted; empty unless ranked by command */
	struct frame_text frame;
	struct sample_weight weight;
};

struct ranking {
	VEC(struct hot_function) rows; /* hottest first; free with VEC_FREE() */
	struct sample_weight total;
};

/* Within the windows of that name, nested ones included, or everywhere if it is NULL. */
struct ranking profile_rank(const struct model *model, const char *window, bool by_command);

/* Gives a profile that was copied by assignment its own memory. */
void profile_unshare(struct profile *profile);
void profile_free(struct profile *profile);
