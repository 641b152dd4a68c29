#include "cli/split_choice.h"

#include <errno.h>

void split_choice_follow_events(struct settings *settings, const char *text, size_t first_event)
{
	const event_list *events = &settings->capture.events;

	if (first_event < events->len)
		settings->splittable =
			(struct split_option){ .words.name = text,
					       .item = events->at[events->len - 1].item };
}

void split_choice_follow_window(struct settings *settings, const char *text)
{
	settings->splittable = (struct split_option){ .words.name = text, .of_window = true };
}

int split_choice_by(struct settings *settings, const char *keys, struct error *error)
{
	if (!settings->splittable.words.name)
		return error_set(error, EINVAL, "--by has no -e or --in before it");
	struct split_option *option = VEC_PUSH(settings->splits);

	*option = settings->splittable;
	option->words.keys = keys;
	return 0;
}

int split_choice_sum(struct settings *settings, const char *field, struct error *error)
{
	if (!settings->splits.len)
		return error_set(error, EINVAL, "--sum has no --by before it");
	settings->splits.at[settings->splits.len - 1].words.sum = field;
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

static int plan_events(struct settings *settings, const struct split_option *option,
		       struct split_plan *plan, struct error *error)
{
	const event_list *events = &settings->capture.events;
	id_set ids = { 0 };

	for (size_t id = 0; id < events->len; id++)
		if (events->at[id].item == option->item)
			ids_add(&ids, (int)id);
	const int code =
		split_plan_events(plan, settings->machine, option->words, events, &ids, error);

	VEC_FREE(ids);
	return code;
}

int split_choice_complete(struct settings *settings, struct error *error)
{
	int code = 0;

	for (size_t i = 0; i < settings->splits.len && !code; i++)
		code = (settings->splits.at[i].of_window ? plan_syscalls : plan_events)(
			settings, &settings->splits.at[i], VEC_PUSH(settings->capture.splits),
			error);
	return code;
}
