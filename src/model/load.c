#include "model/load.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"

static void compare(struct load *load, const struct load_sample *now, uint64_t span_ns)
{
	const struct load_sample *then = &load->last;

	/* The kernel's iowait can go back, and so can all sums when a CPU goes offline. */
	if (now->all_ns > then->all_ns && now->busy_ns >= then->busy_ns) {
		load->busy = MIN(1, (double)(now->busy_ns - then->busy_ns) /
					    (double)(now->all_ns - then->all_ns));
		load->known = true;
	}
	load->is_average = now->wait_ns != LOAD_UNKNOWN && now->wait_ns >= then->wait_ns;
	if (load->is_average)
		load->waiting = (double)(now->wait_ns - then->wait_ns) / (double)span_ns;
	else
		load->waiting = now->runnable - MIN(now->runnable, now->cpus);
}

void load_take(struct load *load, const struct load_sample *sample, uint64_t time_ns)
{
	if (!load->last.cpus)
		load->first_busy_ns = sample->busy_ns;
	else if (time_ns > load->last_ns)
		compare(load, sample, time_ns - load->last_ns);
	load->last = *sample;
	load->last_ns = time_ns;
}

void load_end_refresh(struct load *load, uint64_t time_ns)
{
	if (load->history_length == HISTORY_LENGTH) {
		const size_t kept = --load->history_length;

		memmove(load->history, load->history + 1, kept * sizeof(load->history[0]));
		memmove(load->ends_ns, load->ends_ns + 1, kept * sizeof(load->ends_ns[0]));
	}
	load->history[load->history_length] = load_busy_rate(load);
	load->ends_ns[load->history_length++] = time_ns;
}

double load_busy_rate(const struct load *load)
{
	return load->known ? load->busy * load->last.cpus * NS_PER_S : -1;
}

uint64_t load_busy_since(const struct load *load, const struct load *earlier)
{
	const uint64_t from_ns = earlier->last.cpus ? earlier->last.busy_ns : load->first_busy_ns;

	return load->last.busy_ns - MIN(from_ns, load->last.busy_ns);
}
