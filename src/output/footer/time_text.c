#include "output/footer/time_text.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/task/task_query.h"
#include "model/time/slowest.h"
#include "model/time/wait_branches.h"
#include "model/time/wait_text.h"

enum {
	WAIT_INDENT = 18, /* past a wait's time and share */
	WAIT_ROOM = 40,   /* between those and its count */
	CAUSE_WIDTH = 5,
	WIDEST_NAME = 20, /* of a window, beside its largest wait */
	FEW_TASKS = 20,   /* among more, those that never ran share a row */
};

/* The threads of one name, or one task, or several of either that share a row. */
struct owner {
	struct label label;
	const struct time_group *group; /* or NULL */
	uint64_t parts[TIME_PARTS];
	uint64_t busy_ns;
};

typedef VEC(struct owner) owner_list;

static uint64_t total_of(const uint64_t parts[TIME_PARTS])
{
	uint64_t total_ns = 0;

	for (enum time_part part = 0; part < TIME_PARTS; part++)
		total_ns += parts[part];
	return total_ns;
}

struct site_text time_text_wait(const struct model *model, const struct wait *line, size_t room)
{
	const char *cause = wait_text_cause(model, line);
	const struct site_info *site =
		line->part == PART_BLOCKED && line->site ? &line->site->info : NULL;
	struct site_text text;

	TEXT_FORMAT(text.text, "%-*s  %s", CAUSE_WIDTH, cause, wait_text_place(line).text);
	if (strlen(text.text) > room && site && *site->function && !*site->source)
		TEXT_FORMAT(text.text, "%-*s  %s", CAUSE_WIDTH, cause, site->function);
	return text;
}

void time_text_waker(const struct text_table *table, size_t indent, const struct wait *line)
{
	const struct site_text waker = wait_text_waker(line);
	const bool obvious = line->culprit_kind == CULPRIT_CUT ||
			     (line->cause == CAUSE_SLEEP && line->culprit_kind == CULPRIT_TIMER);

	if (*waker.text && !obvious)
		text_table_pair(table, indent + CAUSE_WIDTH + 2, waker.text, "", "");
}

static void write_wait(const struct text_table *table, const struct wait *line, const char *what,
		       uint64_t total_ns)
{
	struct site_text text;

	TEXT_FORMAT(text.text, "%9s %6s  %s", number_duration(line->ns).text,
		    number_share(line->ns, total_ns).text, what);
	text_table_pair(table, 0, text.text,
			line->unexplained ? "-" : text_table_count(table, line->count).text,
			line->unexplained ? "-" : number_duration(line->longest_ns).text);
}

/* Only a line that has much of the time is worth the room. */
static void write_branches(const struct text_table *table, const struct time_split *split,
			   const struct wait *line)
{
	const bool is_large = table->layout->full || wait_branches_are_worth_room(split, line);
	branch_list branches =
		is_large ? wait_branches_of(table->model, split, line) : (branch_list){ 0 };

	if (!branches.len)
		time_text_waker(table, WAIT_INDENT, line);
	VEC_EACH(branch, branches) {
		struct site_text text;

		TEXT_FORMAT(text.text, "  %s", wait_branches_text(table->model, branch).text);
		write_wait(table, &branch->line, text.text, split->total_ns);
		if (branch->fork_count)
			time_text_waker(table, WAIT_INDENT, &branch->line);
	}
	VEC_FREE(branches);
}

static void write_waits(struct text_table *table, const struct time_split *split)
{
	size_t shown = 0;
	struct wait rest = { 0 };
	char what[48];

	/* Under a thousandth, a wait is not worth its lines. */
	while (shown < split->lines.len &&
	       (table->layout->full || split->lines.at[shown].ns >= split->total_ns / 1000))
		shown++;
	shown = folding_shown(table, split->lines.len, MIN(shown, table->folding->waits));
	for (size_t i = 0; i < split->lines.len; i++) {
		const struct wait *line = &split->lines.at[i];

		if (i < shown) {
			write_wait(table, line,
				   time_text_wait(table->model, line,
						  table->layout->full ? LINE_WIDTH : WAIT_ROOM)
					   .text,
				   split->total_ns);
			write_branches(table, split, line);
			continue;
		}
		rest.ns += line->ns;
		rest.count += line->count;
		rest.longest_ns = MAX(rest.longest_ns, line->longest_ns);
		rest.unexplained |= line->unexplained;
	}
	TEXT_FORMAT(what, "(%zu more kinds of wait)", split->lines.len - shown);
	if (rest.ns)
		write_wait(table, &rest, what, split->total_ns);
}

/* "running 9.0%, runnable 3.0%, blocked 88.0%" */
static struct label describe_parts(const uint64_t parts[TIME_PARTS])
{
	const uint64_t total_ns = total_of(parts);
	struct label text = { "" };

	for (enum time_part part = 0; part < TIME_PARTS; part++)
		if (part != PART_OTHER || parts[part] > total_ns / 1000)
			TEXT_APPEND(text.text, "%s%s %s", part ? ", " : "", time_part_name(part),
				    number_share(parts[part], total_ns).text);
	return text;
}

void time_text_of_row(struct text_table *table, const struct window_row *row)
{
	struct time_split split = time_split_of_row(table->model, row);
	struct site_text text;

	TEXT_FORMAT(text.text, "%s: %s", window_times_one_thread(row) ? "Time" : "All threads",
		    describe_parts(split.parts).text);
	if (split.total_ns)
		text_table_pair(table, 0, text.text, split.lines.len ? "waits" : "",
				split.lines.len ? "longest" : "");
	write_waits(table, &split);
	if (time_split_missing_ns(row, row->wall_ns.total, &split)) {
		TEXT_FORMAT(text.text,
			    "These parts cover only %s of its wall time. The rest was spent %s.",
			    number_share(split.total_ns, row->wall_ns.total).text,
			    SLOW_UNSPLIT_WORDS);
		text_table_prose(table, text.text);
	}
	time_split_free(&split);
}

void time_text_of_rows(struct text_table *table, const struct window_row *const *rows, size_t count)
{
	int width = 0;

	for (size_t i = 0; i < count; i++)
		width = MAX(width, (int)strnlen(TEXT_SAFE(rows[i]->name), WIDEST_NAME));
	buffer_printf(table->to, INDENT "%*s  running runnable blocked%s\n", width, "",
		      table->model->time.parts_only ? "" : "  largest wait");
	for (size_t i = 0; i < count; i++) {
		struct time_split split = time_split_of_row(table->model, rows[i]);
		const size_t start = table->to->len;

		buffer_put(table->to, INDENT);
		text_table_put_within(table->to, rows[i]->name, WIDEST_NAME);
		buffer_pad_to(table->to, start + strlen(INDENT) + (size_t)width);
		for (enum time_part part = 0; part < PART_OTHER; part++)
			buffer_right(table->to,
				     split.total_ns
					     ? number_share(split.parts[part], split.total_ns).text
					     : "-",
				     part == PART_BLOCKED ? 8 : 9);
		if (split.lines.len && !split.lines.at->unexplained) {
			const size_t room = LINE_WIDTH - (table->to->len - start) - 2;

			buffer_put(table->to, "  ");
			text_table_put_within(
				table->to, time_text_wait(table->model, split.lines.at, room).text,
				room);
		}
		buffer_put(table->to, "\n");
		time_split_free(&split);
	}
}

static int compare_owners(const void *first, const void *second)
{
	const struct owner *a = first, *b = second;
	const uint64_t a_ns = total_of(a->parts), b_ns = total_of(b->parts);

	if (a->busy_ns != b->busy_ns)
		return a->busy_ns < b->busy_ns ? 1 : -1;
	return a_ns != b_ns ? (a_ns < b_ns ? 1 : -1) : strcmp(a->label.text, b->label.text);
}

/* An idle pool has the most time of all, so the order goes by the time in which there was work. */
static uint64_t busy_time(const uint64_t parts[TIME_PARTS], const wait_list *lines)
{
	uint64_t busy_ns = total_of(parts) - parts[PART_BLOCKED];

	VEC_EACH(line, *lines)
		if (!line->unexplained && (line->cause == CAUSE_DISK || line->cause == CAUSE_LOCK))
			busy_ns += line->ns;
	return busy_ns;
}

uint64_t time_text_busy_ns(const struct model *model, const struct window_row *row)
{
	struct time_split split = time_split_of_row(model, row);
	const uint64_t busy_ns = busy_time(split.parts, &split.lines);

	time_split_free(&split);
	return busy_ns;
}

/* Joins the owners from `first` up to `end`. */
static struct owner sum_of(const owner_list *owners, size_t first, size_t end, const char *what)
{
	struct owner sum = { 0 };

	for (size_t i = first; i < end; i++)
		for (enum time_part part = 0; part < TIME_PARTS; part++)
			sum.parts[part] += owners->at[i].parts[part];
	TEXT_FORMAT(sum.label.text, "(%zu %s)", end - first, what);
	return sum;
}

/* Sorts them. Those past `limit` become two rows at most: the busy ones, and the idle ones. */
static void fold_owners(struct text_table *table, owner_list *owners, size_t limit)
{
	size_t busy = 0;

	VEC_SORT(*owners, compare_owners);
	if (folding_shown(table, owners->len, limit) == owners->len)
		return;
	while (busy < owners->len && owners->at[busy].busy_ns)
		busy++;
	const size_t count = owners->len, shown = folding_shown(table, busy, limit);
	const struct owner more = sum_of(owners, shown, busy, "more");
	const struct owner idle = sum_of(owners, busy, count, "that never ran");

	owners->len = shown;
	if (shown < busy)
		*VEC_PUSH(*owners) = more;
	if (busy < count)
		*VEC_PUSH(*owners) = idle;
}

static owner_list list_names(const struct model *model)
{
	owner_list names = { 0 };

	VEC_EACH(group, model->time.groups) {
		struct time_split split = time_split_of_group(model, NULL, group);
		struct owner name = { .group = group,
				      .busy_ns = busy_time(split.parts, &split.lines) };

		memcpy(name.parts, split.parts, sizeof(name.parts));
		TEXT_COPY(name.label.text, *group->name ? group->name : "(unnamed)");
		if (group->threads > 1)
			TEXT_APPEND(name.label.text, " x%" PRIu64, group->threads);
		if (split.total_ns)
			*VEC_PUSH(names) = name;
		time_split_free(&split);
	}
	return names;
}

static void write_name(struct text_table *table, const struct owner *name, bool opened)
{
	struct site_text text;

	TEXT_FORMAT(text.text, "%s: %s, %s", name->label.text,
		    number_duration(total_of(name->parts)).text, describe_parts(name->parts).text);
	text_table_prose(table, text.text);
	if (!name->group)
		return;
	struct time_split split = time_split_of_group(table->model, NULL, name->group);

	if (opened)
		write_waits(table, &split);
	else if (split.lines.len)
		table->folded = true;
	time_split_free(&split);
}

static size_t names_to_open(const struct text_table *table, size_t names)
{
	const struct model *model = table->model;

	/* With no windows, these waits are the whole answer. */
	if (!model->windows.rows.len)
		return MAX(table->folding->opened_names, 2);
	/* They would be those of the window again. */
	if (model->run.narrowed && names == 1 && model->windows.rows.len == 1 &&
	    !table->layout->full)
		return 0;
	return table->folding->opened_names;
}

void time_text_by_name(struct text_table *table, size_t start)
{
	const struct time_table *time = &table->model->time;

	if (!time->asked)
		return;
	text_table_separate(table, start);
	if (time->impossible) {
		buffer_put(table->to, "# Where the time went is not known\n");
		text_table_prose(table, time->note);
		return;
	}
	owner_list names = list_names(table->model);
	const size_t opened = names_to_open(table, names.len);
	const bool has_waits = opened && !time->parts_only;

	text_table_title(table,
			 table->model->run.narrowed
				 ? "Where the time went, by thread name, inside the windows"
				 : "Where the time went, by thread name",
			 has_waits && names.len ? "waits" : "",
			 has_waits && names.len ? "longest" : "");
	if (table->model->runs > 1)
		buffer_printf(table->to,
			      INDENT "Threads and times are those of all %" PRIu32 " runs.\n",
			      table->model->runs);
	if (time->since_ns)
		buffer_printf(table->to, INDENT "Measured from %s into the run.\n",
			      number_duration(time->since_ns).text);
	if (!names.len)
		text_table_prose(table, "No thread was seen while events were being counted.");
	fold_owners(table, &names, table->folding->names);
	for (size_t i = 0; i < names.len; i++)
		write_name(table, &names.at[i], i < opened);
	text_table_prose(table, time->note);
	VEC_FREE(names);
}

static void add_task(owner_list *tasks, const struct task_query *query,
		     const struct task_entry *entry)
{
	struct owner task = { 0 };

	if (!task_query_time(query, entry, task.parts) || !total_of(task.parts))
		return;
	task.busy_ns = busy_time(task.parts, &(wait_list){ 0 });
	/* Not comm-tid, which a script may look for in perf's rows. */
	TEXT_COPY(task.label.text, entry->name);
	if (entry->tid > 0)
		TEXT_APPEND(task.label.text, " %" PRId32, entry->tid);
	*VEC_PUSH(*tasks) = task;
}

static owner_list list_tasks(const struct model *model, enum task_shape shape)
{
	struct task_query query = task_query_make(
		model, (struct task_request){ TASKS_FROM_ANY, shape, .span = SPAN_RUN });
	owner_list tasks = { 0 };

	VEC_EACH(entry, query.entries)
		add_task(&tasks, &query, entry);
	add_task(&tasks, &query, &query.remainder);
	task_query_free(&query);
	return tasks;
}

void time_text_by_task(struct text_table *table, size_t start)
{
	const bool by_process = table->layout->rows == ROWS_PER_PROCESS;
	size_t busy = 0;

	if (!time_table_is_on(&table->model->time) ||
	    (!by_process && table->layout->rows != ROWS_PER_THREAD))
		return;
	owner_list tasks = list_tasks(table->model, by_process ? TASKS_PROCESSES : TASKS_THREADS);

	if (!tasks.len)
		return;
	VEC_EACH(task, tasks)
		busy += task->busy_ns != 0;
	fold_owners(table, &tasks, table->layout->full ? tasks.len : MAX(busy, FEW_TASKS));
	text_table_separate(table, start);
	buffer_printf(table->to, "# Where the time went, by %s\n",
		      by_process ? "process" : "thread");
	text_table_add_heading(table, "total");
	for (enum time_part part = 0; part < TIME_PARTS; part++)
		text_table_add_heading(table, time_part_name(part));
	VEC_EACH(task, tasks) {
		text_table_add_line(table, task->label.text);
		text_table_add_cell(table, text_table_time(total_of(task->parts), 0));
		for (enum time_part part = 0; part < TIME_PARTS; part++)
			text_table_add_cell(table, text_table_time(task->parts[part], 0));
	}
	text_table_write(table, false);
	VEC_FREE(tasks);
}
