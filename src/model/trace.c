#include "model/trace.h"

#include <string.h>

uint64_t trace_first(const struct trace_log *log)
{
	return log->next - log->lines.len;
}

static struct trace_line *line_at(const struct trace_log *log, uint64_t number)
{
	return &log->lines.at[number % TRACE_LINES];
}

const struct trace_line *trace_at(const struct trace_log *log, uint64_t number)
{
	return line_at(log, number);
}

/* One CPU goes on losing records after its gap's line, while the others' hits still come in. */
static uint8_t unpaired(const struct trace_log *log, const struct trace_line *line)
{
	return line->time_ns < log->doubt_until_ns ? PARTNER_UNKNOWN : PARTNER_NONE;
}

/* Gives up on every line before `until_ns` that still awaits its partner. */
static void settle(struct trace_log *log, uint64_t until_ns)
{
	if (log->settled < trace_first(log))
		log->settled = trace_first(log);
	for (; log->settled < log->next; log->settled++) {
		struct trace_line *line = line_at(log, log->settled);

		if (line->time_ns >= until_ns)
			return;
		if (line->partner == PARTNER_AWAITED) {
			line->partner = unpaired(log, line);
			log->version++;
		}
	}
}

/* The latest line that is about this subject or is a gap, or NULL. */
static struct trace_line *look_back(const struct trace_log *log, int32_t subject)
{
	for (uint64_t number = log->next; number-- > trace_first(log);) {
		struct trace_line *line = line_at(log, number);

		if (line->dropped || line->subject == subject)
			return line;
	}
	return NULL;
}

static void pair(struct trace_log *log, struct trace_line *line)
{
	struct trace_line *before = look_back(log, line->subject);
	const bool single =
		before && before->turn == TURN_FIRST && before->partner != PARTNER_FOUND;

	if (line->turn == TURN_FIRST) {
		line->partner = PARTNER_AWAITED;
		if (single)
			before->partner = unpaired(log, before);
	} else if (single) {
		line->partner = before->partner = PARTNER_FOUND;
		line->apart_ns = line->time_ns - before->time_ns;
	} else if (before) {
		line->partner = before->dropped ? PARTNER_UNKNOWN : unpaired(log, line);
	} else {
		const uint64_t seen_from_ns =
			trace_first(log) ? line_at(log, trace_first(log))->time_ns : log->since_ns;

		line->partner = line->time_ns < seen_from_ns + TRACE_PARTNER_WAIT_NS
					? PARTNER_UNKNOWN
					: unpaired(log, line);
	}
}

void trace_add(struct trace_log *log, const struct trace_line *line)
{
	struct trace_line added = *line;

	if (added.dropped)
		trace_break(log);
	else if (added.turn != TURN_NONE)
		pair(log, &added);
	if (log->lines.len < TRACE_LINES)
		(void)VEC_PUSH(log->lines);
	*line_at(log, log->next++) = added;
	log->version++;
}

void trace_advance(struct trace_log *log, uint64_t time_ns)
{
	if (time_ns > TRACE_PARTNER_WAIT_NS)
		settle(log, time_ns - TRACE_PARTNER_WAIT_NS);
	if (log->doubt_until_ns == UINT64_MAX)
		log->doubt_until_ns = time_ns + TRACE_PARTNER_WAIT_NS;
}

void trace_break(struct trace_log *log)
{
	log->doubt_until_ns = UINT64_MAX;
	settle(log, UINT64_MAX);
}

void trace_copy(struct trace_log *to, const struct trace_log *from)
{
	struct trace_log copy = *from;

	if (to->version == from->version)
		return;
	VEC_RESIZE(to->lines, from->lines.len);
	if (from->lines.len)
		memcpy(to->lines.at, from->lines.at, from->lines.len * sizeof(*from->lines.at));
	copy.lines = to->lines;
	*to = copy;
}

void trace_free(struct trace_log *log)
{
	VEC_FREE(log->lines);
	*log = (struct trace_log){ 0 };
}
