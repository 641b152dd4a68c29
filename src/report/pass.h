/* What the formats share while a recording is being read. */
#pragma once

#include "base/buffer.h"
#include "output/export/export_parts.h"
#include "output/json.h"
#include "report/report.h"

struct report {
	const struct report_request *request;
	const struct selection *selection;
	const char *name;
	const struct model *model; /* of the whole run so far */
	void *state;               /* the format's own */
	buffer buffer;             /* is written out as it fills */
	struct json json;          /* writes to the buffer */
	FILE *out, *warnings;
	enum report_weight weight;
	const char *flaw; /* for finish(): why the recording is incomplete, or NULL */
	VEC(struct key) keys;
	VEC(bool) picked; /* by sampled event: whether it is in selection */
};

/* The run's event of which these are samples, or NULL if another is sampled in its place. */
const struct event_info *report_sampled_info(const struct report *report,
					     const struct sampled_event *sampled);

/* Whether the model is to keep the callers of samples. */
bool report_needs_chains(const struct report_request *request);

/* Fails with the reason if the recording has no samples. `use` is a verb, such as "fold". */
int report_need_samples(const struct report *report, const char *use, struct error *error);

/* The record as that type if it is one and is in selection, or else NULL. */
const struct record_sample *report_sample(const struct report *report, const struct record *record);
/* A window is in selection only if all of it is. Finds listed instances too. */
const struct record_window *report_window(const struct report *report, const struct record *record);
/* An instance that is told as one of the slowest is no further one, and only this finds it. */
const struct record_window *report_slow_window(const struct report *report,
					       const struct record *record);
bool report_covers_instance(const struct report *report, const struct window_instance *instance);
enum window_kind report_window_kind(const struct report *report,
				    const struct record_window *window);

/* Why readings cannot be narrowed to the selection, or NULL if they can. */
const char *report_readings_obstacle(const struct report *report);
/* The same for the figures of rows that the kernel keeps. */
const char *report_rows_obstacle(const struct report *report);

/* And for where the time went, in the run or in its rows. */
const char *report_time_obstacle(const struct selection *selection);

/* And for a split, by process or window. Sets `subject` as in struct split_request. */
const char *report_split_obstacle(const struct report *report, const struct split *split,
				  size_t *subject);

/* The event's name as the export has it. Empty for one that is shown under its parent. */
const char *report_key(struct report *report, size_t id);

/* Adds a JSON member for each event that the window counted, null where it has no value. */
void report_write_values(struct report *report, const struct record_window *window);

/* A line for the user, outside the report. The text may be untrusted. */
void report_warn(const struct report *report, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Warns if more than a few chains of that sampled event are cut, in the whole run. */
void report_warn_of_cut_chains(const struct report *report, size_t event);

/* Writes the buffer out if it has grown long. */
void report_spill(struct report *report);
