#include "cli/split_choice.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "event/window_spec.h"

/* As with --filter, only the last item of a list is meant. */
void split_choice_follow_events(struct settings *settings, const char *text)
{
	const event_list *events = &settings->capture.events;

	if (events->len)
		settings->splittable =
			(struct split_option){ .words.name = text,
					       .item = events->at[events->len - 1].item };
}

void split_choice_follow_window(struct settings *settings, const char *text)
{
	settings->splittable = (struct split_option){ .words.name = text,
						      .of_window = true,
						      .item = (uint32_t)settings->windows.len };
}

static int check_window(const char *option, const char *text, struct error *error)
{
	struct window_spec spec = { 0 };
	int code = window_spec_parse(text, &spec, error);

	if (!code && spec.kind != SPEC_SYSCALL) {
		code = error_set(error, EINVAL,
				 "%s follows --in %s, and only syscalls can be split", option,
				 text);
		error_advise(error, "To split an event inside those windows, put %s after its -e.",
			     option);
	}
	window_spec_free(&spec);
	return code;
}

static int check_splittable(const struct settings *settings, const char *option, const char *text,
			    struct error *error)
{
	const struct split_option *before = &settings->splittable;

	if (!before->words.name || !*text) {
		error_describe(error, *text ? "%s has no -e or --in before it" : "%s names nothing",
			       option);
		error_advise(error,
			     "Write it as in: -e block:block_rq_issue --by comm --sum bytes");
		return -EINVAL;
	}
	if (settings->splits.len == SPLITS_MAX) {
		error_describe(error, "one run can have %d splits", SPLITS_MAX);
		error_advise(error, "Leave the rest for another run.");
		return -E2BIG;
	}
	return before->of_window ? check_window(option, before->words.name, error) : 0;
}

/* The latest split of what stands before, or NULL. */
static struct split_option *latest_split(const struct settings *settings)
{
	struct split_option *last =
		settings->splits.len ? &settings->splits.at[settings->splits.len - 1] : NULL;

	return last && last->of_window == settings->splittable.of_window &&
			       last->item == settings->splittable.item
		       ? last
		       : NULL;
}

int split_choice_by(struct settings *settings, const char *keys, struct error *error)
{
	const int code = check_splittable(settings, "--by", keys, error);
	struct split_option *option = latest_split(settings);

	if (code)
		return code;
	if (!option || option->words.keys) {
		option = VEC_PUSH(settings->splits);
		*option = settings->splittable;
	}
	option->words.keys = keys;
	return 0;
}

int split_choice_sum(struct settings *settings, const char *field, struct error *error)
{
	const int code = check_splittable(settings, "--sum", field, error);
	struct split_option *option = latest_split(settings);

	if (code)
		return code;
	if (!option || option->words.sum) {
		/* A second sum has a table of its own, with the same keys. */
		const char *keys = option ? option->words.keys : NULL;

		option = VEC_PUSH(settings->splits);
		*option = settings->splittable;
		option->words.keys = keys;
	}
	option->words.sum = field;
	return 0;
}

static int plan_syscalls(struct settings *settings, const struct split_option *option,
			 struct split_plan *plan, struct error *error)
{
	struct window_plan windows = { 0 };
	id_set numbers = { 0 };
	int code = window_plan_add(&windows, settings->machine, option->words.name,
				   &(struct window_plan_subject){ 0 }, error);

	VEC_EACH(syscall, windows.syscalls)
		ids_add(&numbers, (int)syscall->number);
	if (windows.all_syscalls)
		ids_add(&numbers, WINDOW_PLAN_SYSCALLS);
	if (!code)
		code = split_plan_syscalls(plan, option->words, &numbers, error);
	window_plan_free(&windows);
	VEC_FREE(numbers);
	return code;
}

/* An item of several events is a glob, which has no comma or brace. */
static void name_item(char *to, size_t size, const char *list)
{
	const char *comma = strrchr(list, ',');
	const char *item = comma ? comma + 1 : list + (*list == '{');

	text_format(to, size, "%.*s", (int)strcspn(item, "}"), item);
}

static int plan_events(struct settings *settings, const struct split_option *option,
		       struct split_plan *plan, struct error *error)
{
	const event_list *events = &settings->capture.events;
	struct split_words words = option->words;
	char name[EVENT_NAME_SIZE];
	id_set ids = { 0 };
	int code;

	for (size_t id = 0; id < events->len; id++)
		if (events->at[id].item == option->item && events->at[id].info.role == ROLE_MAIN)
			ids_add(&ids, (int)id);
	name_item(name, sizeof(name), words.name);
	words.name = ids.len == 1 ? events->at[ids.at[0]].info.name : name;
	code = split_plan_events(plan, settings->machine, words, events, &ids, error);
	VEC_FREE(ids);
	return code;
}

int split_choice_complete(struct settings *settings, struct error *error)
{
	struct capture_options *capture = &settings->capture;
	int code = 0;

	for (size_t i = 0; i < settings->splits.len && !code; i++) {
		const struct split_option *option = &settings->splits.at[i];
		struct split_plan *plan = VEC_PUSH(capture->splits);

		code = (option->of_window ? plan_syscalls : plan_events)(settings, option, plan,
									 error);
		/* Causes start once, and the view may ask for them after the sites have begun. */
		if (!code && settings->run_mode == RUN_LIVE && split_plan_needs_sites(plan))
			capture->why = true;
	}
	return code;
}
