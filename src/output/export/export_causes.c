/* The export's `causes`, and `why`, which says what they cover. */
#include "model/stack/breakdown.h"
#include "output/export/export_parts.h"

static void add_flag(json_object *to, const char *key, bool known, bool truth)
{
	add_child(to, key, known ? json_object_new_boolean(truth) : NULL);
}

static void add_row(json_object *to, const struct model *model, const struct portion *row,
		    bool fault)
{
	static const struct site_info nowhere = { .flags = SITE_MODELESS };
	const struct site_info *site = row->site ? &row->site->info : &nowhere;
	const bool known = !(site->flags & SITE_MODELESS);

	add_text(to, "cause", names_cause(&model->names, row->cause));
	add_number(to, "count", row->count);
	add_text_or_null(to, "site", site->function);
	add_text_or_null(to, "source", site->source);
	add_text_or_null(to, "object", site->object);
	add_text_or_null(to, "detail", site->detail);
	if (site->flags & SITE_LOST)
		add_bool(to, "site_lost", true);
	if (fault) {
		add_flag(to, "major", known && row->cause != CAUSE_INVALID,
			 site->flags & SITE_MAJOR);
		add_flag(to, "kernel", known, site->flags & SITE_KERNEL);
	}
	add_stack(to, "stack", model, row->site);
}

static void add_coverage(json_object *to, const struct breakdown *breakdown)
{
	add_number(to, "since_ns", breakdown->since_ns);
	add_number(to, "total", breakdown->total);
	add_bool(to, "adds_up", breakdown->aligned && !breakdown->excess);
}

void export_causes(json_object *root, const struct export_context *context)
{
	const struct model *model = context->model;
	json_object *causes = add_child(root, "causes", json_object_new_object());
	json_object *why =
		add_child(root, "why", model->why.asked ? json_object_new_object() : NULL);
	json_object *covered;

	if (!why)
		return;
	add_number(why, "since_ns", model->why.since_ns);
	add_text(why, "note", model->why.note);
	covered = add_child(why, "events", json_object_new_object());
	VEC_EACH(event, model->events) {
		const char *key = context->keys[event - model->events.at].text;
		struct breakdown breakdown;
		json_object *rows;

		if (!breakdown_is_reported(event) ||
		    !breakdown_make(&breakdown, model, NULL, event))
			continue;
		rows = add_child(causes, key, json_object_new_array());
		VEC_EACH(row, breakdown.rows)
			add_row(append_object(rows), model, row,
				breakdown.subject == SUBJECT_FAULTS);
		add_coverage(add_child(covered, key, json_object_new_object()), &breakdown);
		breakdown_free(&breakdown);
	}
}
