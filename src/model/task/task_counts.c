#include "model/task/task_counts.h"

#include "base/hash.h"
#include "base/text.h"

/* The last to be born with a pair of ids is found with a birth of 0, and any other with its own. */
struct task_count_key {
	int32_t pid, tid;
	uint64_t birth_ns;
};

struct task_count_index {
	UT_hash_handle hh;
	struct task_count_key key;
	size_t position;
	uint64_t generations; /* how many rows have had the ids */
};

static const struct task_count no_remainder = { .comm = TASK_COUNT_REMAINDER_NAME };

/* It depends on where the program was loaded, so that a file cannot bring ids that all collide. */
static unsigned hash_of(struct task_count_key key)
{
	const uint64_t words[] = { (uint64_t)(uint32_t)key.pid << 32 | (uint32_t)key.tid,
				   key.birth_ns, 0 };
	uint64_t mixed = (uintptr_t)&no_remainder;

	for (size_t i = 0; i < ARRAY_LEN(words); i++)
		mixed = (mixed ^ mixed >> 32 ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
	return (unsigned)(mixed >> 32);
}

static struct task_count_index *look_up(const struct task_count_set *set, int32_t pid, int32_t tid,
					uint64_t birth_ns)
{
	const struct task_count_key key = { pid, tid, birth_ns };
	struct task_count_index *entry;

	HASH_FIND_BYHASHVALUE(hh, set->index, &key, sizeof(key), hash_of(key), entry);
	return entry;
}

static struct task_count_index *look_up_born(const struct task_count_set *set, int32_t pid,
					     int32_t tid, uint64_t birth_ns)
{
	struct task_count_index *latest = look_up(set, pid, tid, 0);

	return latest && set->rows.at[latest->position].birth_ns == birth_ns
		       ? latest
		       : look_up(set, pid, tid, birth_ns);
}

static struct task_count_index *put_in_index(struct task_count_set *set, struct task_count_key key,
					     size_t position)
{
	struct task_count_index *entry = look_up(set, key.pid, key.tid, key.birth_ns);

	if (!entry) {
		entry = alloc_array(1, sizeof(*entry));
		entry->key = key;
		HASH_ADD_BYHASHVALUE(hh, set->index, key, sizeof(entry->key), hash_of(key), entry);
	}
	entry->position = position;
	return entry;
}

/* One record may tell of several tasks with the same ids, in any order. */
static void index_row(struct task_count_set *set, size_t position)
{
	struct task_count *row = &set->rows.at[position];
	struct task_count_key key = { row->pid, row->tid, 0 };
	struct task_count_index *latest = look_up(set, row->pid, row->tid, 0);
	size_t earlier = position;

	if (!latest) {
		put_in_index(set, key, position)->generations = 1;
		return;
	}
	row->generation = latest->generations++;
	if (!row->birth_ns || row->birth_ns > set->rows.at[latest->position].birth_ns) {
		earlier = latest->position;
		latest->position = position;
	}
	key.birth_ns = set->rows.at[earlier].birth_ns;
	if (key.birth_ns)
		put_in_index(set, key, earlier);
}

uint64_t task_counts_next_generation(const struct task_count_set *set, int32_t pid, int32_t tid)
{
	const struct task_count_index *entry = look_up(set, pid, tid, 0);

	return entry ? entry->generations : 0;
}

const struct task_count *task_counts_find(const struct task_count_set *set, int32_t pid,
					  int32_t tid)
{
	const struct task_count_index *entry = look_up(set, pid, tid, 0);

	return entry ? &set->rows.at[entry->position] : NULL;
}

const struct task_count *task_counts_find_born(const struct task_count_set *set, int32_t pid,
					       int32_t tid, uint64_t birth_ns)
{
	const struct task_count_index *entry = look_up_born(set, pid, tid, birth_ns);

	return entry ? &set->rows.at[entry->position] : NULL;
}

/* Readies a row to be added to. */
static struct task_count *touch(struct task_count_set *set, size_t position, size_t columns)
{
	struct task_count *row = &set->rows.at[position];

	if (row->cells.len < columns)
		VEC_RESIZE(row->cells, columns);
	for (enum span span = 0; span < SPANS; span++) {
		if (!row->is_pending[span])
			*VEC_PUSH(set->pending[span]) = position;
		row->is_pending[span] = true;
	}
	return row;
}

static void fold(struct task_count_set *set, size_t position)
{
	struct task_count *row = &set->rows.at[position];
	struct task_count *remainder = touch(set, TASK_COUNT_REMAINDER, row->cells.len);
	struct task_count_index *entry = look_up_born(set, row->pid, row->tid, row->birth_ns);

	for (size_t column = 0; column < row->cells.len; column++) {
		struct task_count_cell *from = &row->cells.at[column],
				       *to = &remainder->cells.at[column];

		for (enum span span = 0; span < SPANS; span++) {
			to->spans[span] += from->spans[span];
			to->pending[span] += from->pending[span];
		}
	}
	VEC_FREE(row->cells);
	if (entry && entry->position == position) {
		HASH_DEL(set->index, entry);
		free(entry);
	}
}

/* A position for one more task. If all rows are of live tasks, that is the remainder's. */
static size_t make_room(struct task_count_set *set)
{
	if (set->rows.len <= TASK_COUNT_ROWS_MAX) {
		(void)VEC_PUSH(set->rows);
		return set->rows.len - 1;
	}
	while (set->first_queued) {
		const size_t position = set->first_queued;
		struct task_count *row = &set->rows.at[position];

		set->first_queued = row->next_queued;
		row->is_queued = false;
		if (!row->live) {
			fold(set, position);
			set->folded++;
			return position;
		}
	}
	return TASK_COUNT_REMAINDER;
}

static size_t admit(struct task_count_set *set, int32_t pid, int32_t tid, uint64_t birth_ns)
{
	const size_t position = make_room(set);
	struct task_count *row = &set->rows.at[position];
	struct task_count fresh = {
		.pid = pid, .tid = tid, .birth_ns = birth_ns, .serial = ++set->serials
	};

	if (position == TASK_COUNT_REMAINDER)
		return position;
	/* The lists of pending rows go by position. */
	memcpy(fresh.is_pending, row->is_pending, sizeof(fresh.is_pending));
	*row = fresh;
	index_row(set, position);
	return position;
}

static void enqueue(struct task_count_set *set, struct task_count *row)
{
	const size_t position = (size_t)(row - set->rows.at);

	if (row->is_queued)
		return;
	row->is_queued = true;
	row->next_queued = 0;
	*(set->first_queued ? &set->rows.at[set->last_queued].next_queued : &set->first_queued) =
		position;
	set->last_queued = position;
}

/*
 * Without a birth, it is a guess. A task runs on for a moment after it has exited, so its last
 * counts may come late.
 */
static bool is_same_thread(const struct task_count *thread, const struct task_count_head *head,
			   uint64_t time_ns)
{
	return head->birth_ns || !thread->exited || thread->exited_ns == time_ns ||
	       (head->exited && text_equal(thread->comm, head->comm));
}

static size_t process_for(struct task_count_set *set, const struct task_count_head *head,
			  uint64_t time_ns)
{
	const struct task_count_index *known =
		look_up_born(set, head->pid, head->pid, head->process_birth_ns);

	if (known && (head->process_birth_ns || !set->rows.at[known->position].exited ||
		      set->rows.at[known->position].exited_ns == time_ns))
		return known->position;
	return admit(set, head->pid, head->pid, head->process_birth_ns);
}

static size_t thread_for(struct task_count_table *table, const struct task_count_head *head,
			 uint64_t time_ns)
{
	const struct task_count_index *known =
		look_up_born(&table->threads, head->pid, head->tid, head->birth_ns);
	struct task_count *thread, *process;
	size_t position;

	if (known && is_same_thread(&table->threads.rows.at[known->position], head, time_ns))
		return known->position;
	position = admit(&table->threads, head->pid, head->tid, head->birth_ns);
	if (position == TASK_COUNT_REMAINDER) {
		/* The thread has no row, so each of its records comes here. Only one is its exit.
		 */
		table->threads.folded += head->exited != 0;
		return position;
	}
	thread = &table->threads.rows.at[position];
	thread->process = process_for(&table->processes, head, time_ns);
	process = &table->processes.rows.at[thread->process];
	thread->process_serial = process->serial;
	thread->live = 1;
	process->exited = false;
	process->threads++;
	process->live++;
	return position;
}

/* Takes in the thread's name and its exit, and what they mean for its process. */
static void describe(struct task_count_table *table, struct task_count *thread,
		     const struct task_count_head *head, uint64_t time_ns)
{
	struct task_count *process =
		&table->processes.rows.at[task_counts_process_of(table, thread)];
	const bool exits = head->exited && !thread->exited, leads = thread->tid == thread->pid;

	TEXT_COPY(thread->comm, head->comm);
	/* Another thread has called exec, and carries on as this one. */
	if (head->birth_ns && thread->exited && !head->exited) {
		thread->exited = process->exited = false;
		thread->live = 1;
		process->live += process->pid != 0;
	}
	if (exits) {
		thread->exited = true;
		thread->live = 0;
		thread->exited_ns = time_ns;
		enqueue(&table->threads, thread);
	}
	if (!process->pid)
		return;
	if (leads || !process->comm[0])
		TEXT_COPY(process->comm, head->comm);
	if (leads)
		process->leader_exited = thread->exited;
	if (!exits || --process->live)
		return;
	/*
	 * A main thread that counted nothing is never heard of, so its exit cannot be waited for.
	 */
	enqueue(&table->processes, process);
	process->exited = process->leader_exited;
	process->exited_ns = time_ns;
}

static void count(struct task_count_set *set, size_t position, const uint64_t *values,
		  size_t columns)
{
	struct task_count *row = touch(set, position, columns);

	for (size_t column = 0; column < columns; column++)
		for (enum span span = 0; span < SPANS; span++)
			row->cells.at[column].pending[span] += values[column];
}

void task_counts_add(struct task_count_table *table, const struct task_count_head *head,
		     const uint64_t *values, uint64_t time_ns)
{
	size_t position;
	struct task_count *thread;

	if (!table->threads.rows.len) {
		*VEC_PUSH(table->threads.rows) = no_remainder;
		*VEC_PUSH(table->processes.rows) = no_remainder;
	}
	position = head->tid ? thread_for(table, head, time_ns) : TASK_COUNT_REMAINDER;
	thread = &table->threads.rows.at[position];
	if (position != TASK_COUNT_REMAINDER)
		describe(table, thread, head, time_ns);
	count(&table->threads, position, values, table->columns);
	count(&table->processes, task_counts_process_of(table, thread), values, table->columns);
}

static void end_span(struct task_count_set *set, enum span span)
{
	const position_list spare = set->changed[span];

	if (span != SPAN_RUN)
		VEC_EACH(position, set->changed[span])
			VEC_EACH(cell, set->rows.at[*position].cells)
				cell->spans[span] = 0;
	VEC_EACH(position, set->pending[span]) {
		struct task_count *row = &set->rows.at[*position];

		row->is_pending[span] = false;
		VEC_EACH(cell, row->cells) {
			cell->spans[span] =
				(span == SPAN_RUN ? cell->spans[span] : 0) + cell->pending[span];
			cell->pending[span] = 0;
		}
	}
	set->changed[span] = set->pending[span];
	set->pending[span] = spare;
	set->pending[span].len = 0;
}

void task_counts_end_span(struct task_count_table *table, enum span span)
{
	end_span(&table->threads, span);
	end_span(&table->processes, span);
}

const struct task_count *task_counts_remainder(const struct task_count_set *set)
{
	return set->rows.len ? &set->rows.at[TASK_COUNT_REMAINDER] : &no_remainder;
}

struct task_count_cell task_count_cell(const struct task_count *task, size_t column)
{
	return column < task->cells.len ? task->cells.at[column] : (struct task_count_cell){ 0 };
}

bool task_counts_has_events(const struct task_count_table *table)
{
	return table->columns >
	       (table->time_column ? TIME_PARTS : 0U) + (table->queued_column != 0);
}

bool task_count_is_zero(const struct task_count_table *table, const struct task_count *task,
			enum span span)
{
	for (size_t column = 0; column < task->cells.len; column++)
		if (task->cells.at[column].spans[span] && column + 1 != table->queued_column &&
		    (!table->time_column || column + 1 - table->time_column >= TIME_PARTS))
			return false;
	return true;
}

size_t task_counts_process_of(const struct task_count_table *table, const struct task_count *thread)
{
	return table->processes.rows.at[thread->process].serial == thread->process_serial
		       ? thread->process
		       : TASK_COUNT_REMAINDER;
}

static void unshare_set(struct task_count_set *set)
{
	const struct task_count_index *entry = set->index;

	VEC_UNSHARE(set->rows);
	VEC_EACH(row, set->rows)
		VEC_UNSHARE(row->cells);
	for (enum span span = 0; span < SPANS; span++) {
		VEC_UNSHARE(set->changed[span]);
		VEC_UNSHARE(set->pending[span]);
	}
	for (set->index = NULL; entry; entry = entry->hh.next)
		put_in_index(set, entry->key, entry->position)->generations = entry->generations;
}

void task_counts_unshare(struct task_count_table *table)
{
	unshare_set(&table->threads);
	unshare_set(&table->processes);
}

static void free_set(struct task_count_set *set)
{
	HASH_RELEASE(set->index, free);
	VEC_EACH(row, set->rows)
		VEC_FREE(row->cells);
	VEC_FREE(set->rows);
	for (enum span span = 0; span < SPANS; span++) {
		VEC_FREE(set->changed[span]);
		VEC_FREE(set->pending[span]);
	}
}

void task_counts_free(struct task_count_table *table)
{
	free_set(&table->threads);
	free_set(&table->processes);
	*table = (struct task_count_table){ 0 };
}
