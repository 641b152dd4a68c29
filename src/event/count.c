#include "event/count.h"

const char *status_name(enum status status)
{
	static const char *const names[] = {
		[STATUS_COUNTED] = "counted",         [STATUS_SCALED] = "scaled",
		[STATUS_USER_ONLY] = "user-only",     [STATUS_GATED] = "gated",
		[STATUS_UNSCHEDULED] = "unscheduled", [STATUS_UNSUPPORTED] = "unsupported",
		[STATUS_DENIED] = "denied",
	};

	return names[status];
}

bool status_has_value(enum status status)
{
	return status <= STATUS_USER_ONLY;
}

void count_add(struct count *sum, struct count more)
{
	sum->value += more.value;
	sum->enabled_ns += more.enabled_ns;
	sum->running_ns += more.running_ns;
}

static uint64_t since(uint64_t now, uint64_t before)
{
	return now > before ? now - before : 0;
}

struct count count_since(struct count now, struct count before)
{
	return (struct count){ since(now.value, before.value),
			       since(now.enabled_ns, before.enabled_ns),
			       since(now.running_ns, before.running_ns) };
}

static uint64_t scale_up(uint64_t value, uint64_t whole_ns, uint64_t part_ns)
{
	const long double estimate = (long double)value * whole_ns / part_ns + 0.5L;

	return estimate < (long double)UINT64_MAX ? (uint64_t)estimate : UINT64_MAX;
}

struct value count_value(struct count count, enum status opened)
{
	struct value value = { count.value, opened, count.enabled_ns, count.running_ns };

	if (!status_has_value(opened))
		return (struct value){ .status = opened };
	if (count.running_ns >= count.enabled_ns)
		return value;
	value.status = count.running_ns ? STATUS_SCALED : STATUS_UNSCHEDULED;
	value.number =
		count.running_ns ? scale_up(count.value, count.enabled_ns, count.running_ns) : 0;
	return value;
}

/* Its task was on cores that the event does not cover, so nothing is missing from a sum. */
static bool is_out_of_scope(struct value value)
{
	return value.status == STATUS_UNSCHEDULED && !value.enabled_ns;
}

void value_add(struct value *sum, struct value more)
{
	if (is_out_of_scope(*sum) || is_out_of_scope(more)) {
		*sum = more.enabled_ns || (!sum->enabled_ns && is_out_of_scope(more)) ? more : *sum;
		return;
	}
	const struct value known = sum->status == STATUS_UNSCHEDULED ? more : *sum;
	const bool hole = sum->status == STATUS_UNSCHEDULED || more.status == STATUS_UNSCHEDULED;

	sum->enabled_ns += more.enabled_ns;
	sum->running_ns += more.running_ns;
	if (!hole) {
		sum->number += more.number;
		if (more.status == STATUS_SCALED)
			sum->status = STATUS_SCALED;
	} else if (known.running_ns) {
		sum->number = scale_up(known.number, sum->enabled_ns, known.enabled_ns);
		sum->status = STATUS_SCALED;
	} else {
		sum->status = STATUS_UNSCHEDULED;
	}
}

double value_share(struct value value)
{
	if (value.running_ns >= value.enabled_ns)
		return 100;
	return 100.0 * (double)value.running_ns / (double)value.enabled_ns;
}
