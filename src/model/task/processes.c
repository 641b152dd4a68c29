#include "model/task/processes.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "model/apply.h"

enum process_text {
	TEXT_USER,
	TEXT_CGROUP,
	TEXT_COMMAND_LINE,
	TEXTS,
};

enum {
	ROWS_MAX = PROCESSES_KEPT + PROCESSES_KEPT / 4,
	/* Texts may grow by this much between compactions, so that those take little time in all.
	 */
	SPARE_BYTES = 64 << 10,
	SPARE_BYTES_PER_ROW = 64,
};

struct process_row {
	int32_t pid, parent;
	uint64_t exact_birth_ns, rounded_birth_ns; /* from the engine and from /proc; or 0 */
	uint64_t parent_birth_ns;
	int64_t start_ns;
	uint64_t end_ns;
	uint32_t texts[TEXTS]; /* plus one: their numbers; 0 if unknown */
	bool ended;
};

/* A row is found by either of its births, and the last to be born with a pid by a birth of 0. */
struct process_key {
	int64_t pid;
	uint64_t birth_ns;
};

static uint64_t birth_of(const struct process_row *row)
{
	return row->exact_birth_ns ? row->exact_birth_ns : row->rounded_birth_ns;
}

static struct process_row *look_up(const struct process_table *table, int32_t pid,
				   uint64_t birth_ns)
{
	const struct process_key key = { pid, birth_ns };
	uint32_t number;

	return intern_find(&table->keys, &key, sizeof(key), &number)
		       ? &table->rows.at[table->positions.at[number]]
		       : NULL;
}

static void put_in_index(struct process_table *table, const struct process_row *row,
			 uint64_t birth_ns)
{
	const struct process_key key = { row->pid, birth_ns };
	const uint32_t number = intern_add(&table->keys, &key, sizeof(key));

	VEC_RESIZE(table->positions, table->keys.ends.len);
	table->positions.at[number] = (uint32_t)(row - table->rows.at);
}

static void index_row(struct process_table *table, const struct process_row *row)
{
	const struct process_row *latest = look_up(table, row->pid, 0);

	if (!latest || birth_of(latest) <= birth_of(row))
		put_in_index(table, row, 0);
	if (row->exact_birth_ns)
		put_in_index(table, row, row->exact_birth_ns);
	if (row->rounded_birth_ns)
		put_in_index(table, row, row->rounded_birth_ns);
}

/* Whether it is the row's birth of the kind that the row does not have yet. */
static bool is_other_birth(const struct process_row *row, uint64_t birth_ns, bool exact)
{
	if (exact)
		return !row->exact_birth_ns &&
		       birth_ns - row->rounded_birth_ns < TASK_BIRTH_STEP_NS;
	return !row->rounded_birth_ns && row->exact_birth_ns - birth_ns < TASK_BIRTH_STEP_NS;
}

static const char *text_of(const struct process_table *table, const struct process_row *row,
			   enum process_text which)
{
	return row->texts[which] ? intern_key(&table->texts, row->texts[which] - 1) : "";
}

static void set_text(struct process_table *table, struct process_row *row, enum process_text which,
		     const char *text)
{
	if (*text)
		row->texts[which] = intern_add(&table->texts, text, strlen(text)) + 1;
}

bool processes_find(const struct model *model, int32_t pid, uint64_t birth_ns,
		    struct process *found)
{
	const struct process_table *table = &model->processes;
	const struct process_row *row = look_up(table, pid, birth_ns);

	if (!row && (row = look_up(table, pid, 0)) && !is_other_birth(row, birth_ns, true) &&
	    !is_other_birth(row, birth_ns, false))
		row = NULL;
	if (!row) {
		*found = (struct process){ .pid = pid,
					   .birth_ns = birth_ns,
					   .user = "",
					   .cgroup = "",
					   .command_line = "" };
		return false;
	}
	*found = (struct process){
		.pid = pid,
		.parent = row->parent,
		.birth_ns = birth_of(row),
		.parent_birth_ns = row->parent_birth_ns,
		.user = text_of(table, row, TEXT_USER),
		.cgroup = text_of(table, row, TEXT_CGROUP),
		.command_line = text_of(table, row, TEXT_COMMAND_LINE),
		/* The command is forked early, and held before its exec until the run starts. */
		.start_ns = pid == model->run.pid && row->start_ns < 0 ? 0 : row->start_ns,
		.end_ns = row->end_ns,
		.ended = row->ended,
	};
	return true;
}

const char *process_source_file(const char *command_line)
{
	static const char *const endings[] = { ".c",  ".cc", ".cpp", ".cxx", ".rs",   ".go", ".S",
					       ".py", ".js", ".rb",  ".pl",  ".java", ".jar" };

	for (const char *word = command_line + strcspn(command_line, " "); *word;
	     word += *word == ' ') {
		const size_t length = strcspn(word, " ");

		for (size_t i = 0; *word != '-' && i < ARRAY_LEN(endings); i++)
			if (length > strlen(endings[i]) &&
			    text_starts_with(word + length - strlen(endings[i]), endings[i]))
				return word;
		word += length;
	}
	return NULL;
}

static void move_texts(struct process_table *to, const struct process_table *from,
		       struct process_row *row)
{
	const bool has_room = to->texts.bytes.len < PROCESS_TEXT_BYTES_KEPT;

	for (enum process_text which = 0; which < TEXTS; which++) {
		const char *text = text_of(from, row, which);
		uint32_t number;

		row->texts[which] = 0;
		if (has_room || intern_find(&to->texts, text, strlen(text), &number))
			set_text(to, row, which, text);
		else if (which == TEXT_COMMAND_LINE && *text)
			set_text(to, row, which, PROCESS_CUT);
	}
}

/* Drops the texts that no row uses, and what is past the limits. The living and the new stay. */
static void compact(struct process_table *table)
{
	struct process_table next = { 0 };
	size_t kept = 0;

	for (int ended = 0; ended <= 1; ended++)
		for (size_t i = table->rows.len; i--;) {
			struct process_row *row = &table->rows.at[i];

			if (row->ended != ended)
				continue;
			if (kept++ < PROCESSES_KEPT)
				move_texts(&next, table, row);
			else
				row->pid = 0;
		}
	VEC_EACH(row, table->rows)
		if (row->pid) {
			struct process_row *copy = VEC_PUSH(next.rows);

			*copy = *row;
			index_row(&next, copy);
		}
	next.compacted_bytes = next.texts.bytes.len;
	processes_free(table);
	*table = next;
}

static struct process_row *row_for(struct process_table *table, const struct record_process *record)
{
	const bool exact = record->head.flags & PROCESS_EXACT;
	struct process_row *row = look_up(table, record->pid, record->birth_ns);

	if (row)
		return row;
	row = look_up(table, record->pid, 0);
	if (!row || !is_other_birth(row, record->birth_ns, exact)) {
		row = VEC_PUSH(table->rows);
		row->pid = record->pid;
	}
	if (!row->exact_birth_ns)
		row->start_ns = record->start_ns;
	*(exact ? &row->exact_birth_ns : &row->rounded_birth_ns) = record->birth_ns;
	index_row(table, row);
	return row;
}

static bool take_texts(const struct record_process *record, const char **texts)
{
	static const size_t sizes[TEXTS] = { PROCESS_USER_SIZE, PROCESS_CGROUP_SIZE,
					     PROCESS_COMMAND_LINE_SIZE };
	const char *at = record->text, *const end = at + RECORD_ITEMS(record, text);

	for (enum process_text which = 0; which < TEXTS; which++) {
		const char *last = memchr(at, '\0', (size_t)(end - at));

		if (!last || (size_t)(last - at) >= sizes[which])
			return false;
		texts[which] = at;
		at = last + 1;
	}
	return true;
}

int apply_process(struct model *model, const struct record *head)
{
	const struct record_process *record = (const void *)head;
	struct process_table *table = &model->processes;
	const char *texts[TEXTS];

	if (record->pid <= 0 || record->parent < 0 || record->parent == record->pid ||
	    !take_texts(record, texts))
		return -EBADMSG;
	struct process_row *row = row_for(table, record);

	if (!row->parent) {
		row->parent = record->parent;
		row->parent_birth_ns = record->parent_birth_ns;
	}
	for (enum process_text which = 0; which < TEXTS; which++)
		set_text(table, row, which, texts[which]);
	row->ended |= (head->flags & PROCESS_ENDED) != 0;
	if (head->flags & PROCESS_ENDED && head->flags & PROCESS_EXACT)
		row->end_ns = head->time_ns;
	if (table->rows.len >= ROWS_MAX ||
	    table->texts.bytes.len > 2 * table->compacted_bytes + SPARE_BYTES +
					     SPARE_BYTES_PER_ROW * table->rows.len)
		compact(table);
	return 0;
}

void processes_unshare(struct process_table *table)
{
	VEC_UNSHARE(table->rows);
	intern_unshare(&table->keys);
	VEC_UNSHARE(table->positions);
	intern_unshare(&table->texts);
}

void processes_free(struct process_table *table)
{
	VEC_FREE(table->rows);
	intern_free(&table->keys);
	VEC_FREE(table->positions);
	intern_free(&table->texts);
}
