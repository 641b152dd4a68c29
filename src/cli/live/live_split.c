#include "cli/live/live_split.h"

#include <errno.h>

#include "base/text.h"
#include "kernel/split/split_keys.h"

/* The ids of the events in scope, or the numbers of its syscalls. */
struct subjects {
	bool are_syscalls;
	id_set ids;
};

static int find_subjects(const struct capture *capture, struct machine *machine,
			 const struct split_scope *scope, struct subjects *subjects,
			 struct error *error)
{
	const struct split_plan *plan =
		scope->kind == SCOPE_SPLIT ? capture_split_plan(capture, scope->id) : NULL;
	struct window_plan windows = { 0 };
	int code = capture_check_splitting(capture, error);

	subjects->are_syscalls = plan ? plan->of_syscalls : scope->kind == SCOPE_SYSCALL;
	if (code) {
		const struct error reason = *error;

		error_describe(error, "splitting needs BPF, and %s", reason.cause);
		error_advise(error, "%s", reason.remedy);
	} else if (subjects->are_syscalls) {
		code = window_plan_add(&windows, machine, scope->name,
				       &(struct window_plan_subject){ 0 }, error);
	} else if (plan) {
		VEC_EACH(target, plan->targets)
			ids_add(&subjects->ids, (int)target->id);
	} else if (scope->id < capture_events(capture)->len) {
		ids_add(&subjects->ids, (int)scope->id);
	}
	VEC_EACH(syscall, windows.syscalls)
		ids_add(&subjects->ids, (int)syscall->number);
	if (windows.all_syscalls)
		ids_add(&subjects->ids, WINDOW_PLAN_SYSCALLS);
	window_plan_free(&windows);
	return code || subjects->ids.len
		       ? code
		       : error_set(error, EINVAL, "%s cannot be split", scope->name);
}

int live_split_keys(const struct capture *capture, struct machine *machine,
		    const struct split_scope *scope, split_key_list *keys, struct error *error)
{
	struct subjects subjects = { 0 };
	int code = find_subjects(capture, machine, scope, &subjects, error);

	if (!code && subjects.are_syscalls)
		split_keys_of_syscalls(keys);
	else if (!code)
		code = split_keys_of_event(machine,
					   &capture_events(capture)->at[subjects.ids.at[0]].info,
					   keys, error);
	VEC_FREE(subjects.ids);
	return code;
}

int live_split_add(struct capture *capture, struct machine *machine,
		   const struct split_scope *scope, const struct split_info *wanted,
		   struct error *error)
{
	char keys[SPLIT_KEYS_MAX * SPLIT_NAME_SIZE] = "";
	const struct split_words words = { scope->name, wanted->key_count ? keys : NULL,
					   *wanted->sum ? wanted->sum : NULL };
	struct subjects subjects = { 0 };
	struct split_plan plan = { 0 };
	int code = find_subjects(capture, machine, scope, &subjects, error);

	for (size_t key = 0; key < wanted->key_count; key++)
		TEXT_APPEND(keys, "%s%s", key ? "," : "", wanted->keys[key].name);
	if (!code && subjects.are_syscalls)
		code = split_plan_syscalls(&plan, words, &subjects.ids, error);
	else if (!code)
		code = split_plan_events(&plan, machine, words, capture_events(capture),
					 &subjects.ids, error);
	VEC_FREE(subjects.ids);
	if (!code)
		return capture_add_split(capture, &plan, error);
	split_plan_free(&plan);
	return code;
}

void live_split_end_event(struct capture *capture, size_t id)
{
	const struct split_plan *plan;

	for (size_t number = 0; (plan = capture_split_plan(capture, number)); number++)
		if (!plan->of_syscalls && plan->targets.len == 1 && plan->targets.at->id == id)
			capture_end_split(capture, number);
}
