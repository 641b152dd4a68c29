#include "compare/observe.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "compare/document.h"
#include "event/builtin.h"

#define WALL "wall"

enum {
	NAME_SIZE = 4096
};

struct name {
	char text[NAME_SIZE];
};

struct run {
	struct observations *table;
	enum run_side side;
	json_object *export;
	json_object *events; /* the export's, by key */
	long double runs;    /* whose sums it holds, with -r */
	const char *span;    /* that its totals cover */
};

/* Returns the quantity. */
static uint32_t add(const struct run *run, struct quantity_info info, struct observation seen)
{
	const uint32_t quantity = observations_quantity(run->table, info);

	if (!info.percentile)
		seen.value /= run->runs;
	observations_add(run->table, run->side, quantity, seen);
	return quantity;
}

static struct observation number_at(json_object *object, const char *key, const char *covers)
{
	struct observation seen = { .text = covers };

	seen.known = document_number(object, key, &seen.value);
	if (!seen.known)
		seen.text = "not known";
	return seen;
}

static uint32_t add_list(const struct run *run, struct quantity_info of, const char *covers)
{
	of.kind = QUANTITY_LIST;
	return add(run, of, (struct observation){ .known = true, .text = covers });
}

/* One run may have counted "cs", and the other "context-switches". */
static struct name event_name(const char *key)
{
	const size_t length = strcspn(key, ":#");
	struct builtin builtin;
	struct name name;

	TEXT_FORMAT(name.text, "%.*s", (int)length, key);
	if (builtin_find(name.text, &builtin))
		TEXT_FORMAT(name.text, "%s%s", builtin.name, key + length);
	else
		TEXT_COPY(name.text, key);
	return name;
}

static struct name event_coverage(json_object *event, const char *span)
{
	const char *cgroup = document_text(event, "cgroup");
	const bool partial = document_number_or_zero(event, "added_ns") > 0 ||
			     document_is_true(event, "removed");
	struct name covers;

	TEXT_FORMAT(covers.text, "%s%s%s%s%s", partial ? "part of " : "", span,
		    text_equal(document_text(event, "status"), "user-only") ? " in user mode" : "",
		    *cgroup ? " in the cgroup " : "", cgroup);
	return covers;
}

static struct quantity_info event_quantity(struct quantity_info of, json_object *event,
					   const struct name *name)
{
	of.name = of.measure = name->text;
	of.unit = document_text(event, "unit");
	of.scale = (double)document_number_or_zero(event, "scale");
	return of;
}

static struct quantity_info time_quantity(struct quantity_info of, const char *name)
{
	of.name = name;
	of.measure = WALL;
	of.unit = "ns";
	return of;
}

static void add_site(const struct run *run, uint32_t parent, uint32_t list, json_object *row,
		     struct observation seen)
{
	const struct quantity_info site = {
		.kind = QUANTITY_SITE,
		.parent = parent,
		.name = document_text(row, "site"),
		.source = document_text(row, "source"),
		.list = list,
		.instances = observations_at(run->table, parent)->info.instances,
	};

	if (*site.name)
		add(run, site, seen);
}

/* Without BPF, switches have other causes, and fewer. */
static void observe_causes(const struct run *run, json_object *event, uint32_t of)
{
	const char *key = document_text(event, "key");
	json_object *rows = document_member(document_member(run->export, "causes"), key);
	json_object *why = document_member(document_member(run->export, "why"), "events");
	struct quantity_info info = observations_at(run->table, of)->info;
	struct name covers = event_coverage(event, run->span), name;

	if (!rows)
		return;
	if (!text_equal(document_text(event, "source"), "bpf"))
		TEXT_APPEND(covers.text, " without BPF");
	if (document_number_or_zero(document_member(why, key), "since_ns") > 0)
		TEXT_APPEND(covers.text, " from a later start");
	info.list = add_list(run, info, covers.text);
	info.kind = QUANTITY_CAUSE;
	info.name = name.text;
	for (size_t i = 0; i < document_length(rows); i++) {
		json_object *row = document_item(rows, i);
		const struct observation seen = number_at(row, "count", covers.text);

		info.cause = document_text(row, "cause");
		TEXT_FORMAT(name.text, "%s: %s", info.measure, info.cause);
		add_site(run, add(run, info, seen), info.list, row, seen);
		add_site(run, of, info.list, row, seen);
	}
}

static void observe_event(const struct run *run, json_object *event)
{
	const char *status = document_text(event, run->runs > 1 ? "sum_status" : "status");
	const char *note = document_text(event, "note");
	struct name name = event_name(document_text(event, "key"));
	struct name text = event_coverage(event, run->span);
	struct observation seen = number_at(event, run->runs > 1 ? "sum" : "value", text.text);

	seen.estimate = text_equal(status, "scaled");
	if (!seen.known) {
		TEXT_FORMAT(text.text, "%s%s%s", status, *note ? ": " : "", note);
		seen.text = text.text;
	}
	const struct quantity_info info = { .kind = QUANTITY_EVENT };

	observe_causes(run, event, add(run, event_quantity(info, event, &name), seen));
}

static void observe_time(const struct run *run, struct quantity_info of, json_object *time)
{
	static const char *const parts[] = { "running", "runnable", "blocked", "other" };
	json_object *timing = document_member(run->export, "timing");
	json_object *waits = document_member(time, "waits");
	const char *covers = document_number_or_zero(timing, "since_ns") > 0 ? "part of the run"
									     : "the whole run";
	struct name name;

	if (!time)
		return;
	of.kind = QUANTITY_TIME;
	for (size_t i = 0; i < ARRAY_LEN(parts); i++) {
		TEXT_FORMAT(name.text, "%s_ns", parts[i]);
		add(run, time_quantity(of, parts[i]), number_at(time, name.text, covers));
	}
	if (!document_is_true(timing, "has_waits"))
		return;
	const uint32_t list = add_list(run, time_quantity(of, "(waits)"), covers);

	for (size_t i = 0; i < document_length(waits); i++) {
		json_object *wait = document_item(waits, i);
		const struct observation seen = number_at(wait, "ns", covers);
		struct quantity_info info = time_quantity(of, document_text(wait, "state"));

		add_site(run, observations_quantity(run->table, info), list, wait, seen);
		info.cause = document_text(wait, "cause");
		TEXT_FORMAT(name.text, "%s: %s", info.name, info.cause);
		info.name = name.text;
		info.list = list;
		add_site(run, add(run, info, seen), list, wait, seen);
	}
}

static void observe_percentile(const struct run *run, struct quantity_info of, json_object *wall,
			       const char *key)
{
	struct observation seen = number_at(wall, key, "");
	char name[16], range_key[16];
	long double least, most;

	TEXT_FORMAT(name, "%s " WALL, key);
	TEXT_FORMAT(range_key, "%s_range", key);
	json_object *range = document_member(wall, range_key);

	/* The first release wrote no range, and kept the top five bits of a length. */
	if (document_as_number(document_item(range, 0), &least) &&
	    document_as_number(document_item(range, 1), &most))
		seen.slack = (double)fmaxl(most - seen.value, seen.value - least);
	else
		seen.slack = (double)seen.value / 32;
	seen.estimate = seen.slack > 0;
	of = time_quantity(of, name);
	of.percentile = true;
	if (seen.known)
		add(run, of, seen);
}

/* A window that never closed has no total, and its total is 0. */
static struct observation total_of(json_object *figures, struct observation count,
				   const char *covers)
{
	return count.known && count.value == 0
		       ? (struct observation){ .known = true, .text = covers }
		       : number_at(figures, "total", covers);
}

static void observe_columns(const struct run *run, struct quantity_info of, json_object *window,
			    struct observation count)
{
	json_object *columns = document_member(window, "events");
	const char *span = text_equal(document_text(window, "covers"), "thread")
				   ? "the window's thread"
				   : "the whole target";

	if (!json_object_is_type(columns, json_type_object))
		return;
	json_object_object_foreach(columns, key, column)
	{
		json_object *event = document_member(run->events, key);
		const struct name name = event_name(key);
		struct name covers = event_coverage(event, span);
		struct observation seen;

		if (!document_member(event, "value"))
			continue;
		seen = total_of(column, count, covers.text);
		seen.estimate = text_equal(document_text(column, "status"), "scaled");
		if (document_number_or_zero(column, "count") != count.value)
			seen = (struct observation){ .text = "not counted in every instance" };
		add(run, event_quantity(of, event, &name), seen);
	}
}

static void observe_window(const struct run *run, json_object *window)
{
	struct quantity_info of = { .window_kind = document_text(window, "kind"),
				    .window = document_text(window, "name") };
	const struct observation count = number_at(window, "count", "");
	json_object *wall = document_member(window, "wall_ns");
	const char *note = document_text(window, "note");
	struct name remark;

	of.kind = text_equal(of.window_kind, "syscall") ? QUANTITY_SYSCALL : QUANTITY_WINDOW;
	of.name = of.measure = "count";
	of.instances = observations_quantity(run->table, of);
	run->table->quantities.at[of.instances - 1].info.instances = of.instances;
	add(run, of, count);
	of.name = "unfinished";
	add(run, of, number_at(window, of.name, ""));
	of.name = "errors";
	if (document_member(window, of.name))
		add(run, of, number_at(window, of.name, ""));
	add(run, time_quantity(of, WALL), total_of(wall, count, ""));
	observe_percentile(run, of, wall, "p50");
	observe_percentile(run, of, wall, "p99");
	observe_columns(run, of, window, count);
	observe_time(run, of, document_member(window, "time"));
	TEXT_FORMAT(remark.text, "%s: %s", of.window, note);
	if (*note)
		observations_remark(run->table, run->side, remark.text, remark.text);
}

static void observe_split_row(const struct run *run, struct quantity_info of, json_object *split,
			      json_object *row, const char *covers)
{
	json_object *keys = document_member(split, "keys"), *values = document_member(row, "key");
	const char *sum = document_text(split, "sum_of");
	struct name name, measure;

	TEXT_FORMAT(name.text, "%s:", of.measure);
	for (size_t i = 0; i < document_length(keys); i++)
		TEXT_APPEND(name.text, " %s=%s", document_as_text(document_item(keys, i)),
			    document_as_text(document_item(values, i)));
	of.name = name.text;
	if (document_length(keys))
		add(run, of, number_at(row, "count", covers));
	if (!*sum)
		return;
	TEXT_APPEND(name.text, " sum of %s", sum);
	TEXT_FORMAT(measure.text, "%s %s", of.measure, sum);
	of.measure = measure.text;
	add(run, of, number_at(row, "sum", covers));
}

static void observe_split(const struct run *run, json_object *split)
{
	const struct name subject = event_name(document_text(split, "of"));
	json_object *keys = document_member(split, "keys"), *rows = document_member(split, "rows");
	struct quantity_info of = { .kind = QUANTITY_LIST, .measure = subject.text };
	struct observation whole = { .known = true, .text = run->span };
	struct name name = subject;

	TEXT_APPEND(name.text, " %s by", document_text(split, "sum_of"));
	for (size_t i = 0; i < document_length(keys); i++)
		TEXT_APPEND(name.text, " %s", document_as_text(document_item(keys, i)));
	if (document_number_or_zero(split, "since_ns") > 0 || document_member(split, "until_ns"))
		whole.text = "part of the run";
	const char *covers = whole.text;

	if (document_number_or_zero(split, "other") > 0)
		whole = (struct observation){ .text = "perhaps among the split's other hits" };
	of.name = name.text;
	of.list = add(run, of, whole);
	of.kind = QUANTITY_SPLIT;
	for (size_t i = 0; i < document_length(rows); i++)
		observe_split_row(run, of, split, document_item(rows, i), covers);
}

static void observe_losses(const struct run *run)
{
	json_object *lost = document_member(run->export, "lost");
	json_object *sizes = document_member(run->export, "loss_sizes");

	if (!document_is_true(run->export, "complete"))
		observations_remark(run->table, run->side, "complete",
				    "the recording ends before the run did");
	if (!json_object_is_type(lost, json_type_object))
		return;
	json_object_object_foreach(lost, key, value)
	{
		const char *told = document_text(document_member(sizes, key), "text");
		long double count = 0;
		struct name text;

		document_as_number(value, &count);
		TEXT_FORMAT(text.text, "%.0Lf %s were lost", count, key);
		/* The totals lack nothing for a lost reading or scan. */
		if (count > 0 && !text_equal(key, "ticks") && !text_equal(key, "task_scans"))
			observations_remark(run->table, run->side, key, *told ? told : text.text);
	}
}

void observe_run(struct observations *table, enum run_side side, json_object *export)
{
	const bool narrowed = document_is_true(export, "narrowed");
	const struct run run = { table,
				 side,
				 export,
				 json_object_new_object(),
				 fmaxl(document_number_or_zero(export, "runs"), 1),
				 narrowed ? "the inside of windows" : "the whole run" };
	json_object *events = document_member(export, "events");
	json_object *windows = document_member(export, "windows");
	json_object *splits = document_member(export, "splits");
	const struct quantity_info whole = { .kind = QUANTITY_EVENT };

	table->narrowed |= narrowed;
	observations_add(table, side, observations_quantity(table, time_quantity(whole, WALL)),
			 number_at(export, "elapsed_ns", ""));
	if (run.runs > 1)
		observations_remark(
			table, side, "runs",
			"totals are means over the runs of -r, but wall is the last run's");
	for (size_t i = 0; i < document_length(events); i++) {
		json_object *event = document_item(events, i);

		json_object_object_add(run.events, document_text(event, "key"),
				       json_object_get(event));
		observe_event(&run, event);
	}
	for (size_t i = 0; i < document_length(windows); i++)
		observe_window(&run, document_item(windows, i));
	/* Under --in, it would only repeat the windows' own. */
	if (!narrowed)
		observe_time(&run, whole, document_member(export, "time"));
	for (size_t i = 0; i < document_length(splits); i++)
		observe_split(&run, document_item(splits, i));
	observe_losses(&run);
	json_object_put(run.events);
	observations_end_run(table, side);
}
