#include "ui/views/task/task_words.h"

#include <string.h>

#include "base/text.h"

static void draw_cgroup(struct pen *pen, const struct task_group *group)
{
	const struct number count = number_plain(group->processes);
	struct pen path = *pen;

	path.end -= (int)strlen(count.text) + 2;
	if (!*group->name)
		pen_text(&path, INK_DIM, "(cgroup not known)");
	else
		pen_text_end(&path, INK_STRONG, group->name);
	pen->x = path.x;
	pen_format(pen, INK_CHART, " x%s", count.text);
}

void task_words_draw_name(struct pen *pen, const struct task_group *group)
{
	const struct task_label label = task_group_label(group);

	if (group->kind == GROUP_CGROUP) {
		draw_cgroup(pen, group);
	} else if (group->process && group->process->is_thread) {
		pen_format(pen, group->live ? INK_CODE : INK_DIM, "{%s}", group->name);
	} else {
		pen_text(pen, group->live ? INK_STRONG : INK_TEXT, group->name);
		pen_whole(pen, INK_CHART, label.text + strnlen(group->name, strlen(label.text)));
	}
}

/* A program that sets its own title need not start it with its name, which the row already has. */
static bool starts_with_program(const char *line, const char *name)
{
	const char *word = line + (*line == '-'); /* as a login shell has it */
	const size_t length = strlen(name);

	return memchr(word, '/', strcspn(word, " ")) ||
	       (text_starts_with(word, name) &&
		(length == TASK_COMM_SIZE - 1 || !word[length] || word[length] == ' ' ||
		 (word[length] == ':' && strchr(" ", word[length + 1]))));
}

/* A compiler has its source after many options, and a path says most at its end. */
static void draw_command_line(struct pen *pen, const char *line, const char *name)
{
	const char *arguments = starts_with_program(line, name) ? line + strcspn(line, " ") : line;
	const char *source = process_source_file(line);
	const int length = source ? (int)strcspn(source, " ") : 0;
	char path[PROCESS_COMMAND_LINE_SIZE];

	if (!source || source - arguments + length + (source[length] != '\0') <= pen_room(pen)) {
		pen_take(pen, *arguments && *arguments != ' ');
		pen_text(pen, INK_DIM, arguments);
		return;
	}
	TEXT_FORMAT(path, "%.*s", length, source);
	pen_take(pen, 1);
	if (source > arguments + 1 &&
	    length + text_cells(pen->theme, pen->theme->glyphs->ellipsis) < pen_room(pen))
		pen_format(pen, INK_DIM, "%s ", pen->theme->glyphs->ellipsis);
	pen_text_end(pen, INK_DIM, path);
	pen_text(pen, INK_DIM, source + length);
}

void task_words_draw_exited(struct pen *pen, const struct task_groups *groups,
			    const struct task_group *group)
{
	const uint32_t exited = group->processes - group->live;
	char text[40];

	if (group->live)
		TEXT_FORMAT(text, " (%u exited)", exited);
	else
		TEXT_COPY(text, " (exited)");
	if (!groups->query.difference.model->ended && exited > 0)
		pen_whole(pen, INK_DIM, text);
}

void task_words_draw_arguments(struct pen *pen, const struct task_groups *groups,
			       const struct task_group *group)
{
	const struct task_entry *task = group->process;
	struct process details;

	if (task && !task->is_thread &&
	    processes_find(groups->query.difference.model, task->pid, task->process_birth_ns,
			   &details))
		draw_command_line(pen, details.command_line, task->name);
}

bool task_words_ignore_gate(const struct task_query *query)
{
	const struct model *model = query->difference.model;
	/* A program may move its gate in one interval and not in the next. */
	const enum span span = model->run.controlled ? SPAN_RUN : query->request.span;
	const uint64_t open_ns = model->spans[span].open_to_ns - model->spans[span].open_from_ns;

	return query->source == TASKS_FROM_PROC && !task_match_is_set(&model->focus.tasks) &&
	       (model->run.narrowed || open_ns < model_span_ns(model, span) / 100 * 99);
}

struct task_label task_words_focus_label(const struct task_group *group)
{
	const char *last = group->kind == GROUP_CGROUP ? strrchr(group->name, '/') : NULL;
	struct task_label label;

	TEXT_COPY(label.text, last && last[1] ? last + 1 : group->name);
	if (group->process)
		TEXT_APPEND(label.text, " %d%s", group->process->pid,
			    group->first_child ? " and its children" : "");
	return label;
}
