#include "prove/matcher.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "kernel/host/cpu.h"
#include "kernel/perf/perf.h"

/* Every hit on the machine is tested against each thread's filter. */
enum {
	THREADS_MOST = 64,
	FILES_MOST = 2048,
};

static const struct {
	enum figure own, traced;
} pairs[MATCHES_MOST] = {
	{ FIGURE_MIGRATIONS, FIGURE_MOVES_MATCHED },
	{ FIGURE_TASK_CLOCK, FIGURE_OWN_RUNTIME },
};

const char *matcher_event(size_t index)
{
	return index < ARRAY_LEN(pairs) ? figure_spec(pairs[index].own)->event : NULL;
}

static void close_thread(struct matched_thread *thread)
{
	VEC_EACH(fd, thread->fds)
		close(*fd);
	VEC_FREE(thread->fds);
}

static int add_counter(struct matched_thread *thread, struct event *event, struct perf_place place)
{
	int fd;

	event->attr.disabled = 1;
	fd = perf_open_event(event, &event->attr, place, -1);
	if (fd >= 0)
		*VEC_PUSH(thread->fds) = fd;
	return MIN(fd, 0);
}

static int open_thread(struct matcher *matcher, const struct figure_counters *counters, pid_t tid,
		       const id_set *cpus)
{
	struct matched_thread thread = { .tid = tid };
	struct event event = { .attr = counters->by_figure[pairs[matcher->index].own].attr };
	int code = add_counter(&thread, &event, (struct perf_place){ tid, -1 });

	event.attr = counters->by_figure[pairs[matcher->index].traced].attr;
	TEXT_FORMAT(event.filter, "pid == %d", tid);
	for (size_t i = 0; i < cpus->len && !code; i++)
		code = add_counter(&thread, &event, (struct perf_place){ -1, cpus->at[i] });
	if (code) {
		close_thread(&thread);
		return code;
	}
	VEC_EACH(fd, thread.fds)
		ioctl(*fd, PERF_EVENT_IOC_ENABLE, 0);
	*VEC_PUSH(matcher->threads) = thread;
	return 0;
}

static void add_counts(struct match *match, const struct matched_thread *thread)
{
	VEC_EACH(fd, thread->fds) {
		uint64_t count;

		if (read(*fd, &count, sizeof(count)) == sizeof(count))
			*(fd == thread->fds.at ? &match->own : &match->traced) += count;
	}
	match->threads++;
}

/* Returns the ids that have no counters. A thread that is gone must go: its id will be reused. */
static id_set retire(struct matcher *matcher, const id_set *tids)
{
	id_set fresh = *tids;

	VEC_UNSHARE(fresh);
	for (size_t i = matcher->threads.len; i-- > 0;) {
		struct matched_thread *thread = &matcher->threads.at[i];

		ids_remove(&fresh, thread->tid);
		if (ids_contain(tids, thread->tid))
			continue;
		add_counts(&matcher->past, thread);
		close_thread(thread);
		*thread = matcher->threads.at[--matcher->threads.len];
	}
	return fresh;
}

struct match matcher_update(struct matcher *matcher, struct figure_counters *counters,
			    const id_set *tids)
{
	const char *obstacle = figure_counters_get(counters, pairs[matcher->index].own)->obstacle;
	const bool resting = !matcher->threads.len;
	id_set fresh = retire(matcher, tids), cpus = cpu_online();
	const size_t most = MIN(THREADS_MOST, FILES_MOST / (cpus.len + 1));
	struct match match;

	/* Figures from before a pause would not cover the time that is given for them. */
	if (resting && tids->len) {
		matcher->past = (struct match){ 0 };
		matcher->start_ns = 0;
	}
	match = matcher->past;
	if (!obstacle[0])
		obstacle = figure_counters_get(counters, pairs[matcher->index].traced)->obstacle;
	TEXT_COPY(match.reason,
		  obstacle[0] ? obstacle : "the target had ended when this page was opened");
	if (!matcher->start_ns)
		matcher->start_ns = clock_now();
	for (size_t i = 0; i < fresh.len && !obstacle[0]; i++) {
		const int code = matcher->threads.len < most
					 ? open_thread(matcher, counters, fresh.at[i], &cpus)
					 : -EMFILE;

		if (code && code != -ESRCH && !match.left_out++)
			figure_counters_explain(match.reason, code, true);
	}
	VEC_EACH(thread, matcher->threads)
		add_counts(&match, thread);
	if (matcher->threads.len)
		match.elapsed_ns = matcher->past.elapsed_ns = clock_now() - matcher->start_ns;
	match.event = matcher_event(matcher->index);
	VEC_FREE(fresh);
	VEC_FREE(cpus);
	return match;
}

void matcher_free(struct matcher *matcher)
{
	VEC_EACH(thread, matcher->threads)
		close_thread(thread);
	VEC_FREE(matcher->threads);
}
