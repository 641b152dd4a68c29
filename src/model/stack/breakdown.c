#include "model/stack/breakdown.h"

#include <sys/param.h>

#include "base/text.h"
#include "model/difference.h"

enum fault_kind {
	ANY,
	MINOR,
	MAJOR,
};

static const struct explained {
	const char *event;
	enum subject subject;
	enum fault_kind kind;
} explained[] = {
	{ "context-switches", SUBJECT_SWITCHES, ANY },
	{ "sched:sched_switch", SUBJECT_SWITCHES, ANY },
	{ "page-faults", SUBJECT_FAULTS, ANY },
	{ "minor-faults", SUBJECT_FAULTS, MINOR },
	{ "major-faults", SUBJECT_FAULTS, MAJOR },
	{ "cpu-migrations", SUBJECT_MIGRATIONS, ANY },
};

static const struct explained *find_explained(const struct event_info *info)
{
	for (size_t i = 0; i < ARRAY_LEN(explained); i++)
		if (text_equal(explained[i].event, info->canonical))
			return &explained[i];
	return NULL;
}

enum subject breakdown_subject(const struct event_info *info)
{
	const struct explained *what = find_explained(info);

	return what ? what->subject : SUBJECTS;
}

static bool has_sites(const struct model *model, enum subject subject, unsigned flags)
{
	VEC_EACH(site, model->why.sites)
		if (site->hits && site->info.subject == subject &&
		    (site->info.flags & flags) == flags)
			return true;
	return false;
}

static bool has_other_cgroups(const struct model *model, const struct event_info *info)
{
	VEC_EACH(other, model->events)
		if (model_is_listed(other) && other->info.kind != EVENT_TOOL &&
		    !text_equal(other->info.cgroup, info->cgroup))
			return true;
	return false;
}

const char *breakdown_obstacle(const struct model *model, const struct model_event *event)
{
	const struct event_info *info = &event->info;
	const struct explained *what = find_explained(info);

	if (!what)
		return "Only context switches, page faults and migrations have causes.";
	if (!status_has_value(model_value(event, SPAN_RUN).status))
		return "It has no count to explain.";
	if (info->filtered || (info->modes && info->status != STATUS_USER_ONLY))
		return "Causes cover the whole event, so not one with a filter, :u or :k.";
	if (*info->cgroup && has_other_cgroups(model, info))
		return "Causes are not told apart by cgroup.";
	if (what->kind != ANY && has_sites(model, SUBJECT_FAULTS, SITE_MODELESS))
		return "Only root can tell minor faults from major ones by cause: see page-faults.";
	return NULL;
}

bool breakdown_is_reported(const struct model_event *event)
{
	return model_is_listed(event) && event->info.kind == EVENT_SOFTWARE;
}

static bool belongs(const struct site_info *site, const struct event_info *info,
		    const struct explained *what)
{
	if (site->subject != what->subject ||
	    (info->status == STATUS_USER_ONLY && site->flags & SITE_KERNEL))
		return false;
	/* The kernel counts a fault as minor or major only once it has succeeded. */
	return what->kind == ANY || (site->cause != CAUSE_INVALID &&
				     what->kind == (site->flags & SITE_MAJOR ? MAJOR : MINOR));
}

static void add_row(struct breakdown *breakdown, struct portion row)
{
	if (!row.count)
		return;
	*VEC_PUSH(breakdown->rows) = row;
	breakdown->total += row.count;
}

static void add_sites(struct breakdown *breakdown, const struct difference *totals,
		      const struct event_info *info)
{
	const struct explained *what = find_explained(info);

	VEC_EACH(site, totals->model->why.sites)
		if (belongs(&site->info, info, what))
			add_row(breakdown, (struct portion){ site->info.cause,
							     difference_hits(totals, site), site });
}

/* Without privilege a switch has no site, but its two kinds are counted. */
static bool add_shares(struct breakdown *breakdown, const struct difference *totals,
		       const struct model_event *event)
{
	const struct model *model = totals->model;
	bool found = false;

	VEC_EACH(share, model->events) {
		const bool preempted = text_equal(share->info.name, cause_name(CAUSE_PREEMPTED));

		if (share->info.role != ROLE_SHARE ||
		    &model->events.at[share->info.parent] != event)
			continue;
		add_row(breakdown,
			(struct portion){ preempted ? CAUSE_PREEMPTED : CAUSE_VOLUNTARY,
					  difference_value(totals, share).number, NULL });
		found = true;
	}
	return found;
}

static int compare_portions(const void *first, const void *second)
{
	const struct portion *a = first, *b = second;

	if (a->count != b->count)
		return a->count < b->count ? 1 : -1;
	if (a->cause != b->cause)
		return a->cause < b->cause ? -1 : 1;
	return ((uintptr_t)a->site > (uintptr_t)b->site) -
	       ((uintptr_t)a->site < (uintptr_t)b->site);
}

static void sum_causes(struct breakdown *breakdown)
{
	uint64_t sums[CAUSES_MAX] = { 0 };

	VEC_EACH(row, breakdown->rows)
		sums[row->cause] += row->count;
	for (enum cause cause = 0; cause < ARRAY_LEN(sums); cause++)
		if (sums[cause])
			*VEC_PUSH(breakdown->causes) = (struct portion){ cause, sums[cause], NULL };
	VEC_SORT(breakdown->causes, compare_portions);
}

static void sum_places(struct breakdown *breakdown, const struct site_table *table)
{
	size_t *positions =
		alloc_array(table->places.ends.len + 1, sizeof(*positions)); /* plus one */

	VEC_EACH(row, breakdown->rows) {
		size_t *position = &positions[row->site ? row->site->place + 1 : 0];

		if (*position && row->site) {
			breakdown->places.at[*position - 1].count += row->count;
		} else {
			*VEC_PUSH(breakdown->places) = *row;
			*position = breakdown->places.len;
		}
	}
	free(positions);
	VEC_SORT(breakdown->places, compare_portions);
}

bool breakdown_make(struct breakdown *breakdown, const struct model *model,
		    const struct model *baseline, const struct model_event *event)
{
	struct difference totals;
	uint64_t counted_ns, count;

	*breakdown = (struct breakdown){ .names = &model->names };
	if (!model->why.asked || breakdown_obstacle(model, event))
		return false;
	breakdown->subject = find_explained(&event->info)->subject;
	totals = difference_make(model, baseline);
	counted_ns = difference_start_ns(&totals, event);
	breakdown->since_ns = MAX(model->why.since_ns, totals.baseline->spans[SPAN_RUN].to_ns);
	if (!has_sites(model, SUBJECT_SWITCHES, 0) && add_shares(breakdown, &totals, event)) {
		breakdown->since_ns = counted_ns;
		breakdown->aligned = true;
	} else {
		add_sites(breakdown, &totals, &event->info);
		/* Hits and counts are read at different moments, and meet only at the end. */
		breakdown->aligned = model->ended && breakdown->since_ns == counted_ns;
	}
	count = difference_value(&totals, event).number;
	difference_free(&totals);
	if (breakdown->aligned && count < breakdown->total)
		breakdown->excess = breakdown->total - count;
	else if (breakdown->aligned)
		add_row(breakdown, (struct portion){ CAUSE_OTHER, count - breakdown->total, NULL });
	VEC_SORT(breakdown->rows, compare_portions);
	sum_places(breakdown, &model->why);
	sum_causes(breakdown);
	return true;
}

void breakdown_free(struct breakdown *breakdown)
{
	VEC_FREE(breakdown->causes);
	VEC_FREE(breakdown->places);
	VEC_FREE(breakdown->rows);
}

static uint32_t caller_at(struct frame_numbers callers, size_t depth)
{
	return depth < callers.len ? callers.at[depth] : 0;
}

static void add_to_caller(struct caller_split *split, uint32_t frame, uint64_t count)
{
	VEC_EACH(caller, split->callers)
		if (caller->frame == frame) {
			caller->count += count;
			return;
		}
	*VEC_PUSH(split->callers) = (struct caller_portion){ frame, count };
}

static int compare_callers(const void *first, const void *second)
{
	const struct caller_portion *a = first, *b = second;

	if (a->count != b->count)
		return a->count < b->count ? 1 : -1;
	return (a->frame > b->frame) - (a->frame < b->frame);
}

struct caller_split breakdown_split(const struct breakdown *breakdown, const struct model *model,
				    const struct portion *place)
{
	const struct frame_numbers largest = site_callers(&model->why, place->site);
	struct caller_split split = { .through.at = largest.at };

	for (; split.through.len <= largest.len; split.through.len++) {
		split.callers.len = 0;
		VEC_EACH(row, breakdown->rows)
			if (row->site && row->site->place == place->site->place)
				add_to_caller(&split,
					      caller_at(site_callers(&model->why, row->site),
							split.through.len),
					      row->count);
		if (split.callers.len > 1) {
			VEC_SORT(split.callers, compare_callers);
			return split;
		}
	}
	VEC_FREE(split.callers);
	return (struct caller_split){ 0 };
}

struct number breakdown_share(const struct breakdown *breakdown, uint64_t count)
{
	return number_share(count, breakdown->total);
}
