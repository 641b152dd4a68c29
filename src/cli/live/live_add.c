#include "cli/live/live_add.h"

#include "base/text.h"
#include "event/builtin.h"
#include "kernel/perf/negotiate.h"

static bool counts_the_same(const struct event *a, const struct event *b)
{
	return a->info.role == ROLE_MAIN && text_equal(a->info.canonical, b->info.canonical) &&
	       text_equal(a->modifiers, b->modifiers) && text_equal(a->filter, b->filter);
}

/* The capture knows of an event before the model does, and only the model knows of its removal. */
static bool find_counted(const struct capture *capture, const struct model *model,
			 const struct event *wanted, size_t *id)
{
	const event_list *events = capture_events(capture);

	for (*id = 0; *id < events->len; ++*id)
		if (counts_the_same(&events->at[*id], wanted) &&
		    (*id >= model->events.len || model_is_listed(&model->events.at[*id])))
			return true;
	return false;
}

static bool is_among(const event_list *events, const struct event *wanted)
{
	VEC_EACH(event, *events)
		if (counts_the_same(event, wanted))
			return true;
	return false;
}

/* Copies the event at that position with its parts, which follow it. */
static void take(event_list *to, const event_list *from, size_t position)
{
	const uint32_t parent = (uint32_t)to->len;

	*VEC_PUSH(*to) = from->at[position];
	while (++position < from->len && from->at[position].info.role == ROLE_PART) {
		struct event *part = VEC_PUSH(*to);

		*part = from->at[position];
		part->info.parent = parent;
	}
}

static void note_event(struct addition_part *part, const struct event_info *info, size_t id)
{
	if (!part->count++) {
		part->first = *info;
		part->id = id;
	}
}

/* `tried` is `asked` as the kernel has answered it. */
static event_list choose(struct session *session, const event_list *asked, event_list *tried,
			 struct addition *addition)
{
	const struct model *model = shared_model_hold(&session->view);
	const size_t next_id = capture_events(session->capture)->len;
	event_list chosen = { 0 };

	for (size_t i = 0; i < asked->len; i++) {
		const struct event *event = &asked->at[i];
		size_t id;

		if (event->info.role != ROLE_MAIN || is_among(&chosen, event))
			continue;
		const bool counted = find_counted(session->capture, model, event, &id);

		if (event->info.kind == EVENT_TOOL && event->attr.config != TOOL_DURATION &&
		    !model->run.pid)
			event_mark(&tried->at[i], STATUS_UNSUPPORTED,
				   "it is a launched command's, and there is none");
		if (!status_has_value(tried->at[i].info.status)) {
			note_event(&addition->refused, &tried->at[i].info, 0);
		} else if (counted) {
			note_event(&addition->present,
				   &capture_events(session->capture)->at[id].info, id);
		} else {
			note_event(&addition->added, &tried->at[i].info, next_id + chosen.len);
			take(&chosen, asked, i);
		}
	}
	shared_model_release(&session->view);
	return chosen;
}

int live_add_events(struct session *session, const char *list, struct addition *addition,
		    struct error *error)
{
	const struct settings *settings = session->settings;
	const struct target target = capture_running_target(session->capture);
	struct negotiation negotiation = { 0 };
	event_list asked = { 0 }, tried, chosen = { 0 };
	int code = resolve_events(settings->machine, list, &asked, error);

	if (code)
		return code;
	VEC_EACH(event, asked)
		TEXT_COPY(event->info.cgroup, settings->capture.events.at[0].info.cgroup);
	tried = asked;
	VEC_UNSHARE(tried);
	code = negotiate_events(&negotiation, &tried, &target, error);
	if (!code)
		chosen = choose(session, &asked, &tried, addition);
	if (chosen.len)
		code = capture_add_events(session->capture, &chosen, error);
	negotiate_close(&negotiation, false);
	VEC_FREE(asked);
	VEC_FREE(tried);
	VEC_FREE(chosen);
	return code;
}
