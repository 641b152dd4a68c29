#include <errno.h>
#include <json.h>
#include <string.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "model/stack/breakdown.h"
#include "output/export/export.h"
#include "output/footer/footer.h"
#include "tests/unit/feed.h"
#include "tests/unit/suites.h"

#define SWITCH(cause, ...) ((struct site_info){ SUBJECT_SWITCHES, (cause), .detail = __VA_ARGS__ })
#define FAULT(cause, flags)                                                                        \
	((struct site_info){ SUBJECT_FAULTS, (cause), (flags), .function = "fill" })

static void ask(struct model *model, uint64_t time_ns, const char *note)
{
	struct record_why record = { .head = { 0, RECORD_WHY, 0, time_ns } };

	TEXT_COPY(record.note, note);
	ck_assert_int_eq(feed_try(model, &record, sizeof(record), NULL, 0), 0);
}

static uint32_t add_frame(struct model *model, uint16_t flags, const char *function,
			  const char *path, const char *source)
{
	const struct record head = { .type = RECORD_FRAME, .flags = flags };
	char text[512] = "";

	TEXT_FORMAT(text, "%.127s%c%s%c%s", function, 0, path, 0, source);
	ck_assert_int_eq(feed_try(model, &head, sizeof(head), text, sizeof(text)), 0);
	return (uint32_t)model->frames.frames.len;
}

static int try_stack(struct model *model, uint32_t number, uint32_t inner, uint32_t outer)
{
	const struct record_stack record = { { .type = RECORD_STACK }, number, 2 };

	return feed_try(model, &record, sizeof(record), (uint32_t[]){ inner, outer },
			2 * sizeof(uint32_t));
}

static int try_site(struct model *model, struct site_info site, uint32_t stack)
{
	struct record_site record = {
		.head.type = RECORD_SITE,
		.key = { (uint16_t)site.subject, (uint16_t)site.cause, site.flags,
			 .frame = add_frame(model, 0, site.function, site.object, site.source) },
		.stack = stack,
	};

	memcpy(record.key.detail, site.detail, sizeof(site.detail));
	return feed_try(model, &record, sizeof(record), NULL, 0);
}

/* `words` are pairs of a site and its hits. */
static int try_hits(struct model *model, const uint64_t *words, size_t length)
{
	const struct record_causes record = { .head.type = RECORD_CAUSES };
	struct site_hits hits[2];

	for (size_t i = 0; i < length / 2; i++)
		hits[i] = (struct site_hits){ words[2 * i], words[2 * i + 1] };
	return feed_try(model, &record, sizeof(record), hits, length / 2 * sizeof(*hits));
}

static void see(struct model *model, struct site_info site, uint64_t hits)
{
	const uint32_t inner = add_frame(model, FRAME_KERNEL, "schedule", "", "");

	ck_assert_int_eq(
		try_stack(model, 1, inner, add_frame(model, 0, "tick", "/bin/work", "timer.c:31")),
		0);
	ck_assert_int_eq(try_site(model, site, 1), 0);
	ck_assert_int_eq(try_hits(model, WORDS(model->why.sites.len - 1, hits)), 0);
}

/* 100 switches, 90 of which were seen. */
static struct model switching(uint64_t since_ns)
{
	struct model model = { 0 };

	feed_whole_slot(&model);
	feed_event(&model, "cs", STATUS_COUNTED);
	ask(&model, since_ns, "a note");
	see(&model, SWITCH(CAUSE_PREEMPTED, "rival", "spin", "", "work"), 30);
	see(&model, SWITCH(CAUSE_SLEEP, "", "nap", "timer.c:9", "work"), 20);
	see(&model, SWITCH(CAUSE_SLEEP, "", "tick", "timer.c:31", "work"), 40);
	feed_reading(&model, 3 * NS_PER_S, 0, COUNTS(EXACTLY(100)));
	return model;
}

static void expect_causes(const struct model *model, const struct model *baseline, size_t id,
			  const char *expected)
{
	struct breakdown breakdown;
	char text[256] = "";

	if (!breakdown_make(&breakdown, model, baseline, &model->events.at[id]))
		TEXT_COPY(text, "none");
	VEC_EACH(cause, breakdown.causes)
		TEXT_APPEND(text, "%s%s %s", *text ? ", " : "",
			    names_cause(&model->names, cause->cause),
			    number_plain(cause->count).text);
	ck_assert_str_eq(text, expected);
	breakdown_free(&breakdown);
}

static void expect_json(const struct model *model, const char *pointer, const char *expected)
{
	json_object *root, *found;
	char text[16384];
	FILE *out = fmemopen(text, sizeof(text), "w");

	export_write(model, out);
	fclose(out);
	root = json_tokener_parse(text);
	ck_assert_msg(json_pointer_get(root, pointer, &found) == 0, "no %s", pointer);
	ck_assert_str_eq(json_object_to_json_string_ext(found, JSON_C_TO_STRING_PLAIN), expected);
	json_object_put(root);
}

static void expect_text(const struct model *model, const char *part)
{
	buffer text = { 0 };

	footer_write(&text, &(struct stat_layout){ .on_terminal = true }, model, model);
	(void)VEC_PUSH(text);
	ck_assert_msg(strstr(text.at, part), "no '%s' in:\n%s", part, text.at);
	for (const char *line = text.at; *line; line = strchr(line, '\n') + 1)
		ck_assert_uint_le(strcspn(line, "\n"), 80);
	VEC_FREE(text);
}

START_TEST(until_the_end_a_gap_is_neither_other_nor_an_excess)
{
	struct model model = switching(0);

	expect_causes(&model, NULL, 0, "sleep 60, preempted 30");
	ck_assert_int_eq(try_hits(&model, WORDS(0, 13)), 0);
	expect_text(&model, "# Why cs: 103 seen so far\n");
	model_free(&model);
}
END_TEST

START_TEST(the_remainder_is_other)
{
	struct model model = switching(0);

	feed_end(&model, (struct end_info){ 0 });
	expect_json(&model, "/causes/cs/0",
		    "{\"cause\":\"sleep\",\"count\":40,\"site\":\"tick\",\"source\":\"timer.c:31\","
		    "\"object\":\"work\",\"detail\":null,\"stack\":[{\"kernel\":true,\"function\":"
		    "\"schedule\"},{\"kernel\":false,\"function\":\"tick\",\"source\":"
		    "\"timer.c:31\",\"object\":\"work\"}]}");
	expect_json(&model, "/causes/cs/1/detail", "\"rival\"");
	expect_json(&model, "/causes/cs/3/count", "10");
	expect_json(&model, "/causes/cs/3/site", "null");
	expect_json(&model, "/why/events/cs", "{\"since_ns\":0,\"total\":100,\"adds_up\":true}");
	expect_text(&model, "# Why cs: 100\n"
			    "#    60   60.0%  sleep: asked to sleep for a time\n"
			    "#    40            tick  timer.c:31\n"
			    "#    20            nap  timer.c:9\n"
			    "#    30   30.0%  preempted: could run, but another task got the CPU\n"
			    "#    30            spin  in work  (by rival)\n"
			    "#    10   10.0%  other: no rule fits, or it was not seen\n"
			    "#\n# About causes\n#   a note\n");
	model_free(&model);
}
END_TEST

START_TEST(late_causes_are_shares_of_what_was_seen_until_a_reset)
{
	struct model model = switching(2 * NS_PER_S), baseline;

	expect_causes(&model, NULL, 0, "sleep 60, preempted 30");
	expect_json(&model, "/why/events/cs",
		    "{\"since_ns\":2000000000,\"total\":90,\"adds_up\":false}");
	expect_text(&model, "90 seen since 2.00 s into the run\n#   60   66.7%  sleep");
	model_copy(&baseline, &model);
	ck_assert_int_eq(try_hits(&model, WORDS(0, 5)), 0);
	feed_reading(&model, 4 * NS_PER_S, 0, COUNTS(EXACTLY(107)));
	feed_end(&model, (struct end_info){ 0 });
	expect_causes(&model, &baseline, 0, "preempted 5, other 2");
	model_free(&model);
	expect_json(&baseline, "/causes/cs/1/stack/0/function", "\"schedule\"");
	model_free(&baseline);
}
END_TEST

START_TEST(hits_beyond_the_count_are_admitted)
{
	struct model model = switching(0);

	ck_assert_int_eq(try_hits(&model, WORDS(0, 13)), 0);
	feed_end(&model, (struct end_info){ 0 });
	expect_json(&model, "/why/events/cs/adds_up", "false");
	expect_text(&model, "103 seen, 3 more than were counted");
	model_free(&model);
	model = switching(0);
	ck_assert_int_eq(try_hits(&model, WORDS(0, 1000000)), 0);
	expect_text(&model, ">99.9%  preempted");
	expect_text(&model, "<0.1%  sleep");
	model_free(&model);
}
END_TEST

START_TEST(each_fault_event_takes_its_own_sites)
{
	struct model model = { 0 };
	struct event_info narrowed;

	feed_whole_slot(&model);
	feed_event(&model, "page-faults", STATUS_COUNTED);
	feed_event(&model, "minor-faults", STATUS_COUNTED);
	feed_event(&model, "major-faults", STATUS_COUNTED);
	feed_event(&model, "faults", STATUS_USER_ONLY);
	narrowed = feed_info(&model, "page-faults");
	narrowed.modes = MODE_KERNEL;
	feed_describe(&model, 4, 0, narrowed);
	feed_event(&model, "cs", STATUS_DENIED);
	feed_reading(&model, 9, 0,
		     COUNTS(EXACTLY(15), EXACTLY(12), EXACTLY(2), EXACTLY(11), EXACTLY(4), { 0 }));
	expect_causes(&model, NULL, 0, "none");
	ask(&model, 0, "");
	see(&model, FAULT(CAUSE_FIRST_TOUCH, 0), 8);
	see(&model, FAULT(CAUSE_COPY_ON_WRITE, SITE_KERNEL), 4);
	see(&model, FAULT(CAUSE_FILE, SITE_MAJOR), 2);
	see(&model, FAULT(CAUSE_INVALID, 0), 1);
	see(&model, SWITCH(CAUSE_SLEEP, ""), 7);
	expect_causes(&model, NULL, 0,
		      "first-touch 8, copy-on-write 4, file-backed 2, invalid-access 1");
	expect_causes(&model, NULL, 1, "first-touch 8, copy-on-write 4");
	expect_causes(&model, NULL, 2, "file-backed 2");
	expect_causes(&model, NULL, 3, "first-touch 8, file-backed 2, invalid-access 1");
	expect_causes(&model, NULL, 4, "none");
	expect_causes(&model, NULL, 5, "none");
	expect_json(&model, "/causes/page-faults/1/kernel", "true");
	expect_json(&model, "/causes/page-faults/2/major", "true");
	expect_json(&model, "/causes/page-faults/3/major", "null");
	expect_text(&model, "fill  (minor, kernel mode)");
	see(&model, FAULT(CAUSE_ANONYMOUS, SITE_MODELESS), 1);
	expect_causes(&model, NULL, 1, "none");
	model_free(&model);
}
END_TEST

START_TEST(without_sites_switches_fall_back_on_their_shares)
{
	static const char *const names[] = { "voluntary", "preempted" };
	struct model model = { 0 };

	feed_whole_slot(&model);
	feed_event(&model, "cs", STATUS_COUNTED);
	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		struct event_info share = feed_info(&model, names[i]);

		share.role = ROLE_SHARE;
		feed_describe(&model, i + 1, 0, share);
	}
	ask(&model, 5, "");
	feed_reading(&model, 9, 0, COUNTS(EXACTLY(100), EXACTLY(98), EXACTLY(2)));
	expect_causes(&model, NULL, 0, "voluntary 98, preempted 2");
	expect_json(&model, "/why/events",
		    "{\"cs\":{\"since_ns\":0,\"total\":100,\"adds_up\":true}}");
	model_free(&model);
}
END_TEST

START_TEST(bad_records_change_nothing)
{
	struct model model = switching(0);

	ck_assert_int_eq(try_site(&model, SWITCH(CAUSES, ""), 0), -EBADMSG);
	ck_assert_int_eq(try_site(&model, (struct site_info){ .subject = SUBJECTS }, 0), -EBADMSG);
	ck_assert_int_eq(try_site(&model, SWITCH(CAUSE_SLEEP, ""), 2), -EBADMSG);
	ck_assert_int_eq(try_stack(&model, 3, 1, 1), -EBADMSG);
	ck_assert_int_eq(try_stack(&model, 2, 1, 0), -EBADMSG);
	ck_assert_int_eq(try_stack(&model, 2, 1, 1000), -EBADMSG);
	ck_assert_int_eq(try_hits(&model, WORDS(0, 1, 3, 1)), -EBADMSG);
	expect_causes(&model, NULL, 0, "sleep 60, preempted 30");
	while (!try_site(&model, SWITCH(CAUSE_SLEEP, ""), 0))
		ck_assert(model.why.sites.len <= SITES_MAX);
	ck_assert_uint_eq(model.why.sites.len, SITES_MAX);
	model_free(&model);
}
END_TEST

START_TEST(hostile_sites_stay_text_within_the_page)
{
	struct model model = switching(0);
	struct site_info site = SWITCH(CAUSE_PREEMPTED, "");

	memset(site.function, '\033', sizeof(site.function));
	memset(site.detail, '\n', sizeof(site.detail));
	for (int i = 0; i < 4; i++) {
		site.function[100] = (char)('a' + i); /* or they would be one place */
		see(&model, site, 2);
	}
	expect_text(&model, "\\x1b\\x1b...\n");
	expect_text(&model, "(by \\x0a");
	expect_text(&model, "#    4            at 2 more sites\n");
	model_free(&model);
}
END_TEST

START_TEST(a_site_keeps_its_stack_when_the_number_is_used_again)
{
	struct model model = switching(0);
	const uint32_t other = add_frame(&model, 0, "other", "", "");

	ck_assert_int_eq(try_stack(&model, 2, other, other), 0);
	ck_assert_int_eq(try_stack(&model, 1, other, other), 0);
	ck_assert_int_eq(try_site(&model, SWITCH(CAUSE_SLEEP, ""), 2), -EBADMSG);
	expect_json(&model, "/causes/cs/0/stack/1/function", "\"tick\"");
	model_free(&model);
}
END_TEST

static int try_name(struct model *model, enum name_list_kind list, uint32_t number,
		    struct name_info info)
{
	const struct record_name record = { { .type = RECORD_NAME }, list, number, info };

	return feed_try(model, &record, sizeof(record), NULL, 0);
}

START_TEST(a_cause_is_known_by_its_declared_name)
{
	struct model model = { 0 };

	feed_whole_slot(&model);
	feed_event(&model, "cs", STATUS_COUNTED);
	ask(&model, 0, "");
	ck_assert_int_eq(
		try_name(&model, NAMES_OF_CAUSES, 0, (struct name_info){ "preempted", "" }), 0);
	ck_assert_int_eq(try_name(&model, NAMES_OF_CAUSES, 1,
				  (struct name_info){ "gpu\x1b", "waited for a fence" }),
			 0);
	ck_assert_int_eq(try_name(&model, NAMES_OF_CAUSES, 5, (struct name_info){ "gap", "" }),
			 -EBADMSG);
	see(&model, SWITCH(0, "rival", "spin"), 3);
	see(&model, SWITCH(1, "", "draw"), 7);
	ck_assert_int_eq(try_site(&model, SWITCH(2, ""), 0), -EBADMSG);
	feed_reading(&model, 9, 0, COUNTS(EXACTLY(10)));
	expect_text(&model, "70.0%  gpu\\x1b: waited for a fence\n");
	expect_text(&model, "spin  (by rival)");
	expect_json(&model, "/causes/cs/1/cause", "\"preempted\"");
	model_free(&model);
}
END_TEST

SUITE(causes, a_site_keeps_its_stack_when_the_number_is_used_again,
      a_cause_is_known_by_its_declared_name, until_the_end_a_gap_is_neither_other_nor_an_excess,
      the_remainder_is_other, late_causes_are_shares_of_what_was_seen_until_a_reset,
      hits_beyond_the_count_are_admitted, each_fault_event_takes_its_own_sites,
      without_sites_switches_fall_back_on_their_shares, bad_records_change_nothing,
      hostile_sites_stay_text_within_the_page);
