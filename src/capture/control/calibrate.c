#include "capture/control/calibrate.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/worker.h"
#include "capture/control/protocol.h"
#include "capture/count/counter_set.h"
#include "capture/count/thread_watch.h"

enum {
	ROUNDS = 15,
	WARM_UP = 2
};

struct pipes {
	int commands[2], acks[2];
};

/* It sleeps in read(), as a real client does, and so ends when the acks do. */
static void run_client(void *context)
{
	const struct pipes *pipes = context;
	const pid_t tid = gettid();
	char ack[PROTOCOL_ACK_SIZE];

	while (write(pipes->commands[1], &tid, sizeof(tid)) == sizeof(tid) &&
	       read(pipes->acks[0], ack, sizeof(ack)) == sizeof(ack))
		;
}

/* Acks the last command, waits for the next, and reads as the collector would. */
static bool serve(const struct pipes *pipes, struct counter_set *set, struct thread_watch *watch,
		  uint64_t *now_ns)
{
	const struct launch no_command = { 0 };
	pid_t tid;

	if (write(pipes->acks[1], PROTOCOL_ACK, PROTOCOL_ACK_SIZE) != PROTOCOL_ACK_SIZE ||
	    read(pipes->commands[0], &tid, sizeof(tid)) != sizeof(tid))
		return false;
	*now_ns = clock_now();
	counter_set_read(set, &no_command, *now_ns);
	if (watch)
		thread_watch_cut(watch, true);
	return true;
}

static int compare_counts(const void *a, const void *b)
{
	const struct count *left = a, *right = b;

	return (left->value > right->value) - (left->value < right->value);
}

static void measure_rounds(const struct pipes *pipes, struct counter_set *set,
			   struct thread_watch *watch, const struct stream *stream)
{
	const size_t events = set->events.len;
	/* A row for each event, and a last one for the wall time. */
	struct count(*rounds)[ROUNDS] = alloc_array(events + 1, sizeof(*rounds));
	struct count *counts = alloc_array(events, sizeof(*counts));
	struct record_window record = { .head.type = RECORD_EMPTY_WINDOW };
	uint64_t before_ns = 0, now_ns = 0;
	int round = -WARM_UP;

	for (; round < ROUNDS && serve(pipes, set, watch, &now_ns); round++, before_ns = now_ns) {
		for (size_t i = 0; i < events; i++) {
			if (round >= 0)
				rounds[i][round] = count_since(set->counts[i], counts[i]);
			counts[i] = set->counts[i];
		}
		if (round >= 0)
			rounds[events][round].value = now_ns - before_ns;
	}
	for (size_t i = 0; i <= events; i++)
		qsort(rounds[i], ROUNDS, sizeof(struct count), compare_counts);
	for (size_t i = 0; i < events; i++)
		counts[i] = status_has_value(set->events.at[i].info.status)
				    ? rounds[i][ROUNDS / 2]
				    : (struct count){ 0, 1, 0 };
	record.head.time_ns = rounds[events][ROUNDS / 2].value;
	if (round == ROUNDS)
		stream_put(stream, QUEUE_ESSENTIAL, &record.head, sizeof(record), counts,
			   events * sizeof(*counts));
	free(counts);
	free(rounds);
}

static void discard_time(void *context, struct watched_thread *thread)
{
	(void)context;
	thread->time.split = (struct thread_split){ 0 };
}

static void measure(const struct pipes *pipes, const event_list *events, bool reads_threads,
		    const struct stream *stream)
{
	struct target client = { .ids_kind = IDS_THREADS };
	struct thread_watch watch = { .collect = discard_time };
	event_list copies = *events;
	struct error ignored;
	struct counter_set *set;
	pid_t tid;

	if (read(pipes->commands[0], &tid, sizeof(tid)) != sizeof(tid))
		return;
	ids_add(&client.ids, tid);
	VEC_UNSHARE(copies);
	VEC_EACH(event, copies)
		event->info.cgroup[0] = '\0';
	if (!counter_set_open(&set, &copies, &client, &ignored)) {
		set->counters.held_elsewhere = true;
		if (reads_threads)
			thread_watch_open(&watch, &client);
		measure_rounds(pipes, set, reads_threads ? &watch : NULL, stream);
		thread_watch_close(&watch);
		counter_set_free(set);
	}
	VEC_FREE(copies);
	VEC_FREE(client.ids);
}

void calibrate(const event_list *events, bool reads_threads, const struct stream *stream)
{
	struct pipes pipes = { { -1, -1 }, { -1, -1 } };
	struct worker client = { 0 };
	struct error ignored;

	if (pipe2(pipes.commands, O_CLOEXEC) == 0 && pipe2(pipes.acks, O_CLOEXEC) == 0 &&
	    !worker_start(&client, "evtop-client", run_client, &pipes, &ignored))
		measure(&pipes, events, reads_threads, stream);
	file_close(&pipes.acks[1]);
	worker_finish(&client, WORKER_FOREVER);
	for (size_t end = 0; end < 2; end++) {
		file_close(&pipes.commands[end]);
		file_close(&pipes.acks[end]);
	}
}
