/*
 * Where the samples fell: a sum for each window, command and function. Its size follows the number
 * of those, not of samples. A zeroed profile is empty.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/intern.h"
#include "stream/record.h"

enum {
	PROFILE_SUMS_MAX = 1 << 20, /* samples anywhere else count as PROFILE_OVERFLOW */
	SYMBOL_TEXT_MAX = 1023,     /* bytes that are kept of a function's name, and of a path */
};

#define PROFILE_UNKNOWN "[unknown]"
#define PROFILE_OVERFLOW "(other symbols)"

struct profile_symbol {
	uint32_t function, object; /* in `names` */
	bool kernel;
};

struct profile_scope {
	uint32_t parent, depth;
	uint32_t name; /* in `names` */
	enum window_kind kind;
};

struct heat {
	uint64_t samples;
	uint64_t period; /* how much of the event they stand for */
};

struct profile {
	bool sampled; /* otherwise `note` says why not, if sampling was asked for */
	bool chains;
	uint64_t frequency, period;
	char event[EVENT_NAME_SIZE], note[EVENT_NOTE_SIZE];
	struct heat total;
	uint64_t last_ns; /* the time of the latest sample */

	struct intern names;
	VEC(struct profile_symbol) symbols;
	VEC(struct profile_scope) scopes; /* use profile_scope() */
	struct intern sums;
	VEC(struct heat) heat; /* by spot */
};

/* Untrusted, never empty, and valid until the profile changes. */
struct sampled_frame {
	const char *function;
	const char *object, *path; /* the file's name, without and with its folder */
	bool kernel;
};

/* For the symbols and the scope of a sample that model_apply() took. Scope 0 gives NULL. */
struct sampled_frame profile_frame(const struct profile *profile, uint32_t symbol);
const struct profile_scope *profile_scope(const struct profile *profile, uint32_t scope);

/* Whether that scope, or one around it, has that name. */
bool profile_is_inside(const struct profile *profile, uint32_t scope, const char *window);

struct hot_function {
	char comm[16]; /* untrusted; empty unless ranked by command */
	struct sampled_frame frame;
	struct heat heat;
};

struct ranking {
	VEC(struct hot_function) rows; /* hottest first; free with VEC_FREE() */
	struct heat total;
};

/* Within the windows of that name, nested ones included, or everywhere if it is NULL. */
struct ranking profile_rank(const struct profile *profile, const char *window, bool by_command);

/* Gives a profile that was copied by assignment its own memory. */
void profile_unshare(struct profile *profile);
void profile_free(struct profile *profile);
