#include "cli/prometheus/prometheus_file.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

/* One node_exporter may read several files, and drops any series that two of them have. */
static char *name_run(const char *path)
{
	char *name = alloc_string(basename(path));
	char *ending = strrchr(name, '.');

	if (ending && ending != name && text_equal(ending, ".prom"))
		*ending = '\0';
	return name;
}

int prometheus_file_open(struct prometheus_file *file, const struct settings *settings,
			 struct error *error)
{
	const char *path = settings->prometheus_path;
	const char *const others[] = { settings->output_path, settings->export_path,
				       settings->record_path, "/dev/stdout", "/dev/stderr" };

	if (!path)
		return 0;
	const int code = atomic_file_open(&file->file, path, error);

	for (size_t i = 0; !code && i < ARRAY_LEN(others); i++)
		if (others[i] && file_is_same(path, others[i])) {
			error_describe(error, "will not replace '%s': other output goes there too",
				       path);
			error_advise(error, "Give --prometheus a file of its own.");
			return -EBUSY;
		}
	if (code)
		return code;
	file->metrics = prometheus_new(settings->layout.rows);
	file->name = name_run(path);
	file->run = (struct prometheus_run){ .name = file->name,
					     .version = EVTOP_VERSION,
					     .interval_ns = settings->capture.interval_ns };
	return 0;
}

/* A reading that waited in the queue is as old as that, however new the file is. */
static uint64_t time_of_reading(const struct model *model)
{
	const uint64_t age_ns = clock_now() - (model->monotonic_ns + model->spans[SPAN_RUN].to_ns);

	return clock_from_timespec(clock_time_of_day_in(0)) - age_ns;
}

static int rewrite(struct prometheus_file *file, const struct model *model, struct error *error)
{
	buffer text = { 0 };

	file->run.reading_ns = time_of_reading(model);
	prometheus_write(file->metrics, &text, model, &file->run);
	const int code = atomic_file_replace(&file->file, &text, error);

	file->run.write_failures += code != 0;
	VEC_FREE(text);
	return code;
}

bool prometheus_file_update(struct prometheus_file *file, const struct model *model,
			    struct error *news)
{
	const bool was_failing = file->failing;

	if (!file->run.interval_ns || !model->monotonic_ns || model->ended ||
	    (file->begun && file->interval_end_ns == model->spans[SPAN_INTERVAL].to_ns))
		return false;
	file->begun = true;
	file->interval_end_ns = model->spans[SPAN_INTERVAL].to_ns;
	file->failing = rewrite(file, model, news) != 0;
	if (file->failing)
		TEXT_APPEND(news->cause, "; the run goes on, and each interval tries again");
	else
		error_describe(news, "'%s' is up to date again", file->file.path);
	return file->failing != was_failing;
}

int prometheus_file_close(struct prometheus_file *file, const struct model *model,
			  struct error *error)
{
	const int code = file->metrics && model->ended ? rewrite(file, model, error) : 0;

	if (code)
		error_advise(error, "It does not have the final counts.");
	atomic_file_close(&file->file);
	prometheus_free(file->metrics);
	free(file->name);
	*file = (struct prometheus_file){ 0 };
	return code;
}
