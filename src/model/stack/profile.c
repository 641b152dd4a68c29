#include "model/stack/profile.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/apply.h"

#define AWAITED_FUNCTION UINT32_MAX /* `path` is then the number of its frame */

/* A key of profile.functions. The texts are numbered as in struct stored_frame. */
struct function_key {
	uint32_t function, path, kernel;
};

int apply_sampling(struct model *model, const struct record *head)
{
	const struct record_sampling *record = (const void *)head;
	struct profile *profile = &model->profile;
	struct sampled_event *event;

	if (record->note[0])
		TEXT_COPY(profile->note, record->note);
	if (!record->event[0])
		return 0;
	if (profile->events.len >= SAMPLINGS_MAX)
		return -EBADMSG;
	event = VEC_PUSH(profile->events);
	event->chains = head->flags & SAMPLING_CHAINS;
	event->frequency = record->frequency;
	event->period = record->period;
	TEXT_COPY(event->name, record->event);
	return 0;
}

struct rate_text sampled_event_rate(const struct sampled_event *event,
				    struct number (*number)(uint64_t))
{
	struct rate_text rate;

	if (event->frequency)
		TEXT_FORMAT(rate.text, "at %s Hz", number(event->frequency).text);
	else
		TEXT_FORMAT(rate.text, "one in %s", number(event->period).text);
	return rate;
}

bool profile_has_note(const struct profile *profile, const char *text)
{
	return profile->events.len && text_starts_with(profile->note, text);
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

const char *profile_sample_fields(const struct record_sample *sample)
{
	return sample->head.flags & SAMPLE_HAS_FIELDS ? (const char *)(sample + 1) : NULL;
}

static bool is_sound(const struct model *model, const struct record_sample *record)
{
	const struct profile *profile = &model->profile;
	const char *fields = profile_sample_fields(record);

	if (fields &&
	    !memchr(fields, '\0', MIN(record->head.size - sizeof(*record), SAMPLE_FIELDS_SIZE)))
		return false;
	return record->event < profile->events.len && record->stack &&
	       record->stack <= model->frames.stack_ends.len &&
	       record->scope <= profile->scopes.len &&
	       record->period <= UINT64_MAX - profile->events.at[record->event].total.period;
}

void sample_weight_add(struct sample_weight *sum, struct sample_weight more)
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
		sum = (struct profile_sum){ sum.scope, PROFILE_OTHER_FUNCTIONS, sum.event,
					    sum.end,   sum.without_callers,     "" };
	number = intern_add(&profile->sums, &sum, sizeof(sum));
	return number < profile->weights.len ? &profile->weights.at[number]
					     : VEC_PUSH(profile->weights);
}

static uint32_t number_function(struct model *model, uint32_t frame)
{
	const struct stored_frame *stored = &model->frames.frames.at[frame - 1];
	const struct function_key key =
		stored->awaited
			? (struct function_key){ AWAITED_FUNCTION, frame, 0 }
			: (struct function_key){ stored->function, stored->path, stored->kernel };

	return intern_add(&model->profile.functions, &key, sizeof(key));
}

/* Returns false if there is no room. A function that calls itself is kept once. */
static bool add_chain(struct model *model, struct profile_sum sum, struct frame_numbers frames,
		      struct sample_weight weight)
{
	struct profile *profile = &model->profile;
	struct {
		struct profile_sum sum;
		uint32_t functions[STACK_DEPTH_MAX];
	} key;
	size_t depth = 0, size;
	uint32_t number;

	key.sum = sum;
	for (size_t i = 0; i < frames.len; i++) {
		const uint32_t function = number_function(model, frames.at[i]);

		depth -= depth && (key.functions[depth - 1] & ~PROFILE_INLINED) == function;
		key.functions[depth++] =
			function |
			(model->frames.frames.at[frames.at[i] - 1].inlined ? PROFILE_INLINED : 0);
	}
	size = sizeof(sum) + depth * sizeof(*key.functions);
	if (profile->chains.bytes.len < PROFILE_CHAIN_BYTES_MAX)
		number = intern_add(&profile->chains, &key, size);
	else if (!intern_find(&profile->chains, &key, size, &number))
		return false;
	VEC_RESIZE(profile->chain_weights, profile->chains.ends.len);
	sample_weight_add(&profile->chain_weights.at[number], weight);
	return true;
}

int apply_sample(struct model *model, const struct record *head)
{
	const struct record_sample *record = (const void *)head;
	const struct sample_weight weight = { 1, record->period };
	struct profile *profile = &model->profile;

	if (!is_sound(model, record))
		return -EBADMSG;
	const struct frame_numbers frames = frames_stack(&model->frames, record->stack);
	struct sampled_event *event = &profile->events.at[record->event];
	struct profile_sum sum = {
		.scope = record->scope,
		.function = number_function(model, frames_own(&model->frames, frames)),
		.event = (uint16_t)record->event,
		.end = (uint8_t)MIN(head->flags & SAMPLE_CHAIN_END, CHAIN_ENDS),
	};

	TEXT_COPY(sum.comm, record->comm);
	if (profile->keeps_chains && event->chains)
		sum.without_callers = !add_chain(model, sum, frames, weight);
	sample_weight_add(weight_at(profile, sum), weight);
	sample_weight_add(&event->total, weight);
	profile->samples++;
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

struct frame_text profile_function(const struct model *model, uint32_t function)
{
	struct frame_text text = {
		.function = PROFILE_OVERFLOW, .object = "-", .path = "-", .source = ""
	};
	struct function_key key;

	if (function == PROFILE_OTHER_FUNCTIONS)
		return text;
	memcpy(&key, intern_key(&model->profile.functions, function), sizeof(key));
	if (key.function == AWAITED_FUNCTION)
		text = frames_text(&model->frames, key.path);
	else
		text = frames_stored_text(&model->frames,
					  (struct stored_frame){ .function = key.function,
								 .path = key.path,
								 .kernel = key.kernel });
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

void profile_unshare(struct profile *profile)
{
	intern_unshare(&profile->names);
	intern_unshare(&profile->sums);
	intern_unshare(&profile->functions);
	intern_unshare(&profile->chains);
	VEC_UNSHARE(profile->events);
	VEC_UNSHARE(profile->chain_weights);
	VEC_UNSHARE(profile->scopes);
	VEC_UNSHARE(profile->weights);
}

void profile_free(struct profile *profile)
{
	intern_free(&profile->names);
	intern_free(&profile->sums);
	intern_free(&profile->functions);
	intern_free(&profile->chains);
	VEC_FREE(profile->events);
	VEC_FREE(profile->chain_weights);
	VEC_FREE(profile->scopes);
	VEC_FREE(profile->weights);
}
