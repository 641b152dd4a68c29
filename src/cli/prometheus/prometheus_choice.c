#include "cli/prometheus/prometheus_choice.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "output/prometheus/split_series.h"

enum {
	/* More than the file takes, so that it can choose the largest of those that come at once.
	 */
	SPLIT_ROWS_KEPT = 4 * SPLIT_SERIES_ROWS_MAX
};

int prometheus_choice_check(const struct settings *settings, struct error *error)
{
	const char *path = settings->prometheus_path;
	const enum stat_rows rows = settings->layout.rows;

	if (!path)
		return 0;
	if (!*basename(path) || text_equal(path, "-")) {
		error_describe(error, "--prometheus replaces a file, and '%s' does not name one",
			       path);
		error_advise(error, "Give a path that ends in .prom, in the folder of "
				    "node_exporter's textfile collector.");
	} else if (settings->repeats != 1) {
		error_describe(error,
			       "--prometheus holds the counters of one run, and cannot go with -r");
		error_advise(error, "Leave out -r, or repeat the command inside one run.");
	} else if (rows == ROWS_PER_PROCESS || rows == ROWS_PER_THREAD) {
		error_describe(error, "--prometheus cannot have a row for each task, since every "
				      "new pid would be a new series");
		error_advise(error, "Use --by comm or --by cgroup after an event.");
	} else {
		return 0;
	}
	return -EINVAL;
}

static int check_keys(const struct split_info *split, struct error *error)
{
	for (size_t key = 0; key < split->key_count; key++) {
		if (fnmatch("?(*[._])@(pid|ppid|tid|tgid)", split->keys[key].name, FNM_EXTMATCH))
			continue;
		error_describe(error,
			       "--prometheus cannot split by %s, since every new task would be a "
			       "new series",
			       split->keys[key].name);
		error_advise(error, "Split by comm or by cgroup.");
		return -EINVAL;
	}
	return 0;
}

/* Such a run may go on for months, and nothing in it needs every task, site and name. */
static bool is_monitoring(const struct settings *settings)
{
	return settings->capture.interval_ns && !settings->export_path && !settings->record_path &&
	       !settings->budgets.len;
}

int prometheus_choice_complete(struct settings *settings, struct error *error)
{
	struct capture_options *capture = &settings->capture;
	int code;

	if (!settings->prometheus_path)
		return 0;
	capture->interval_details = true;
	capture->compact = is_monitoring(settings);
	VEC_EACH(plan, capture->splits) {
		if ((code = check_keys(&plan->info, error)))
			return code;
		/* The kernel has a row for each stack, of which many are one site. */
		if (capture->compact && !split_plan_needs_sites(plan))
			plan->rows_limit = SPLIT_ROWS_KEPT;
	}
	return 0;
}
