#include "model/profile.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/apply.h"

#define OVERFLOW_SYMBOL UINT32_MAX

/* The key of a sum. Two symbols that read the same are the same here. */
struct profile_sum {
	uint32_t scope, function, object, kernel;
	char comm[16];
};

static uint32_t add_name(struct profile *profile, const char *text, size_t most)
{
	return intern_add(&profile->names, text, strnlen(text, most));
}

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

int apply_symbol(struct model *model, const struct record *head)
{
	const struct record_symbol *record = (const void *)head;
	const size_t room = RECORD_ITEMS(record, text), split = strnlen(record->text, room) + 1;
	struct profile *profile = &model->profile;
	struct profile_symbol *symbol;

	if (profile->symbols.len >= SYMBOLS_MAX || split >= room ||
	    !memchr(record->text + split, '\0', room - split))
		return -EBADMSG;
	symbol = VEC_PUSH(profile->symbols);
	symbol->function = add_name(profile, record->text, SYMBOL_TEXT_MAX);
	symbol->object = add_name(profile, record->text + split, SYMBOL_TEXT_MAX);
	symbol->kernel = head->flags & SYMBOL_KERNEL;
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
	uint32_t depth;

	if (profile->scopes.len >= SCOPES_MAX || record->parent > profile->scopes.len ||
	    record->kind >= WINDOW_KINDS)
		return -EBADMSG;
	depth = record->parent ? profile_scope(profile, record->parent)->depth + 1 : 1;
	if (depth > SCOPE_DEPTH_MAX)
		return -EBADMSG;
	*VEC_PUSH(profile->scopes) = (struct profile_scope){
		.parent = record->parent,
		.depth = depth,
		.name = add_name(profile, record->name, sizeof(record->name) - 1),
		.kind = record->kind,
	};
	return 0;
}

static bool is_sound(const struct profile *profile, const struct record_sample *record)
{
	if (!profile->sampled || !record->depth || record->depth > SAMPLE_DEPTH_MAX ||
	    record->depth > RECORD_ITEMS(record, symbols) || record->scope > profile->scopes.len ||
	    record->period > UINT64_MAX - profile->total.period)
		return false;
	for (size_t i = 0; i < record->depth; i++)
		if (record->symbols[i] >= profile->symbols.len)
			return false;
	return true;
}

static void heat_add(struct heat *sum, struct heat more)
{
	sum->samples += more.samples;
	sum->period += more.period;
}

/* A sum that finds no room still belongs to its window, so that every share stays true. */
static struct heat *heat_at(struct profile *profile, struct profile_sum sum)
{
	uint32_t number;

	if (intern_find(&profile->sums, &sum, sizeof(sum), &number))
		return &profile->heat.at[number];
	if (profile->heat.len >= PROFILE_SUMS_MAX)
		sum = (struct profile_sum){ .scope = sum.scope, .function = OVERFLOW_SYMBOL };
	number = intern_add(&profile->sums, &sum, sizeof(sum));
	return number < profile->heat.len ? &profile->heat.at[number] : VEC_PUSH(profile->heat);
}

int apply_sample(struct model *model, const struct record *head)
{
	const struct record_sample *record = (const void *)head;
	const struct heat heat = { 1, record->period };
	struct profile *profile = &model->profile;
	const struct profile_symbol *symbol;
	struct profile_sum sum;

	if (!is_sound(profile, record))
		return -EBADMSG;
	symbol = &profile->symbols.at[record->symbols[0]];
	sum = (struct profile_sum){ record->scope, symbol->function, symbol->object, symbol->kernel,
				    "" };
	TEXT_COPY(sum.comm, record->comm);
	heat_add(heat_at(profile, sum), heat);
	heat_add(&profile->total, heat);
	profile->last_ns = MAX(profile->last_ns, head->time_ns);
	return 0;
}

static struct sampled_frame frame_of(const struct profile *profile, struct profile_symbol symbol)
{
	const char *function, *path, *slash;

	if (symbol.function == OVERFLOW_SYMBOL)
		return (struct sampled_frame){ PROFILE_OVERFLOW, "-", "-", false };
	function = intern_key(&profile->names, symbol.function);
	path = intern_key(&profile->names, symbol.object);
	if (!*path)
		path = symbol.kernel ? "[kernel]" : PROFILE_UNKNOWN;
	slash = strrchr(path, '/');
	return (struct sampled_frame){ *function ? function : PROFILE_UNKNOWN,
				       slash && slash[1] ? slash + 1 : path, path, symbol.kernel };
}

struct sampled_frame profile_frame(const struct profile *profile, uint32_t symbol)
{
	return frame_of(profile, profile->symbols.at[symbol]);
}

bool profile_is_inside(const struct profile *profile, uint32_t scope, const char *window)
{
	for (const struct profile_scope *at; (at = profile_scope(profile, scope));
	     scope = at->parent)
		if (text_equal(intern_key(&profile->names, at->name), window))
			return true;
	return false;
}

static int compare_rows(const void *left, const void *right)
{
	const struct hot_function *a = left, *b = right;
	int order;

	if (a->heat.period != b->heat.period)
		return a->heat.period > b->heat.period ? -1 : 1;
	if ((order = strcmp(a->frame.function, b->frame.function)) ||
	    (order = strcmp(a->frame.path, b->frame.path)) || (order = strcmp(a->comm, b->comm)))
		return order;
	return a->frame.kernel - b->frame.kernel;
}

struct ranking profile_rank(const struct profile *profile, const char *window, bool by_command)
{
	struct ranking ranking = { 0 };
	struct intern rows = { 0 };

	for (uint32_t number = 0; number < profile->heat.len; number++) {
		struct profile_sum sum;
		uint32_t row;

		memcpy(&sum, intern_key(&profile->sums, number), sizeof(sum));
		if (window && !profile_is_inside(profile, sum.scope, window))
			continue;
		sum.scope = 0;
		if (!by_command)
			memset(sum.comm, 0, sizeof(sum.comm));
		row = intern_add(&rows, &sum, sizeof(sum));
		if (row >= ranking.rows.len) {
			struct hot_function *added = VEC_PUSH(ranking.rows);

			TEXT_COPY(added->comm, sum.comm);
			added->frame =
				frame_of(profile, (struct profile_symbol){ sum.function, sum.object,
									   sum.kernel });
		}
		heat_add(&ranking.rows.at[row].heat, profile->heat.at[number]);
		heat_add(&ranking.total, profile->heat.at[number]);
	}
	intern_free(&rows);
	VEC_SORT(ranking.rows, compare_rows);
	return ranking;
}

void profile_unshare(struct profile *profile)
{
	intern_unshare(&profile->names);
	intern_unshare(&profile->sums);
	VEC_UNSHARE(profile->symbols);
	VEC_UNSHARE(profile->scopes);
	VEC_UNSHARE(profile->heat);
}

void profile_free(struct profile *profile)
{
	intern_free(&profile->names);
	intern_free(&profile->sums);
	VEC_FREE(profile->symbols);
	VEC_FREE(profile->scopes);
	VEC_FREE(profile->heat);
}
