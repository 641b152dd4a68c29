/*
 * Where the samples fell: a sum for each event, window, command and function, and for each chain of
 * callers. Its size follows the number of those, not of samples. ranking.h reads it. A zeroed
 * profile is empty.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/intern.h"
#include "base/number.h"
#include "model/stack/frames.h"
#include "stream/record.h"

enum {
	PROFILE_SUMS_MAX = 1 << 20,         /* samples anywhere else count as PROFILE_OVERFLOW */
	PROFILE_CHAIN_BYTES_MAX = 16 << 20, /* past it, a new chain loses its callers */
};

#define PROFILE_OTHER_FUNCTIONS UINT32_MAX  /* the number of PROFILE_OVERFLOW */
#define PROFILE_INLINED (UINT32_C(1) << 31) /* marks a function in a chain */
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

struct sampled_event {
	char name[EVENT_NAME_SIZE];
	uint64_t frequency, period; /* one is 0 */
	bool chains;
	struct sample_weight total;
};

/* The key of a sum. That of a chain goes on with its functions, innermost first. */
struct profile_sum {
	uint32_t scope;
	uint32_t function; /* for profile_function() */
	uint16_t event;
	uint8_t end;             /* enum chain_end, or CHAIN_ENDS for one that is unknown */
	uint8_t without_callers; /* there was no room for its chain */
	char comm[16];
};

struct profile {
	/* Set it before the first sample. Chains cost time and memory, and few readers want them.
	 */
	bool keeps_chains;
	VEC(struct sampled_event) events;
	char note[EVENT_NOTE_SIZE]; /* what the samples leave out, or why there are none */
	uint64_t samples;           /* of all events */
	uint64_t last_ns;           /* the time of the latest */

	struct intern names;              /* of scopes */
	VEC(struct profile_scope) scopes; /* use profile_scope() */
	struct intern functions;
	struct intern sums, chains;
	VEC(struct sample_weight) weights, chain_weights; /* by the number of the key */
};

struct model;

/* A frame as profiles show it, with a word for a function or a file that is unknown. */
struct frame_text profile_frame(const struct frame_table *frames, uint32_t frame);

/* For a sample that model_apply() took: its tracepoint's fields, or NULL. Untrusted. */
const char *profile_sample_fields(const struct record_sample *sample);

/* For the scope of a sample that model_apply() took. Scope 0 gives NULL. */
const struct profile_scope *profile_scope(const struct profile *profile, uint32_t scope);

/* Whether that scope, or one around it, has that name. */
bool profile_is_inside(const struct profile *profile, uint32_t scope, const char *window);

/* Likewise for a function of a sum or a chain. All of its lines and addresses are one. */
struct frame_text profile_function(const struct model *model, uint32_t function);

struct rate_text {
	char text[64];
};

/* "at 4000 Hz" or "one in 100", with digits as `number` writes them. */
struct rate_text sampled_event_rate(const struct sampled_event *event,
				    struct number (*number)(uint64_t));

/* Whether there are samples, and their note starts with that text. */
bool profile_has_note(const struct profile *profile, const char *text);

void sample_weight_add(struct sample_weight *sum, struct sample_weight more);

/* Gives a profile that was copied by assignment its own memory. */
void profile_unshare(struct profile *profile);
void profile_free(struct profile *profile);
