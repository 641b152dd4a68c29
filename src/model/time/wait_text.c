#include "model/time/wait_text.h"

#include <string.h>

#include "base/text.h"

const char *wait_text_cause(const struct model *model, const struct wait *wait)
{
	return wait->unexplained ? time_part_name(wait->part)
				 : names_cause(&model->names, wait->cause);
}

static const char *task_name(const struct wait *line)
{
	return *line->culprit ? line->culprit : "a task with no name";
}

struct site_text wait_text_place(const struct wait *line)
{
	struct site_text place = { "" };

	if (line->unexplained)
		TEXT_COPY(place.text, "(in waits that are not listed)");
	else if (line->part == PART_BLOCKED && line->site)
		place = site_place(&line->site->info);
	else if (line->part == PART_BLOCKED)
		TEXT_COPY(place.text, "(unknown)");
	else if (line->cause == CAUSE_THROTTLED)
		TEXT_COPY(place.text, "had no CPU: its cgroup's quota was used up");
	else if (line->culprit_kind == CULPRIT_TASK)
		TEXT_FORMAT(place.text, "had no CPU, behind %s", task_name(line));
	else if (line->culprit_kind == CULPRIT_IDLE_CPU)
		TEXT_COPY(place.text, "waited for an idle CPU to wake up");
	else
		TEXT_COPY(place.text, "had no CPU");
	return place;
}

struct site_text wait_text_in_site(const struct cause_site *site)
{
	static const char unnamed[] = "(caller of ";
	const char *function = site ? site->info.function : "";
	struct site_text text = { "" };

	if (strncmp(function, unnamed, strlen(unnamed)) == 0) {
		function += strlen(unnamed);
		/* All of a program runs inside that call. */
		if (!text_equal(function, "__libc_start_main)"))
			TEXT_FORMAT(text.text, " in a call to %.*s", (int)strcspn(function, ")"),
				    function);
	} else if (*function) {
		TEXT_FORMAT(text.text, *function == '(' ? " %s" : " in %s", function);
	}
	return text;
}

/* No one is named as the only culprit who had less than this share. */
static bool is_nearly_all(uint64_t part, uint64_t whole)
{
	return part >= whole - whole / 20;
}

struct site_text wait_text_waker(const struct wait *line)
{
	static const char *const phrases[CULPRIT_KINDS] = {
		[CULPRIT_TASK] = "woken by ",
		[CULPRIT_TIMER] = "woken by a timer",
		[CULPRIT_INTERRUPT] = "woken by an interrupt",
		[CULPRIT_CUT] = "not woken in that time",
		[CULPRIT_NOT_YET] = "still waiting",
	};
	const struct site_text in_site = wait_text_in_site(line->culprit_site);
	const bool has_site = *in_site.text && line->culprit_site_ns > line->culprit_ns / 2;
	const bool site_is_partial =
		has_site && !is_nearly_all(line->culprit_site_ns, line->culprit_ns);
	const uint64_t share_ns = site_is_partial ? line->culprit_site_ns : line->culprit_ns;
	struct site_text text = { "" };

	if (line->part != PART_BLOCKED || !phrases[line->culprit_kind])
		return text;
	if (!is_nearly_all(share_ns, line->ns))
		TEXT_FORMAT(text.text, "%.0f%% ", 100.0 * (double)share_ns / (double)line->ns);
	TEXT_APPEND(text.text, "%s", phrases[line->culprit_kind]);
	if (line->culprit_kind == CULPRIT_TASK)
		TEXT_APPEND(text.text, "%s", task_name(line));
	else if (*line->culprit)
		TEXT_APPEND(text.text, " (%s)", line->culprit);
	if (has_site)
		TEXT_APPEND(text.text, "%s", in_site.text);
	return text;
}

struct site_text wait_text_culprit(const struct wait *row)
{
	struct site_text text = { "" };

	if (row->culprit_kind == CULPRIT_TASK)
		TEXT_COPY(text.text, row->culprit);
	else if (row->culprit_kind == CULPRIT_TIMER)
		TEXT_COPY(text.text, "(timer)");
	else if (row->culprit_kind == CULPRIT_IDLE_CPU)
		TEXT_COPY(text.text, "(idle)");
	else if (row->culprit_kind == CULPRIT_INTERRUPT)
		TEXT_FORMAT(text.text, "(interrupt%s%s)", *row->culprit ? " " : "", row->culprit);
	return text;
}
