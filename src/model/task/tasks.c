#include "model/task/tasks.h"

#include "base/clock.h"

int tasks_compare(const struct task_sample *a, const struct task_sample *b)
{
	if (a->pid != b->pid)
		return a->pid < b->pid ? -1 : 1;
	return a->tid < b->tid ? -1 : a->tid > b->tid;
}

static struct task advance(const struct task *before, const struct task_sample *now, double seconds)
{
	struct task task = { .sample = *now };

	task.sample.comm[sizeof(task.sample.comm) - 1] = '\0';
	for (size_t i = 0; i < TASK_FIGURES && seconds > 0; i++) {
		const uint64_t earlier = before ? before->sample.figures[i] : 0;

		if (now->figures[i] > earlier)
			task.rates[i] = (double)(now->figures[i] - earlier) / seconds;
	}
	return task;
}

void tasks_update(struct task_table *table, const struct task_sample *samples, size_t count,
		  uint64_t time_ns)
{
	const double seconds = (double)(time_ns - table->scanned_ns) / NS_PER_S;
	struct task_table next = { .live = count, .scanned_ns = time_ns };
	size_t old = 0, new = 0, exited = 0;

	while (old < table->threads.len || new < count) {
		const struct task *before =
			old < table->threads.len ? &table->threads.at[old] : NULL;
		const int order = !before        ? 1
				  : new == count ? -1
						 : tasks_compare(&before->sample, &samples[new]);

		if (order >= 0)
			*VEC_PUSH(next.threads) =
				advance(order ? NULL : before, &samples[new ++], seconds);
		else if (exited++ < TASKS_EXITED_MAX)
			*VEC_PUSH(next.threads) =
				(struct task){ .sample = before->sample, .exited = true };
		old += order <= 0;
	}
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

static int compare_with_task(const void *sample, const void *task)
{
	return tasks_compare(sample, &((const struct task *)task)->sample);
}

const struct task *tasks_find(const struct task_table *table, int32_t pid, int32_t tid)
{
	const struct task_sample wanted = { .pid = pid, .tid = tid };

	if (!table->threads.len)
		return NULL;
	return bsearch(&wanted, table->threads.at, table->threads.len, sizeof(struct task),
		       compare_with_task);
}
