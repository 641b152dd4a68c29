#include "model/stack/sites.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "model/apply.h"

int apply_why(struct model *model, const struct record *head)
{
	const struct record_why *record = (const void *)head;
	struct site_table *why = &model->why;

	/* A later one only brings a new note. */
	if (!why->asked)
		why->since_ns = head->time_ns;
	why->asked = true;
	TEXT_COPY(why->note, record->note);
	return 0;
}

static bool is_sound(const struct model *model, const struct record_site *record)
{
	const struct frame_table *frames = &model->frames;

	return model->why.sites.len < SITES_MAX && record->key.subject < SUBJECTS &&
	       record->key.frame <= frames->frames.len && record->stack <= frames->stack_ends.len;
}

/* An export prints each frame in full, so one with long names counts as several. */
static void keep_frame(struct model *model, enum subject subject, uint32_t number)
{
	enum {
		USUAL_LENGTH = 512
	};
	const struct frame_text frame = frames_text(&model->frames, number);
	const size_t size =
		1 + (strlen(frame.function) + strlen(frame.source) + strlen(frame.object)) /
			    USUAL_LENGTH;

	*VEC_PUSH(model->why.stacked) = number;
	model->why.frames[subject] += size;
	model->why.sites.at[model->why.sites.len - 1].stack_size += (uint32_t)size;
}

/* A site whose function has no name is named after its callee, so its frame is not in the stack. */
static uint32_t find_first_caller(const struct frame_table *frames, struct frame_numbers stack,
				  uint32_t own)
{
	const struct frame_text place = frames_text(frames, own);

	for (uint32_t i = 0; i < stack.len; i++) {
		const struct frame_text frame = frames_text(frames, stack.at[i]);

		if (frames_alike(frames, stack.at[i]) == own ||
		    (!frame.kernel && !*frame.function && *place.function == '(' &&
		     text_equal(frame.path, place.path)))
			return i + 1;
	}
	return (uint32_t)stack.len;
}

static void set_place(struct model *model, struct cause_site *site, uint32_t frame)
{
	const struct frame_text place = frames_text(&model->frames, frame);
	struct site_info *info = &site->info;

	memset(info->function, 0, sizeof(info->function));
	TEXT_COPY(info->function, place.function);
	TEXT_COPY(info->source, place.source);
	TEXT_COPY(info->object, place.object);
	site->place = intern_add(&model->why.places, info, SITE_INFO_SIZE);
}

/* For the latest site. */
static void await_name(struct model *model, uint32_t frame, bool is_place)
{
	if (frame && model->frames.frames.at[frame - 1].awaited)
		*VEC_PUSH(model->why.awaited) =
			(struct awaited_use){ frame, (uint32_t)model->why.sites.len - 1, is_place };
}

void sites_take_late_name(struct model *model, uint32_t frame)
{
	struct site_table *why = &model->why;
	size_t kept = 0;

	VEC_EACH(use, why->awaited) {
		struct cause_site *site = &why->sites.at[use->site];

		if (use->frame != frame) {
			why->awaited.at[kept++] = *use;
			continue;
		}
		if (use->is_place)
			set_place(model, site, frame);
		for (size_t i = site->first_frame; i < site->first_frame + site->depth; i++)
			why->stacked.at[i] = frames_alike(&model->frames, why->stacked.at[i]);
	}
	why->awaited.len = kept;
}

int apply_site(struct model *model, const struct record *head)
{
	const struct record_site *record = (const void *)head;
	struct site_info info = { .subject = record->key.subject,
				  .flags = (uint16_t)record->key.flags };
	struct frame_numbers stack;

	if (!is_sound(model, record) ||
	    !names_find_cause(&model->names, record->key.cause, &info.cause))
		return -EBADMSG;
	stack = frames_stack(&model->frames, record->stack);
	memcpy(info.detail, record->key.detail, sizeof(info.detail) - 1);
	*VEC_PUSH(model->why.sites) = (struct cause_site){
		.info = info,
		.first_frame = (uint32_t)model->why.stacked.len,
		.depth = (uint32_t)stack.len,
		.first_caller = find_first_caller(&model->frames, stack,
						  frames_alike(&model->frames, record->key.frame)),
	};
	set_place(model, &model->why.sites.at[model->why.sites.len - 1], record->key.frame);
	await_name(model, record->key.frame, true);
	model->why.frames[info.subject]++;
	for (size_t i = 0; i < stack.len; i++) {
		keep_frame(model, info.subject, frames_alike(&model->frames, stack.at[i]));
		await_name(model, stack.at[i], false);
	}
	return 0;
}

int apply_causes(struct model *model, const struct record *head)
{
	const struct record_causes *record = (const void *)head;
	const size_t count = RECORD_ITEMS(record, hits);

	for (size_t i = 0; i < count; i++)
		if (record->hits[i].site >= model->why.sites.len)
			return -EBADMSG;
	for (size_t i = 0; i < count; i++)
		model->why.sites.at[record->hits[i].site].hits += record->hits[i].hits;
	return 0;
}

void sites_unshare(struct site_table *table)
{
	VEC_UNSHARE(table->sites);
	VEC_UNSHARE(table->stacked);
	VEC_UNSHARE(table->awaited);
	intern_unshare(&table->places);
}

void sites_free(struct site_table *table)
{
	VEC_FREE(table->sites);
	VEC_FREE(table->stacked);
	VEC_FREE(table->awaited);
	intern_free(&table->places);
}

struct frame_numbers site_stack(const struct site_table *table, const struct cause_site *site)
{
	return (struct frame_numbers){ site->depth ? table->stacked.at + site->first_frame : NULL,
				       site->depth };
}

struct frame_numbers site_callers(const struct site_table *table, const struct cause_site *site)
{
	const size_t count = site->depth - site->first_caller;

	return (struct frame_numbers){ count ? site_stack(table, site).at + site->first_caller
					     : NULL,
				       count };
}

struct site_losses sites_losses(const struct site_table *table)
{
	struct site_losses losses = { 0 };

	VEC_EACH(site, table->sites) {
		losses.hits += site->hits;
		if (site->info.flags & SITE_LOST)
			*(site->info.cause == CAUSE_OTHER ? &losses.causes : &losses.sites) +=
				site->hits;
	}
	return losses;
}

struct site_text site_frame_place(struct frame_text frame)
{
	struct site_text place;

	TEXT_COPY(place.text, *frame.function ? frame.function : "(unknown)");
	if (*frame.source)
		TEXT_APPEND(place.text, "  %s", frame.source);
	else if (*frame.object)
		TEXT_APPEND(place.text, "  in %s", frame.object);
	if (frame.inlined)
		TEXT_APPEND(place.text, " (inlined)");
	return place;
}

struct site_text site_place(const struct site_info *site)
{
	const char *function = site->flags & SITE_LOST     ? "(site lost)"
			       : site->cause == CAUSE_IDLE ? "(the idle task)"
							   : site->function;

	return site_frame_place((struct frame_text){
		.function = function, .source = site->source, .object = site->object });
}

struct site_text site_circumstances(const struct site_info *site)
{
	struct site_text more = { "" };

	if (*site->detail)
		TEXT_FORMAT(more.text, "%s%s", site->cause == CAUSE_PREEMPTED ? "by " : "",
			    site->detail);
	if (site->subject != SUBJECT_FAULTS || site->flags & SITE_MODELESS)
		return more;
	if (site->cause != CAUSE_INVALID)
		TEXT_APPEND(more.text, "%s%s", *more.text ? ", " : "",
			    site->flags & SITE_MAJOR ? "major" : "minor");
	TEXT_APPEND(more.text, "%s%s mode", *more.text ? ", " : "",
		    site->flags & SITE_KERNEL ? "kernel" : "user");
	return more;
}
