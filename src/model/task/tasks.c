#include "model/task/tasks.h"

#include "base/clock.h"

static int compare_births(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

int tasks_compare(const struct task_sample *a, const struct task_sample *b)
{
	if (a->pid != b->pid)
		return a->pid < b->pid ? -1 : 1;
	if (a->process_birth_ns != b->process_birth_ns)
		return compare_births(a->process_birth_ns, b->process_birth_ns);
	if (a->tid != b->tid)
		return a->tid < b->tid ? -1 : 1;
	return compare_births(a->birth_ns, b->birth_ns);
}

static double rate_of(uint64_t earlier, uint64_t now, double seconds)
{
	return now > earlier && seconds > 0 ? (double)(now - earlier) / seconds : 0;
}

static struct task advance(struct task_table *table, const struct task *before,
			   const struct task_sample *now, double seconds)
{
	struct task task = { .sample = *now, .serial = before ? before->serial : ++table->serials };

	task.sample.comm[sizeof(task.sample.comm) - 1] = '\0';
	for (size_t i = 0; i < TASK_FIGURES; i++)
		task.rates[i] =
			rate_of(before ? before->sample.figures[i] : 0, now->figures[i], seconds);
	for (size_t i = 0; i < PROCESS_TOTALS; i++)
		task.total_rates[i] =
			rate_of(before ? before->sample.totals[i] : 0, now->totals[i], seconds);
	return task;
}

static void forget_oldest(struct task_table *table)
{
	size_t kept = 0;

	if (table->threads.len - table->live <= TASKS_EXITED_MAX)
		return;
	VEC_EACH(thread, table->threads)
		if (!thread->exited || table->exits - thread->exit_serial < TASKS_EXITED_MAX)
			table->threads.at[kept++] = *thread;
	table->threads.len = kept;
}

void tasks_update(struct task_table *table, const struct task_sample *samples, size_t count,
		  uint64_t time_ns)
{
	const double seconds = (double)(time_ns - table->scanned_ns) / NS_PER_S;
	struct task_table next = { .live = count,
				   .old_serials = table->serials,
				   .used_disk = table->used_disk,
				   .exits = table->exits,
				   .scans = table->scans + 1,
				   .scanned_ns = time_ns };
	size_t old = 0, new = 0;

	while (old < table->threads.len || new < count) {
		const struct task *before =
			old < table->threads.len ? &table->threads.at[old] : NULL;
		const int order = !before        ? 1
				  : new == count ? -1
						 : tasks_compare(&before->sample, &samples[new]);

		if (order >= 0)
			*VEC_PUSH(next.threads) =
				advance(table, order ? NULL : before, &samples[new ++], seconds);
		else
			*VEC_PUSH(next.threads) =
				(struct task){ .sample = before->sample,
					       .serial = before->serial,
					       .exit_serial = before->exited ? before->exit_serial
									     : ++next.exits,
					       .exited = true };
		old += order <= 0;
	}
	for (size_t i = 0; i < count; i++)
		next.used_disk |= samples[i].figures[TASK_DISK_BYTES] > 0;
	next.serials = table->serials;
	forget_oldest(&next);
	VEC_FREE(table->threads);
	*table = next;
}

void tasks_amend(struct task_table *table, const uint8_t *unchanged,
		 const struct task_sample *others, size_t count, uint64_t time_ns)
{
	VEC(struct task_sample) all = { 0 };
	size_t other = 0;

	for (size_t i = 0; i < table->threads.len; i++) {
		const struct task *thread = &table->threads.at[i];

		if (thread->exited || !*unchanged++)
			continue;
		while (other < count && tasks_compare(&others[other], &thread->sample) < 0)
			*VEC_PUSH(all) = others[other++];
		*VEC_PUSH(all) = thread->sample;
	}
	while (other < count)
		*VEC_PUSH(all) = others[other++];
	tasks_update(table, all.at, all.len, time_ns);
	VEC_FREE(all);
}

/* The last thread that does not sort after `limit`, or NULL. */
static const struct task *last_up_to(const struct task_table *table,
				     const struct task_sample *limit)
{
	size_t low = 0, high = table->threads.len;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (tasks_compare(&table->threads.at[middle].sample, limit) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &table->threads.at[low - 1] : NULL;
}

const struct task *tasks_find_same(const struct task_table *table, const struct task_sample *thread)
{
	const struct task *found = last_up_to(table, thread);

	return found && !tasks_compare(&found->sample, thread) ? found : NULL;
}

const struct task *tasks_find(const struct task_table *table, int32_t pid, int32_t tid)
{
	struct task_sample limit = {
		.pid = pid, .tid = tid, .birth_ns = UINT64_MAX, .process_birth_ns = UINT64_MAX
	};

	/* Each turn comes to an earlier process with that pid, or to the place of `tid` in one. */
	for (const struct task *found; (found = last_up_to(table, &limit));) {
		if (found->sample.pid != pid ||
		    found->sample.process_birth_ns > limit.process_birth_ns)
			break;
		if (found->sample.tid == tid)
			return found;
		if (found->sample.process_birth_ns < limit.process_birth_ns)
			limit.process_birth_ns = found->sample.process_birth_ns;
		else if (!limit.process_birth_ns--)
			break;
	}
	return NULL;
}
