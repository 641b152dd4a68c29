#include "output/prometheus/prometheus.h"

#include "model/losses.h"
#include "output/prometheus/split_series.h"
#include "output/prometheus/time_series.h"
#include "output/prometheus/window_series.h"

enum {
	STATUS_OF_SIGNALS = 128 /* as a shell has it */
};

struct prometheus {
	struct exposition set;
	struct event_series events;
	struct intern windows;
	struct split_series splits;
};

struct prometheus *prometheus_new(enum stat_rows rows)
{
	struct prometheus *prometheus = alloc_array(1, sizeof(*prometheus));

	prometheus->events.places.grouping = grouping_of(rows);
	return prometheus;
}

/* The target is left out: it is a list of pids, or a command line that may hold a password. */
static void add_run(struct exposition *set, const struct model *model,
		    const struct prometheus_run *run)
{
	const struct end_info *end = &model->end;
	const size_t before = exposition_push_label(set, "version", run->version);

	exposition_add_with(set, METRIC_INFO, "covers", model->run.narrowed ? "windows" : "run",
			    exposition_whole(1));
	set->labels.len = before;
	exposition_add(set, METRIC_RUNNING, exposition_whole(!model->ended));
	exposition_add(set, METRIC_START_TIME, exposition_whole((uint64_t)model->run.started));
	exposition_add(set, METRIC_READING_TIME, exposition_seconds(run->reading_ns));
	if (run->interval_ns)
		exposition_add(set, METRIC_INTERVAL, exposition_seconds(run->interval_ns));
	exposition_add(set, METRIC_ELAPSED, exposition_seconds(model->spans[SPAN_RUN].to_ns));
	exposition_add(set, METRIC_GATE_OPEN,
		       exposition_seconds(model->spans[SPAN_RUN].open_to_ns));
	/* A command that evtop itself has ended, as at --timeout, has no status of its own. */
	if (model->ended && end->reaped && (!end->signal || *model_death(model).text))
		exposition_add(
			set, METRIC_EXIT_STATUS,
			exposition_whole((uint64_t)(end->signal ? STATUS_OF_SIGNALS + end->signal
								: end->exit_code)));
}

/* Every kind is there from the start, since Prometheus sees no increase in a series that is new. */
static void add_losses(struct exposition *set, const struct model *model,
		       const struct prometheus_run *run)
{
	loss_list losses = losses_list(model);

	VEC_EACH(loss, losses)
		exposition_add_with(set, METRIC_LOST, "kind", loss->key,
				    exposition_whole(loss->count));
	VEC_FREE(losses);
	exposition_add(set, METRIC_LOST_CPU_TIME, exposition_seconds(model->lost.unassigned_ns));
	exposition_add(set, METRIC_WRITE_FAILURES, exposition_whole(run->write_failures));
}

void prometheus_write(struct prometheus *prometheus, buffer *to, const struct model *model,
		      const struct prometheus_run *run)
{
	struct exposition *set = &prometheus->set;

	exposition_begin_update(set);
	exposition_push_label(set, "run", run->name);
	add_run(set, model, run);
	add_losses(set, model, run);
	if (model->readings) {
		event_series_add(&prometheus->events, set, model);
		time_series_add_run(set, model);
		window_series_add(&prometheus->windows, &prometheus->events, set, model);
		split_series_add(&prometheus->splits, &prometheus->events, set, model);
	}
	exposition_write(to, set);
}

void prometheus_free(struct prometheus *prometheus)
{
	if (!prometheus)
		return;
	exposition_free(&prometheus->set);
	event_series_free(&prometheus->events);
	intern_free(&prometheus->windows);
	split_series_free(&prometheus->splits);
	free(prometheus);
}
