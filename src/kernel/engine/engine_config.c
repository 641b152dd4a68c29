#include "kernel/engine/engine_config.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel/host/cgroup.h"

_Static_assert(1 + WINDOW_PLAN_PROBES_MAX + ENGINE_REGION_DEPTH <= ENGINE_PLACES,
	       "a tag holds them all");
_Static_assert((int)ENGINE_PLACES == ENGINE_DEPTH_MAX &&
		       (int)ENGINE_EVENT_LANES == ENGINE_EVENTS_MAX,
	       "engine.h states the programs' limits");

enum {
	SPARE_SLOW_PLACES = 8
};

_Static_assert(SLOWEST_MAX + SPARE_SLOW_PLACES <= ENGINE_SLOW_PLACES &&
		       (int)ABSENCE_PLACES == ENGINE_PLACES,
	       "they all fit");
_Static_assert((int)TIME_RUNNABLE == PART_RUNNABLE && (int)TIME_BLOCKED == PART_BLOCKED &&
		       (int)TIME_LANES == TIME_PARTS && (int)BY_IDLE_CPU == CULPRIT_IDLE_CPU,
	       "the programs number these as records do");

static const uint16_t plain_syscalls[] = {
	SYS_futex,      SYS_nanosleep,   SYS_clock_nanosleep, SYS_ppoll,
	SYS_pselect6,   SYS_epoll_pwait, SYS_wait4,
#ifdef SYS_epoll_wait
	SYS_epoll_wait, SYS_poll,        SYS_select,
#endif
};

int engine_set_match(struct engine_config *config, const struct task_match *match,
		     struct error *error)
{
	const size_t length = strnlen(match->command, sizeof(match->command) - 1);
	uint64_t cgroup = 0;
	const int code = match->cgroup[0] ? cgroup_find_id(match->cgroup, &cgroup, error) : 0;

	memcpy(config->match_command, match->command, length);
	memset(config->match_masks, 0xff, length ? length + 1 : 0);
	config->match_cgroup = cgroup;
	return code;
}

/* The length of the part of a glob that matches one character. */
static size_t token_length(const char *glob)
{
	const char *end = *glob == '[' && glob[1] ? strchr(glob + 2, ']') : NULL;

	return end ? (size_t)(end - glob) + 1 : *glob == '\\' && glob[1] ? 2 : 1;
}

/* Bit N of the automaton's state says that the name so far matches a glob up to position N. */
static int compile_globs(struct engine_config *config, const name_list *globs, struct error *error)
{
	uint64_t position = 1;

	VEC_EACH(glob, *globs) {
		config->glob_start |= position;
		for (const char *at = *glob; *at && position; at += token_length(at)) {
			char token[ENGINE_NAME_SIZE];

			if (*at == '*') {
				config->glob_stars |= position;
				continue;
			}
			text_format(token, sizeof(token), "%.*s", (int)token_length(at), at);
			for (int byte = 1; byte < 256; byte++)
				if (*at == '?' || (!token[1] && (unsigned char)*at == byte) ||
				    (token[1] && !fnmatch(token, (char[]){ (char)byte, 0 }, 0)))
					config->glob_steps[byte] |= position;
			position <<= 1;
		}
		if (!position) {
			error_describe(error, "the names after region: are too long together");
			error_advise(
				error,
				"They may have about 60 characters in all. Shorten them with *.");
			return -E2BIG;
		}
		config->glob_accept |= position;
		position <<= 1;
	}
	return 0;
}

/*
 * A glob without wildcards selects one name. But threads that bring a new name at the same moment
 * each take a row, of which only one is used.
 */
static uint32_t count_region_names(const name_list *globs, uint32_t cpus)
{
	VEC_EACH(glob, *globs)
		if (strpbrk(*glob, "*?["))
			return ENGINE_REGIONS;
	return (uint32_t)MIN(globs->len * (cpus + 8), ENGINE_REGIONS);
}

int engine_lay_out(struct engine_config *config, const struct window_plan *plan, uint32_t slowest,
		   size_t *rows, struct error *error)
{
	uint32_t row = 0;

	config->prctl_number = SYS_prctl;
	config->yield_number = SYS_sched_yield;
	config->page_shift = (uint32_t)__builtin_ctz((unsigned)getpagesize());
	TEXT_COPY(config->name_format, "%ps");
	for (size_t i = 0; i < ARRAY_LEN(plain_syscalls); i++)
		config->plain_syscalls[plain_syscalls[i]] = 1;
	config->has_syscalls = plan->syscalls.len != 0;
	config->has_regions = plan->regions.len != 0;
	config->narrowed = window_plan_has_windows(plan);
	config->slow_places =
		config->narrowed && slowest ? slowest + MIN(config->cpus, SPARE_SLOW_PLACES) : 0;
	config->probe_place = config->has_syscalls;
	config->region_place = config->probe_place + (uint32_t)plan->probes.len;
	config->places = config->region_place + (config->has_regions ? ENGINE_REGION_DEPTH : 0);
	VEC_EACH(syscall, plan->syscalls) {
		if (syscall->number >= ENGINE_SYSCALLS)
			return error_set(error, ERANGE,
					 "the number of %s is beyond the engine's table",
					 syscall->name);
		config->syscall_rows[syscall->number] = (uint16_t)++row;
	}
	if (plan->all_syscalls)
		config->foreign_row = ++row;
	config->probe_row = row;
	config->region_row = row + (uint32_t)plan->probes.len;
	config->region_names = count_region_names(&plan->regions, config->cpus);
	*rows = config->region_row + config->region_names + config->has_regions + CALIBRATIONS;
	return compile_globs(config, &plan->regions, error);
}
