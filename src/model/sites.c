#include "model/sites.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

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
	       MAX(record->key.frame, record->key.waker_frame) <= frames->frames.len &&
	       MAX(record->stack, record->waker_stack) <= frames->stack_ends.len;
}

/* An export prints each frame in full, so one with long names counts as several. */
static void keep_frame(struct model *model, enum subject subject, uint32_t number)
{
	enum {
		USUAL_LENGTH = 512
	};
	const struct frame_text frame = frames_text(&model->frames, number);

	*VEC_PUSH(model->why.stacked) = number;
	model->why.frames[subject] +=
		1 + (strlen(frame.function) + strlen(frame.source) + strlen(frame.object)) /
			    USUAL_LENGTH;
}

int apply_site(struct model *model, const struct record *head)
{
	const struct record_site *record = (const void *)head;
	struct site_info info = { .subject = record->key.subject, .flags = record->key.flags };
	struct frame_numbers stack;
	struct frame_text place;

	if (!is_sound(model, record) ||
	    !names_find_cause(&model->names, record->key.cause, &info.cause))
		return -EBADMSG;
	place = frames_text(&model->frames, record->key.frame);
	stack = frames_stack(&model->frames, record->stack);
	memcpy(info.detail, record->key.detail, sizeof(info.detail) - 1);
	TEXT_COPY(info.function, place.function);
	TEXT_COPY(info.source, place.source);
	TEXT_COPY(info.object, place.object);
	*VEC_PUSH(model->why.sites) = (struct cause_site){ info, (uint32_t)model->why.stacked.len,
							   (uint32_t)stack.len, 0 };
	model->why.frames[info.subject]++;
	for (size_t i = 0; i < stack.len; i++)
		keep_frame(model, info.subject, stack.at[i]);
	return 0;
}

int apply_causes(struct model *model, const struct record *head)
{
	const struct record_causes *record = (const void *)head;
	const size_t count = RECORD_ITEMS(record, hits);

	for (size_t i = 0; i < count; i++)
		if (record->hits[i].site >= model->why.sites.len ||
		    record->hits[i].scope > model->profile.scopes.len)
			return -EBADMSG;
	for (size_t i = 0; i < count; i++)
		model->why.sites.at[record->hits[i].site].hits += record->hits[i].hits;
	return 0;
}

void sites_unshare(struct site_table *table)
{
	VEC_UNSHARE(table->sites);
	VEC_UNSHARE(table->stacked);
}

void sites_free(struct site_table *table)
{
	VEC_FREE(table->sites);
	VEC_FREE(table->stacked);
}

struct frame_numbers site_stack(const struct site_table *table, const struct cause_site *site)
{
	return (struct frame_numbers){ site->depth ? table->stacked.at + site->first_frame : NULL,
				       site->depth };
}

struct site_text site_place(const struct site_info *site)
{
	struct site_text place;

	TEXT_COPY(place.text, *site->function ? site->function : "(unknown)");
	if (*site->source)
		TEXT_APPEND(place.text, "  %s", site->source);
	else if (*site->object)
		TEXT_APPEND(place.text, "  in %s", site->object);
	return place;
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
