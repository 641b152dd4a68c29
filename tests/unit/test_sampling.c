#include <string.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "capture/sample/hook_frames.h"
#include "capture/sample/profile_filter.h"
#include "capture/sample/profile_reader.h"
#include "model/model.h"
#include "model/window/windows.h"
#include "stream/stack_table.h"
#include "tests/unit/suites.h"

/* Far above the highest pid, so that /proc knows nothing of them. */
enum {
	PARENT = 1 << 30,
	CHILD
};

static void note_mapping(struct address_spaces *spaces, pid_t pid, const char *path,
			 uint64_t time_ns)
{
	struct {
		struct perf_event_header header;
		int32_t pid, tid;
		uint64_t start, length, unused[4];
		uint32_t protection, flags;
		char path[24];
		uint64_t time_ns;
	} record = { { PERF_RECORD_MMAP2, 0, sizeof(record) },
		     pid,
		     pid,
		     0x1000,
		     0x1000,
		     { 0 },
		     ~0U,
		     0,
		     "",
		     time_ns };

	TEXT_COPY(record.path, path);
	address_spaces_note(spaces, &record.header);
}

static void note_task(struct address_spaces *spaces, uint32_t type, pid_t pid, uint64_t time_ns)
{
	const struct {
		struct perf_event_header header;
		int32_t ids[4];
		uint64_t time_ns;
	} record = { { type, 0, sizeof(record) }, { pid, PARENT, pid, PARENT }, time_ns };

	address_spaces_note(spaces, &record.header);
}

/* Applies all that is queued, and returns how many records of that type there were. */
static size_t apply_queued(struct model *model, struct queue *queue, enum record_type type)
{
	const struct record_sampling sampling = {
		{ sizeof(sampling), RECORD_SAMPLING, 0, 0 }, 0, 1, "cycles", ""
	};
	size_t count = 0;

	ck_assert_int_eq(model_apply(model, &sampling.head), 0);
	queue_close(queue);
	for (const byte_list *batch; (batch = queue_take(queue));)
		for (size_t at = 0; at < batch->len;) {
			const struct record *record = (const void *)(batch->at + at);

			if (model_apply(model, record))
				ck_abort_msg("a record of type %u was refused", record->type);
			count += record->type == type;
			at += record->size;
		}
	return count;
}

static const char *name_at(const struct symtab *symtab, uint64_t address)
{
	const struct symtab_entry *entry = symtab_find_entry(symtab, address, UINT32_MAX);

	return entry ? symtab->names.at + entry->name : NULL;
}

START_TEST(the_highest_rank_wins_whether_sorted_or_not)
{
	struct symtab symtab = { 0 };

	symtab_add(&symtab, 100, 100, 1, "outer");
	symtab_add(&symtab, 120, 10, 2, "inner");
	symtab_add(&symtab, 125, 10, 0, "hidden");
	symtab_add(&symtab, UINT64_MAX - 1, 200, 9, "wraps");
	for (int round = 0; round < 2; round++) {
		ck_assert_pstr_eq(name_at(&symtab, 99), NULL);
		ck_assert_pstr_eq(name_at(&symtab, 129), "inner");
		ck_assert_pstr_eq(name_at(&symtab, 130), "outer");
		ck_assert_pstr_eq(name_at(&symtab, 199), "outer");
		ck_assert_pstr_eq(name_at(&symtab, 200), NULL);
		symtab_sort(&symtab);
	}
	symtab_free(&symtab);
}
END_TEST

START_TEST(a_daemon_keeps_the_mappings_of_its_parent)
{
	struct address_spaces spaces = { 0 };

	note_mapping(&spaces, PARENT, "/daemon", 1);
	note_task(&spaces, PERF_RECORD_FORK, CHILD, 2);
	note_task(&spaces, PERF_RECORD_EXIT, PARENT, 3);
	address_spaces_prune(&spaces, 100 * NS_PER_S);
	ck_assert_ptr_nonnull(address_spaces_find(&spaces, CHILD, 0x1800, 100 * NS_PER_S));
	note_task(&spaces, PERF_RECORD_EXIT, CHILD, 101 * NS_PER_S);
	address_spaces_prune(&spaces, 200 * NS_PER_S);
	ck_assert_ptr_null(spaces.processes);
}
END_TEST

START_TEST(windows_beyond_the_limit_share_a_name)
{
	const struct stream stream = { .queue = queue_new(1 << 30) };
	struct window_stack stack = { .stream = &stream, .gate = EDGE_OPEN };
	const struct engine_open_rows none = { 0 };
	struct model model = { 0 };
	uint32_t last = 0;

	for (int i = 0; i < SCOPES_MAX + 10; i++) {
		struct edge edge = { .type = EDGE_BEGIN };

		TEXT_FORMAT(edge.name, "w%d", i);
		window_stack_follow(&stack, &edge);
		last = window_stack_number(&stack, 1, &none);
		window_stack_follow(&stack, &(struct edge){ .type = EDGE_END });
	}
	ck_assert_uint_eq(apply_queued(&model, stream.queue, RECORD_MESSAGE), 1);
	ck_assert(profile_is_inside(&model.profile, last, WINDOW_OVERFLOW));
	ck_assert(profile_is_inside(&model.profile, 8, "w7"));
	window_stack_free(&stack);
	queue_free(stream.queue);
	model_free(&model);
}
END_TEST

static struct stream stream_new(size_t limit)
{
	return (struct stream){ .queue = queue_new(limit), .stacks = stack_table_new(1 << 20) };
}

static void stream_free(const struct stream *stream)
{
	queue_free(stream->queue);
	stack_table_free(stream->stacks);
}

START_TEST(frames_beyond_the_limit_share_a_name)
{
	const struct stream stream = stream_new(1 << 30);
	struct model model = { 0 };
	uint32_t last = 0, next;
	char name[1024];

	memset(name, 'x', sizeof(name));
	name[sizeof(name) - 1] = '\0';
	for (uint32_t i = 0;; i++, last = next) {
		char path[16];

		TEXT_FORMAT(path, "%u", i);
		if ((next = stack_table_frame(&stream, name, path, name, false)) == last)
			break;
	}
	ck_assert_uint_eq(stack_table_frame(&stream, name, "0", name, false), 1);
	ck_assert_uint_eq(apply_queued(&model, stream.queue, RECORD_FRAME), last);
	ck_assert_str_eq(profile_frame(&model.frames, last).function, "(too many symbols)");
	stream_free(&stream);
	model_free(&model);
}
END_TEST

START_TEST(stacks_are_shared_and_their_numbers_start_again_when_the_table_is_full)
{
	const uint32_t room = STACKED_FRAMES_MAX / STACK_DEPTH_MAX;
	const struct stream stream = stream_new(1 << 30);
	struct record_site site = { .head.type = RECORD_SITE };
	struct numbered_stack stack = { .depth = STACK_DEPTH_MAX };
	struct model model = { 0 };

	for (uint32_t i = 0; i < STACK_DEPTH_MAX; i++)
		stack.at[i].frame = stack_table_frame(&stream, "caller", "", "", false);
	for (uint32_t i = 0; i < 2 * (room + 2); i++) {
		stack.at[0].frame =
			stack_table_frame(&stream, number_plain(i / 2).text, "", "", false);
		ck_assert(stack_table_put(&stream, QUEUE_DROPPABLE, &site.head, sizeof(site),
					  &site.stack, &stack));
		ck_assert_uint_eq(site.stack, i / 2 % room + 1);
	}
	ck_assert_uint_eq(apply_queued(&model, stream.queue, RECORD_STACK), room + 2);
	for (uint32_t i = 0; i < model.why.sites.len; i++) {
		const struct frame_numbers kept = site_stack(&model.why, &model.why.sites.at[i]);

		ck_assert(text_equal(frames_text(&model.frames, kept.at[0]).function,
				     number_plain(i / 2).text));
	}
	ck_assert_uint_eq(model.why.sites.len, 2 * (size_t)(room + 2));
	stream_free(&stream);
	model_free(&model);
}
END_TEST

START_TEST(a_full_queue_costs_samples_but_no_symbol_or_scope)
{
	const struct stream stream = stream_new(0);
	const struct profile_sample sample = { .head = { { PERF_RECORD_SAMPLE,
							   PERF_RECORD_MISC_USER, sizeof(sample) },
							 0x1800,
							 PARENT,
							 PARENT,
							 5 } };
	struct profile_filter *filter = alloc_array(1, sizeof(*filter));
	struct model model = { 0 };
	struct profile_plan plan = { 0 };
	struct rings rings = { 0 };

	filter->stream = filter->stack.stream = &stream;
	filter->plan = &plan;
	filter->rings = &rings;
	(void)VEC_PUSH(filter->tagged);
	(void)VEC_PUSH(filter->switched_off);
	(void)VEC_PUSH(plan.sampled);
	(void)VEC_PUSH(rings.each);
	*VEC_PUSH(filter->edges) = (struct edge){ .time_ns = 5, .type = EDGE_OPEN_AS_WINDOW };
	*VEC_PUSH(filter->edges) = (struct edge){ .time_ns = 7, .type = EDGE_CLOSED };
	for (uint64_t time_ns = 4; time_ns <= 7; time_ns++)
		ring_records_add(&filter->records, (struct ring_entry){ .time_ns = time_ns },
				 &sample.head.header);
	filter->names.stream = &stream;
	filter->names.symbolizer = &filter->symbolizer;
	profile_filter_pass(filter, UINT64_MAX);
	ck_assert_uint_eq(filter->dropped, 2);
	ck_assert_uint_eq(apply_queued(&model, stream.queue, RECORD_SAMPLE), 0);
	ck_assert_uint_eq(model.frames.frames.len, 1);
	ck_assert_uint_eq(model.profile.scopes.len, 1);
	VEC_FREE(rings.each);
	profile_plan_free(&plan);
	profile_filter_free(filter);
	free(filter);
	stream_free(&stream);
	model_free(&model);
}
END_TEST

START_TEST(a_hook_is_told_by_its_way_in_or_by_its_program)
{
	static const char *const whole[] = { "memcpy", "bpf_prog_1f_publish", "bpf_trace_run4",
					     "__schedule" };
	static const char *const cut[] = { "bpf_prog_6e_on_sched_switch" };
	static const char *const of_softirq[] = { "bpf_prog_68_on_softirq_entry", "bpf_trace_run1",
						  "__bpf_trace_softirq", "__do_softirq",
						  "bpf_trace_run4" };
	static const char *const foreign[] = { "bpf_prog_2a_sd_fw_egress", "ip_output" };

	ck_assert_uint_eq(hook_frames_count(whole, ARRAY_LEN(whole)), 3);
	ck_assert_uint_eq(hook_frames_count(cut, ARRAY_LEN(cut)), 1);
	ck_assert_uint_eq(hook_frames_count(foreign, ARRAY_LEN(foreign)), 0);
	ck_assert_uint_eq(hook_frames_count(of_softirq, ARRAY_LEN(of_softirq)), 3);
}
END_TEST

SUITE(sampling, a_hook_is_told_by_its_way_in_or_by_its_program,
      the_highest_rank_wins_whether_sorted_or_not, a_daemon_keeps_the_mappings_of_its_parent,
      windows_beyond_the_limit_share_a_name, frames_beyond_the_limit_share_a_name,
      stacks_are_shared_and_their_numbers_start_again_when_the_table_is_full,
      a_full_queue_costs_samples_but_no_symbol_or_scope);
