/* The export's `time`, wherever it stands, and `timing`, which says what it covers. */
#include "base/text.h"
#include "model/time/wait_text.h"
#include "output/export/export_parts.h"

static const char *const culprit_kinds[CULPRIT_KINDS] = {
	[CULPRIT_UNKNOWN] = "",        [CULPRIT_TASK] = "task",
	[CULPRIT_TIMER] = "timer",     [CULPRIT_INTERRUPT] = "interrupt",
	[CULPRIT_IDLE_CPU] = "idle",   [CULPRIT_CUT] = "cut",
	[CULPRIT_NOT_YET] = "ongoing",
};

static void add_wait(json_object *to, const struct model *model, const struct wait *wait)
{
	const struct cause_site *site = wait->site, *by = wait->culprit_site;

	add_text(to, "state", time_part_name(wait->part));
	add_text(to, "cause", wait->unexplained ? "unlisted" : wait_text_cause(model, wait));
	add_number(to, "ns", wait->ns);
	add_number_if(to, "count", !wait->unexplained, wait->count);
	add_number_if(to, "max_ns", wait->longest_ns, wait->longest_ns);
	add_number_if(to, "max_start_ns", wait->longest_ns, wait->longest_start_ns);
	add_text_or_null(to, "site", site ? site->info.function : "");
	add_text_or_null(to, "source", site ? site->info.source : "");
	add_text_or_null(to, "object", site ? site->info.object : "");
	add_text_or_null(to, "by", wait_text_culprit(wait).text);
	add_text_or_null(to, "by_kind", culprit_kinds[wait->culprit_kind]);
	add_text_or_null(to, "by_site", by ? by->info.function : "");
	add_text_or_null(to, "by_source", by ? by->info.source : "");
	add_stack(to, "stack", model, site);
	add_stack(to, "by_stack", model, by);
}

struct number export_part_key(enum time_part part)
{
	struct number key;

	TEXT_FORMAT(key.text, "%s_ns", time_part_name(part));
	return key;
}

json_object *export_time_parts(const uint64_t parts[TIME_PARTS])
{
	json_object *time = json_object_new_object();
	uint64_t total_ns = 0;

	for (enum time_part part = 0; part < TIME_PARTS; part++)
		total_ns += parts[part];
	add_number(time, "total_ns", total_ns);
	for (enum time_part part = 0; part < TIME_PARTS; part++)
		add_number(time, export_part_key(part).text, parts[part]);
	return time;
}

void export_split(json_object *to, const struct model *model, struct time_split split,
		  bool measured)
{
	json_object *time = add_child(to, "time", measured ? export_time_parts(split.parts) : NULL);

	if (time) {
		json_object *waits = add_child(time, "waits", json_object_new_array());

		VEC_EACH(wait, split.rows)
			add_wait(append_object(waits), model, wait);
	}
	time_split_free(&split);
}

static void add_names(json_object *names, const struct model *model)
{
	VEC_EACH(group, model->time.groups) {
		json_object *to = append_object(names);

		add_text(to, "comm", group->name);
		add_number(to, "threads", group->threads);
		export_split(to, model, time_split_of_group(model, NULL, group), true);
	}
}

void export_time(json_object *root, const struct export_context *context)
{
	const struct model *model = context->model;
	const struct time_table *table = &model->time;
	const bool on = time_table_is_on(table);
	json_object *timing =
		add_child(root, "timing", table->asked ? json_object_new_object() : NULL);

	if (timing) {
		add_number_if(timing, "since_ns", on, table->since_ns);
		add_bool(timing, "has_waits", on && !table->parts_only);
		add_text(timing, "note", table->note);
	}
	export_split(root, model, time_split_of_run(model, NULL), on);
	json_object *names = add_child(root, "time_by_name", on ? json_object_new_array() : NULL);

	if (names)
		add_names(names, model);
}
