/* The ledger, with a real queue, and a model that takes what it sends. */
#include "base/clock.h"
#include "model/time/time_split.h"
#include "stream/time_ledger.h"
#include "tests/unit/feed_time.h"
#include "tests/unit/suites.h"

enum {
	UNNAMED = 100, /* is added to a site's number, until it is sent */
};

struct bench {
	struct stream stream;
	struct time_ledger ledger;
	struct model model;
	uint32_t named; /* how many sites are known */
};

static bool find_site(void *context, uint32_t *site)
{
	const struct bench *bench = context;

	if (*site - UNNAMED > bench->named)
		return false;
	*site -= UNNAMED;
	return true;
}

/* Its queue is full once it holds that many bytes. */
static struct bench *bench_new(size_t queue_limit)
{
	struct bench *bench = alloc_array(1, sizeof(*bench));

	bench->stream.queue = queue_new(queue_limit);
	bench->stream.start_ns = clock_now() - 1;
	bench->ledger = (struct time_ledger){ &bench->stream, find_site, .context = bench };
	feed_engine_run(&bench->model);
	feed_timing(&bench->model, 0, 10);
	for (int i = 0; i < 4; i++)
		feed_site(&bench->model, CAUSE_FUTEX, (char[]){ (char)('a' + i), 0 }, "", "main");
	bench->named = 1;
	return bench;
}

static void bench_free(struct bench *bench)
{
	time_ledger_free(&bench->ledger);
	queue_free(bench->stream.queue);
	model_free(&bench->model);
	free(bench);
}

static void fill_queue(struct bench *bench)
{
	struct record_overhead record = { .head.type = RECORD_OVERHEAD };

	stream_put(&bench->stream, QUEUE_URGENT, &record.head, sizeof(record), NULL, 0);
}

/* Returns how many records the ledger sent. */
static size_t deliver(struct bench *bench, enum queue_priority priority)
{
	size_t count = 0;

	time_ledger_send(&bench->ledger, priority);
	fill_queue(bench); /* so that taking does not wait */
	const byte_list *bytes = queue_take(bench->stream.queue);

	for (size_t at = 0; at < bytes->len;) {
		const struct record *record = (const void *)(bytes->at + at);

		ck_assert_int_eq(model_apply(&bench->model, record), 0);
		count += record->type == RECORD_TIME;
		at += record->size;
	}
	return count;
}

static void pass_seconds(struct bench *bench, uint64_t seconds)
{
	bench->stream.start_ns -= seconds * NS_PER_S;
}

static void block(struct bench *bench, uint32_t site, uint64_t ns, enum culprit_kind by)
{
	const struct timed_wait wait = BLOCKED(UNNAMED + site, ns, 1, .culprit_kind = by);

	time_ledger_add_parts(&bench->ledger, "worker", PARTS(0, 0, ns), false);
	time_ledger_add_wait(&bench->ledger, "worker", &wait);
}

static void run(struct bench *bench, const char *comm, uint64_t ns)
{
	time_ledger_add_parts(&bench->ledger, comm, PARTS(ns), true);
}

static uint64_t waited_at(const struct time_account *account, uint32_t site)
{
	uint64_t ns = 0;

	VEC_EACH(wait, account->waits)
		ns += wait->key.site == site ? wait->ns : 0;
	return ns;
}

static const struct time_account *worker_of(const struct bench *bench)
{
	ck_assert_str_eq(bench->model.time.groups.at[0].name, "worker");
	return &bench->model.time.groups.at[0].time;
}

static const struct window_row *row_of(const struct bench *bench, const char *name)
{
	const struct window_row *row = windows_find(&bench->model.windows, WINDOW_CONTROL, name);

	ck_assert_ptr_nonnull(row);
	return row;
}

START_TEST(each_name_is_sent_once_and_then_forgotten)
{
	struct bench *bench = bench_new(1 << 20);

	run(bench, "worker", 10);
	run(bench, "janitor", 7);
	run(bench, "worker", 20);
	block(bench, 1, 100, CULPRIT_TIMER);
	block(bench, 1, 300, CULPRIT_TIMER);
	ck_assert_uint_eq(deliver(bench, QUEUE_DROPPABLE), 2);
	ck_assert_uint_eq(deliver(bench, QUEUE_DROPPABLE), 0);
	const struct time_account *worker = worker_of(bench);

	ck_assert(worker->parts[PART_RUNNING] == 30 && worker->parts[PART_BLOCKED] == 400);
	ck_assert(worker->waits.len == 1 && worker->waits.at[0].count == 2);
	ck_assert_uint_eq(worker->waits.at[0].longest_ns, 300);
	ck_assert_uint_eq(bench->model.time.groups.at[0].threads, 2);
	bench_free(bench);
}
END_TEST

START_TEST(an_ongoing_wait_is_withdrawn_even_if_nothing_else_happens)
{
	struct bench *bench = bench_new(1 << 20);

	block(bench, 1, 100, CULPRIT_NOT_YET);
	time_ledger_forget_ongoing(&bench->ledger);
	block(bench, 1, 150, CULPRIT_NOT_YET);
	deliver(bench, QUEUE_DROPPABLE);
	ck_assert(worker_of(bench)->ongoing.len == 1 && worker_of(bench)->ongoing.at[0].ns == 150);
	ck_assert_uint_eq(deliver(bench, QUEUE_DROPPABLE), 1);
	ck_assert_uint_eq(worker_of(bench)->ongoing.len, 0);
	ck_assert_uint_eq(deliver(bench, QUEUE_DROPPABLE), 0);
	bench_free(bench);
}
END_TEST

START_TEST(a_wait_follows_its_parts_once_its_site_is_known)
{
	struct bench *bench = bench_new(1 << 20);

	run(bench, "worker", 1);
	block(bench, 1, 10, CULPRIT_TIMER);
	block(bench, 2, 200, CULPRIT_TIMER);
	block(bench, 3, 3000, CULPRIT_TIMER);
	deliver(bench, QUEUE_DROPPABLE);
	ck_assert(worker_of(bench)->parts[PART_BLOCKED] == 3210 &&
		  worker_of(bench)->waits.len == 1);
	bench->named = 2;
	deliver(bench, QUEUE_DROPPABLE);
	ck_assert_uint_eq(waited_at(worker_of(bench), 2), 200);
	deliver(bench, QUEUE_ESSENTIAL);
	ck_assert_uint_eq(waited_at(worker_of(bench), 0), 3000);
	ck_assert_uint_eq(worker_of(bench)->parts[PART_BLOCKED], 3210);
	ck_assert_uint_eq(bench->model.time.groups.at[0].threads, 1);
	bench_free(bench);
}
END_TEST

START_TEST(only_a_site_that_is_itself_overdue_is_given_up)
{
	struct bench *bench = bench_new(1 << 20);

	/* For twelve seconds some site is always late, but none for more than four. */
	for (uint32_t site = 2; site <= 4; site++) {
		block(bench, site, 10, CULPRIT_TIMER);
		deliver(bench, QUEUE_DROPPABLE);
		pass_seconds(bench, 4);
		bench->named = site;
	}
	block(bench, 5, 500, CULPRIT_TIMER);
	deliver(bench, QUEUE_DROPPABLE);
	ck_assert(worker_of(bench)->waits.len == 3 && !waited_at(worker_of(bench), 0));
	pass_seconds(bench, 6);
	block(bench, 6, 7000, CULPRIT_TIMER);
	deliver(bench, QUEUE_DROPPABLE);
	ck_assert_uint_eq(waited_at(worker_of(bench), 0), 500);
	bench_free(bench);
}
END_TEST

START_TEST(what_a_full_queue_drops_comes_later_and_once)
{
	struct bench *bench = bench_new(1);

	run(bench, "worker", 5);
	block(bench, 1, 100, CULPRIT_TIMER);
	fill_queue(bench);
	ck_assert_uint_eq(deliver(bench, QUEUE_DROPPABLE), 0);
	block(bench, 1, 20, CULPRIT_TIMER);
	ck_assert_uint_eq(deliver(bench, QUEUE_DROPPABLE), 1);
	ck_assert_uint_eq(deliver(bench, QUEUE_ESSENTIAL), 0);
	ck_assert(worker_of(bench)->parts[PART_RUNNING] == 5 &&
		  waited_at(worker_of(bench), 1) == 120);
	ck_assert_uint_eq(bench->model.time.groups.at[0].threads, 1);
	bench_free(bench);
}
END_TEST

START_TEST(instances_do_not_pile_up_behind_a_full_queue)
{
	struct bench *bench = bench_new(0);

	time_ledger_open_window(&bench->ledger, "step", 0, true);
	time_ledger_close_window(&bench->ledger, true, 0);
	deliver(bench, QUEUE_DROPPABLE);
	ck_assert_uint_eq(bench->ledger.instances.len, 1);
	ck_assert_uint_eq(bench->ledger.lost_instances, 0);
	pass_seconds(bench, 11);
	deliver(bench, QUEUE_DROPPABLE);
	ck_assert_uint_eq(bench->ledger.lost_instances, 1);
	ck_assert_uint_eq(bench->ledger.instances.len, 0);
	bench_free(bench);
}
END_TEST

START_TEST(windows_nest_and_cross_the_gate_and_go_whole)
{
	struct bench *bench = bench_new(1 << 20);
	struct time_ledger *ledger = &bench->ledger;

	run(bench, "worker", 1);
	time_ledger_open_window(ledger, WINDOW_UNNAMED, 1, false);
	run(bench, "worker", 2);
	time_ledger_open_window(ledger, "outer", 3, true);
	run(bench, "janitor", 4);
	time_ledger_open_window(ledger, "inner", 7, true);
	run(bench, "worker", 8);
	ck_assert(time_ledger_close_window(ledger, false, 0));
	block(bench, 2, 50, CULPRIT_TIMER);
	ck_assert(time_ledger_close_window(ledger, true, 0));
	run(bench, "worker", 16);
	ck_assert(time_ledger_close_window(ledger, true, 0));
	ck_assert(!time_ledger_close_window(ledger, true, 0));
	deliver(bench, QUEUE_DROPPABLE);
	ck_assert_uint_eq(row_of(bench, WINDOW_UNNAMED)->time.parts[PART_RUNNING], 14);
	ck_assert_uint_eq(bench->model.windows.rows.len, 1);
	bench->named = 2;
	deliver(bench, QUEUE_DROPPABLE);
	ck_assert_uint_eq(row_of(bench, "inner")->time.parts[PART_RUNNING], 8);
	ck_assert_uint_eq(row_of(bench, "outer")->time.parts[PART_RUNNING], 28);
	ck_assert_uint_eq(waited_at(&row_of(bench, "outer")->time, 2), 50);
	ck_assert_uint_eq(row_of(bench, "outer")->part_ns[PART_BLOCKED].count, 1);
	bench_free(bench);
}
END_TEST

START_TEST(a_window_that_never_ends_counts_up_to_where_its_name_began_again)
{
	for (int flags = 0; flags <= WINDOW_UNFINISHED; flags++) {
		struct bench *bench = bench_new(1 << 20);

		time_ledger_open_window(&bench->ledger, "step", 0, true);
		block(bench, 1, 1, CULPRIT_TIMER);
		time_ledger_open_window(&bench->ledger, "step", 1, true);
		block(bench, 1, 20, CULPRIT_TIMER);
		time_ledger_close_window(&bench->ledger, true, 0);
		block(bench, 1, 300, CULPRIT_TIMER);
		time_ledger_close_window(&bench->ledger, true, (uint16_t)flags);
		deliver(bench, QUEUE_ESSENTIAL);
		const struct window_row *row = row_of(bench, "step");

		ck_assert_uint_eq(row->time.parts[PART_BLOCKED], flags ? 20 + 1 : 20 + 321);
		ck_assert_uint_eq(waited_at(&row->time, 1), row->time.parts[PART_BLOCKED]);
		ck_assert_uint_eq(row->part_ns[PART_BLOCKED].count, flags ? 1 : 2);
		bench_free(bench);
	}
}
END_TEST

SUITE(time_ledger, each_name_is_sent_once_and_then_forgotten,
      an_ongoing_wait_is_withdrawn_even_if_nothing_else_happens,
      a_wait_follows_its_parts_once_its_site_is_known,
      only_a_site_that_is_itself_overdue_is_given_up, what_a_full_queue_drops_comes_later_and_once,
      instances_do_not_pile_up_behind_a_full_queue, windows_nest_and_cross_the_gate_and_go_whole,
      a_window_that_never_ends_counts_up_to_where_its_name_began_again);
