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

/* The first argument that names a source file, or NULL. A compiler has it after many options. */
static const char *find_source(const char *arguments)
{
	static const char *const endings[] = { ".c",  ".cc", ".cpp", ".cxx", ".rs",   ".go", ".S",
					       ".py", ".js", ".rb",  ".pl",  ".java", ".jar" };

	for (const char *word = arguments; *word; word += *word == ' ') {
		const size_t length = strcspn(word, " ");

		for (size_t i = 0; *word != '-' && i < ARRAY_LEN(endings); i++)
			if (length > strlen(endings[i]) &&
			    text_starts_with(word + length - strlen(endings[i]), endings[i]))
				return word;
		word += length;
	}
	return NULL;
}

static void draw_command_line(struct pen *pen, const char *line)
{
	const char *arguments = line + strcspn(line, " ");
	const char *source = find_source(arguments);

	if (source && source - arguments + (int)strcspn(source, " ") >= pen_room(pen))
		pen_format(pen, INK_DIM, " %s %s", pen->theme->glyphs->ellipsis, source);
	else
		pen_text(pen, INK_DIM, arguments);
}

void task_words_draw_arguments(struct pen *pen, const struct task_groups *groups,
			       const struct task_group *group)
{
	const struct model *model = groups->query.difference.model;
	const struct task_entry *task = group->process;
	const uint32_t exited = group->processes - group->live;
	struct process details;
	char text[40];

	if (group->live)
		TEXT_FORMAT(text, " (%u exited)", exited);
	else
		TEXT_COPY(text, " (exited)");
	if (!model->ended && (task ? task->exited : exited > 0))
		pen_whole(pen, INK_DIM, text);
	if (task && !task->is_thread &&
	    processes_find(model, task->pid, task->process_birth_ns, &details))
		draw_command_line(pen, details.command_line);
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
