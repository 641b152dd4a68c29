#include "model/profile.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/apply.h"

#define OVERFLOW_FUNCTION UINT32_MAX
#define AWAITED_FUNCTION (UINT32_MAX - 1) /* `path` is then the number of its frame */

/* The key of a sum. All the lines of a function share one. */
struct profile_sum {
	uint32_t scope, function, path, kernel;
	char comm[16];
};

int apply_sampling(struct model *model, const struct record *head)
{
	const struct record_sampling *record = (const void *)head;
	struct profile *profile = &model->profile;

	profile->sampled = record->event[0];
	profile->chains = head->flags & SAMPLING_CHAINS;
	profile->frequency = record->frequency;
	profile->period = record->period;
	TEXT_COPY(profile->event, record->event);
	TEXT_COPY(profile->note, record->note);
	return 0;
}

const struct profile_scope *profile_scope(const struct profile *profile, uint32_t scope)
{
	return scope ? &profile->scopes.at[scope - 1] : NULL;
}

int apply_scope(struct model *model, const struct record *head)
{
	const struct record_scope *record = (const void *)head;
	struct profile *profile = &model->profile;
	enum window_kind kind;
	uint32_t depth;

	if (profile->scopes.len >= SCOPES_MAX || record->parent > profile->scopes.len ||
	    !names_find_window_kind(&model->names, record->kind, &kind))
		return -EBADMSG;
	depth = record->parent ? profile_scope(profile, record->parent)->depth + 1 : 1;
	if (depth > SCOPE_DEPTH_MAX)
		return -EBADMSG;
	*VEC_PUSH(profile->scopes) = (struct profile_scope){
		.parent = record->parent,
		.depth = depth,
		.name = intern_add(&profile->names, record->name,
				   strnlen(record->name, sizeof(record->name) - 1)),
		.kind = kind,
	};
	return 0;
}

static bool is_sound(const struct model *model, const struct record_sample *record)
{
	const struct profile *profile = &model->profile;

	return profile->sampled && !record->event && record->stack &&
	       record->stack <= model->frames.stack_ends.len &&
	       record->scope <= profile->scopes.len &&
	       record->period <= UINT64_MAX - profile->total.period;
}

static void weight_add(struct sample_weight *sum, struct sample_weight more)
{
	sum->samples += more.samples;
	sum->period += more.period;
}

/* A sum that finds no room still belongs to its window, so that every share stays true. */
static struct sample_weight *weight_at(struct profile *profile, struct profile_sum sum)
{
	uint32_t number;

	if (intern_find(&profile->sums, &sum, sizeof(sum), &number))
		return &profile->weights.at[number];
	if (profile->weights.len >= PROFILE_SUMS_MAX)
		sum = (struct profile_sum){ .scope = sum.scope, .function = OVERFLOW_FUNCTION };
	number = intern_add(&profile->sums, &sum, sizeof(sum));
	return number < profile->weights.len ? &profile->weights.at[number]
					     : VEC_PUSH(profile->weights);
}

int apply_sample(struct model *model, const struct record *head)
{
	const struct record_sample *record = (const void *)head;
	const struct sample_weight weight = { 1, record->period };
	struct profile *profile = &model->profile;
	struct stored_frame frame;
	uint32_t own;
	struct profile_sum sum;

	if (!is_sound(model, record))
		return -EBADMSG;
	own = frames_own(&model->frames, frames_stack(&model->frames, record->stack));
	frame = model->frames.frames.at[own - 1];
	sum = (struct profile_sum){ record->scope, frame.function, frame.path, frame.kernel, "" };
	if (frame.awaited) {
		sum.function = AWAITED_FUNCTION;
		sum.path = own;
	}
	TEXT_COPY(sum.comm, record->comm);
	weight_add(weight_at(profile, sum), weight);
	weight_add(&profile->total, weight);
	profile->last_ns = MAX(profile->last_ns, head->time_ns);
	return 0;
}

static struct frame_text fill_blanks(struct frame_text frame)
{
	if (!*frame.function)
		frame.function = PROFILE_UNKNOWN;
	if (!*frame.path)
		frame.object = frame.path = frame.kernel ? "[kernel]" : PROFILE_UNKNOWN;
	return frame;
}

struct frame_text profile_frame(const struct frame_table *frames, uint32_t frame)
{
	return fill_blanks(frames_text(frames, frame));
}

static struct frame_text function_of(const struct frame_table *frames, struct profile_sum sum)
{
	struct frame_text text = { PROFILE_OVERFLOW, "-", "-", "", false, false };

	if (sum.function == OVERFLOW_FUNCTION)
		return text;
	text = frames_stored_text(frames, (struct stored_frame){ .function = sum.function,
								 .path = sum.path,
								 .kernel = sum.kernel });
	text.source = "";
	return fill_blanks(text);
}

bool profile_is_inside(const struct profile *profile, uint32_t scope, const char *window)
{
	for (const struct profile_scope *at; (at = profile_scope(profile, scope));
	     scope = at->parent)
		if (text_matches_safe(intern_key(&profile->names, at->name), window))
			return true;
	return false;
}

static int compare_rows(const void *left, const void *right)
{
	const struct hot_function *a = left, *b = right;
	int order;

	if (a->weight.period != b->weight.period)
		return a->weight.period > b->weight.period ? -1 : 1;
	if ((order = strcmp(a->frame.function, b->frame.function)) ||
	    (order = strcmp(a->frame.path, b->frame.path)) || (order = strcmp(a->comm, b->comm)))
		return order;
	return a->frame.kernel - b->frame.kernel;
}

struct ranking profile_rank(const struct model *model, const char *window, bool by_command)
{
	const struct profile *profile = &model->profile;
	struct ranking ranking = { 0 };
	struct intern rows = { 0 }, names = focus_thread_names(model);

	for (uint32_t number = 0; number < profile->weights.len; number++) {
		struct profile_sum sum;
		uint32_t row;

		memcpy(&sum, intern_key(&profile->sums, number), sizeof(sum));
		if ((window && !profile_is_inside(profile, sum.scope, window)) ||
		    !focus_admits_name(model, &names, sum.comm))
			continue;
		if (sum.function == AWAITED_FUNCTION) {
			sum.function = model->frames.frames.at[sum.path - 1].function;
			sum.path = model->frames.frames.at[sum.path - 1].path;
		}
		sum.scope = 0;
		if (!by_command)
			memset(sum.comm, 0, sizeof(sum.comm));
		row = intern_add(&rows, &sum, sizeof(sum));
		if (row >= ranking.rows.len) {
			struct hot_function *added = VEC_PUSH(ranking.rows);

			TEXT_COPY(added->comm, sum.comm);
			added->frame = function_of(&model->frames, sum);
		}
		weight_add(&ranking.rows.at[row].weight, profile->weights.at[number]);
		weight_add(&ranking.total, profile->weights.at[number]);
	}
	intern_free(&rows);
	intern_free(&names);
	VEC_SORT(ranking.rows, compare_rows);
	return ranking;
}

void profile_unshare(struct profile *profile)
{
	intern_unshare(&profile->names);
	intern_unshare(&profile->sums);
	VEC_UNSHARE(profile->scopes);
	VEC_UNSHARE(profile->weights);
}

void profile_free(struct profile *profile)
{
	intern_free(&profile->names);
	intern_free(&profile->sums);
	VEC_FREE(profile->scopes);
	VEC_FREE(profile->weights);
}
