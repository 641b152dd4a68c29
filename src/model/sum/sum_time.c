/* Adds up the parts of time and the waits, of threads by their name. */
#include "base/text.h"
#include "model/sum/sum_parts.h"
#include "stream/timed_wait.h"

void sum_account(const struct addition *addition, struct time_account *to,
		 const struct time_account *from, size_t *held, size_t limit)
{
	for (size_t part = 0; part < TIME_PARTS; part++)
		time_add(&to->parts[part], from->parts[part]);
	VEC_EACH(each, from->waits) {
		struct timed_wait wait = *each;

		wait.key.site = addition->sites[wait.key.site];
		wait.key.culprit_site = addition->sites[wait.key.culprit_site];
		time_account_add(to, &wait, held, limit);
	}
}

void sum_time(const struct addition *addition)
{
	const struct time_table *from = &addition->run->time;
	struct time_table *to = &addition->sum->model.time;

	/* The note that says why a run could not be split must outlast the later ones. */
	if (*from->note && !to->impossible)
		TEXT_COPY(to->note, from->note);
	to->asked |= from->asked;
	to->parts_only |= from->parts_only;
	to->impossible |= from->impossible;
	VEC_EACH(group, from->groups) {
		struct time_group *sum = time_table_group(to, group->name, TIME_NAMES_MAX);

		sum->threads += group->threads;
		sum_account(addition, &sum->time, &group->time, &to->waits, TIME_WAITS_MAX);
	}
}
