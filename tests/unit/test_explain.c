#include <string.h>

#include "base/text.h"
#include "event/builtin.h"
#include "event/meaning.h"
#include "explain/origin.h"
#include "prove/prove.h"
#include "tests/unit/feed.h"
#include "tests/unit/suites.h"
#include "ui/siblings.h"

struct rendering {
	char text[16384];
};

/* Checks that the page fits its width and its character set, and frees it. */
static struct rendering render(struct page *page)
{
	struct rendering all = { "" };

	VEC_EACH(line, page->lines) {
		VEC_EACH(span, line->spans)
			TEXT_APPEND(all.text, "%s", span->text);
		ck_assert_msg(compose_columns(line) <= page->width, "too wide: %s", all.text);
		TEXT_APPEND(all.text, "\n");
	}
	for (const char *at = all.text; *at; at++)
		if (*at != '\n' && ((unsigned char)*at < ' ' || (page->ascii && *at & 0x80)))
			ck_abort_msg("a stray byte at: %.40s", at);
	page_free(page);
	return all;
}

START_TEST(every_builtin_event_has_a_page_that_fits)
{
	struct builtin builtin;
	size_t software = 0;

	for (size_t i = 0; builtin_at(i, &builtin); i++) {
		struct event event = { 0 };
		const struct explain_subject subject = { .info = &event.info };
		struct page page = { .width = PAGE_USUAL_WIDTH, .ascii = true };

		builtin_describe(&builtin, &event);
		software += origin_find(builtin.name) != NULL;
		explain_event(&page, &subject);
		ck_assert(text_starts_with(render(&page).text, builtin.name));
		explain_origin(&page, &subject);
		ck_assert(page.lines.len >= 2 && page.lines.len <= 6);
		render(&page);
	}
	ck_assert_uint_eq(software, 12);
}
END_TEST

START_TEST(every_architecture_draws_its_event_within_the_width)
{
	const struct origin *origin;

	for (size_t i = 0; (origin = origin_at(i)); i++)
		for (enum architecture arch = ARCH_OTHER; arch <= ARCH_ARM64; arch++) {
			const struct origin_location *location = origin_location(origin, arch);
			struct page page = { .width = PAGE_USUAL_WIDTH };

			if (!location->path) {
				ck_assert_int_eq(arch, ARCH_X86);
				continue;
			}
			compose_path(&page, location->path);
			ck_assert_msg(strstr(render(&page).text, origin->event), "%s",
				      origin->event);
		}
}
END_TEST

START_TEST(draws_hook_and_tracepoint_as_neighbours)
{
	struct page page = { .width = PAGE_USUAL_WIDTH, .ascii = true };

	compose_path(&page, origin_location(origin_find("context-switches"), ARCH_X86)->path);
	const struct rendering drawn = render(&page);

	ck_assert_str_eq(drawn.text, "  __schedule\n"
				     "  |- trace_sched_switch ............ sched:sched_switch\n"
				     "  `- context_switch > prepare_task_switch\n"
				     "     `- perf_event_task_sched_out .. context-switches\n");
}
END_TEST

START_TEST(the_overview_has_all_twelve)
{
	struct page page = { .width = PAGE_USUAL_WIDTH };
	const struct origin *origin;
	struct rendering all;

	explain_overview(&page);
	all = render(&page);
	for (size_t i = 0; (origin = origin_at(i)); i++)
		ck_assert_ptr_nonnull(strstr(all.text, origin->event));
}
END_TEST

START_TEST(siblings_and_relations_agree)
{
	const struct origin *origin;
	const char *sibling;

	for (size_t i = 0; (origin = origin_at(i)); i++)
		for (size_t j = 0; (sibling = explain_sibling(origin->event, j)); j++)
			ck_assert_str_eq(explain_related(sibling), origin->event);
	ck_assert_str_eq(explain_sibling("cpu-migrations", 0), "sched:sched_migrate_task");
	ck_assert_ptr_null(explain_sibling("cgroup-switches", 0));
	ck_assert_ptr_null(explain_sibling("cycles", 0));
	ck_assert_ptr_null(explain_related("sched:sched_waking"));
}
END_TEST

START_TEST(a_meaning_is_written_or_left_empty)
{
	ck_assert_str_eq(meaning_of("skb:kfree_skb").text, "a packet was dropped");
	ck_assert_str_eq(meaning_of("syscalls:sys_exit_novel").text, "return from novel");
	ck_assert_str_eq(meaning_of("novel:thing").text, "");
}
END_TEST

START_TEST(a_tracepoints_text_stays_text)
{
	const struct event_info info = { .canonical = "odd:\033[2J", .kind = EVENT_TRACEPOINT };
	struct tracepoint_field field = { .name = "bell\a", .type = "int", .size = 4 };
	const struct tracepoint_format format = { .fields = { &field, 1, 1 } };
	struct page page = { .width = PAGE_USUAL_WIDTH };

	explain_event(&page, &(struct explain_subject){ .info = &info, .format = &format });
	ck_assert_ptr_nonnull(strstr(render(&page).text, "bell\\x07"));
}
END_TEST

START_TEST(hardware_events_and_common_tracepoints_have_notes)
{
	static const char *const tracepoints[] = {
		"sched:sched_waking",     "syscalls:sys_enter_read",
		"syscalls:sys_exit_read", "exceptions:page_fault_user",
		"irq:softirq_entry",      "block:block_rq_issue",
		"kmem:kmalloc",           "signal:signal_deliver",
		"timer:hrtimer_start",
	};
	struct builtin builtin;

	for (size_t i = 0; builtin_at(i, &builtin); i++)
		if (builtin.kind == EVENT_HARDWARE)
			ck_assert_msg(meaning_note(builtin.name, NULL, 0), "%s", builtin.name);
	for (size_t i = 0; i < ARRAY_LEN(tracepoints); i++)
		ck_assert_msg(meaning_note(tracepoints[i], NULL, 0), "%s", tracepoints[i]);
	ck_assert_ptr_nonnull(strstr(meaning_note("syscalls:sys_enter_futex", NULL, 0), "lock"));
	ck_assert_ptr_null(meaning_note("novel:thing", NULL, 0));
}
END_TEST

#define assert_has(text, part) ck_assert_msg(strstr(text, part), "no '%s' in:\n%s", part, text)

static void feed_pair(struct model *model, enum target_kind kind, const char *event,
		      const char *tracepoint, uint64_t own, uint64_t traced)
{
	feed_run(model, kind, "work");
	feed_whole_slot(model);
	feed_event(model, event, STATUS_COUNTED);
	feed_event(model, tracepoint, STATUS_COUNTED);
	feed_reading(model, 1000, 0, COUNTS(EXACTLY(own), EXACTLY(traced)));
}

/* The first comparison of the model's first event. Frees the model. */
static struct rendering verdict(struct model *model, const struct findings *findings, size_t width)
{
	struct comparison comparisons[COMPARISONS_MOST];
	struct page page = { .width = width };
	struct difference totals = difference_make(model, NULL);

	ck_assert(siblings_compare(&totals, findings, model->events.at[0].info.canonical, false,
				   comparisons));
	relation_write(&page, comparisons);
	difference_free(&totals);
	model_free(model);
	return render(&page);
}

START_TEST(a_verdict_is_equal_or_apart_with_the_reason_for_that_side)
{
	static const struct {
		uint64_t own, traced;
		size_t width;
		const char *expected;
	} cases[] = {
		{ 1234, 1234, 200, "1,234\n  Equal." },
		{ 1000, 990, 200, "Apart by 10 (1.0% of the larger)" },
		{ 1000, 990, 200, "lose a few tracepoint hits" },
		{ 990, 1000, 200, "one counter and the other." },
		{ 90000000, 90000001, 200, "Apart by 1 (<0.1% " },
		{ 123456789012, 5, 24, " 123,456,789,012\n" },
	};
	static const struct findings none;
	struct model model = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		feed_pair(&model, TARGET_SYSTEM, "context-switches", "sched:sched_switch",
			  cases[i].own, cases[i].traced);
		const struct rendering said = verdict(&model, &none, cases[i].width);

		assert_has(said.text, cases[i].expected);
	}
}
END_TEST

START_TEST(migrations_of_a_task_are_compared_only_by_pid)
{
	static const struct findings matched = { .matches = { { "cpu-migrations", .own = 7,
								.traced = 7, .threads = 2 } } };
	static const struct findings recorded = { .obstacle = "no kernel" };
	static const struct {
		enum target_kind kind;
		const struct findings *findings;
		const char *expected;
	} cases[] = {
		{ TARGET_COMMAND, &matched,
		  " 7\n  Equal.\n  Matched by the pid field for 2 threads" },
		{ TARGET_COMMAND, &recorded, "cannot be done: no kernel." },
		{ TARGET_CPUS, &matched, "Not compared: the tracepoint fires in the mover" },
		{ TARGET_SYSTEM, &recorded, "Apart by 100 " },
	};
	struct model model = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		feed_pair(&model, cases[i].kind, "cpu-migrations", "sched:sched_migrate_task", 100,
			  0);
		const struct rendering said = verdict(&model, cases[i].findings, 200);

		assert_has(said.text, cases[i].expected);
	}
}
END_TEST

START_TEST(a_stack_that_cannot_be_had_gives_the_reason)
{
	static const struct findings recorded = { .obstacle = "no kernel" };
	struct page page = { .width = PAGE_USUAL_WIDTH };

	evidence_write_stack(&page, &recorded, "sched:sched_switch");
	const struct rendering said = render(&page);

	assert_has(said.text, "Not captured: no kernel.");
}
END_TEST

START_TEST(a_prediction_fails_on_either_side)
{
	const struct prediction range = { FIGURE_FAULTS, .low = 10, .high = 12 };
	const struct prediction relative = { FIGURE_FAULTS, 100, 100, FIGURE_MINOR, .slack = 2 };
	const struct prediction open = { FIGURE_FAULTS, 100, UNBOUNDED, FIGURE_MINOR, .slack = 2 };
	uint64_t values[FIGURES] = { [FIGURE_MINOR] = 11 };

	for (uint64_t value = 0; value < 20; value++) {
		values[FIGURE_FAULTS] = value;
		ck_assert(prediction_holds(&range, values) == (value >= 10 && value <= 12));
		ck_assert(prediction_holds(&relative, values) == (value >= 9 && value <= 13));
		ck_assert(prediction_holds(&open, values) == (value >= 9));
	}
}
END_TEST

START_TEST(an_experiment_past_the_deadline_is_skipped)
{
	struct figure_counters *counters = alloc_array(1, sizeof(*counters));
	const struct proof proof = prove_run(counters, experiment_at(0), clock_now());

	ck_assert_int_eq(proof.outcome, OUTCOME_SKIPPED);
	assert_has(proof.reason, "out of time");
	figure_counters_free(counters);
}
END_TEST

START_TEST(a_proof_fits_a_narrow_page)
{
	struct proof proof = prove_announce(experiment_at(0));

	proof.outcome = OUTCOME_FAILED;
	proof.claims[0] = (struct claim){ .figure = "page-faults",
					  .predicted = "1,000",
					  .measured = "1,001",
					  .outcome = OUTCOME_FAILED };
	for (size_t width = 36; width < 100; width++) {
		struct page page = { .width = width, .ascii = true };

		evidence_write_proof(&page, &proof);
		const struct rendering said = render(&page);

		assert_has(said.text, "1,001");
		assert_has(said.text, "WRONG");
	}
}
END_TEST

SUITE(explain, every_builtin_event_has_a_page_that_fits,
      every_architecture_draws_its_event_within_the_width, draws_hook_and_tracepoint_as_neighbours,
      the_overview_has_all_twelve, siblings_and_relations_agree, a_meaning_is_written_or_left_empty,
      a_tracepoints_text_stays_text, hardware_events_and_common_tracepoints_have_notes,
      a_verdict_is_equal_or_apart_with_the_reason_for_that_side,
      migrations_of_a_task_are_compared_only_by_pid, a_stack_that_cannot_be_had_gives_the_reason,
      a_prediction_fails_on_either_side, an_experiment_past_the_deadline_is_skipped,
      a_proof_fits_a_narrow_page);
