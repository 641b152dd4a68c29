#include "output/prometheus/exposition.h"

#include <sys/param.h>

#include "base/number.h"
#include "base/text.h"

static void free_family(struct series_family *family)
{
	intern_free(&family->keys);
	VEC_FREE(family->states);
}

/* A gauge has no past to keep, and the labels of a status may differ each time. */
void exposition_begin_update(struct exposition *set)
{
	set->labels.len = 0;
	for (enum metric_id id = 0; id < METRIC_IDS; id++) {
		if (metrics_describe(id)->type == TYPE_GAUGE)
			free_family(&set->families[id]);
		VEC_EACH(state, set->families[id].states) {
			state->sum.number = 0;
			state->is_fresh = false;
		}
	}
}

size_t exposition_push_label(struct exposition *set, const char *name, const char *value)
{
	const size_t before = set->labels.len;
	char safe[BUFFER_SAFE_SIZE];

	buffer_put(&set->labels, before ? "," : "");
	buffer_put(&set->labels, name);
	buffer_put(&set->labels, "=\"");
	/* That leaves valid UTF-8 with no newline, and the format escapes only two more characters.
	 */
	for (const char *at = text_safe(safe, sizeof(safe), value, false); *at; at++) {
		if (*at == '\\' || *at == '"')
			buffer_put(&set->labels, "\\");
		buffer_put_bytes(&set->labels, at, 1);
	}
	buffer_put(&set->labels, "\"");
	return before;
}

void exposition_add_part(struct exposition *set, enum metric_id id, const char *suffix,
			 struct exposition_amount amount)
{
	struct series_family *family = &set->families[id];
	buffer key = { 0 };

	buffer_put(&key, suffix);
	buffer_put(&key, "{");
	buffer_put_bytes(&key, set->labels.at, set->labels.len);
	buffer_put(&key, "}");
	const uint32_t number = intern_add(&family->keys, key.at, key.len);
	struct series_state *state =
		number < family->states.len ? &family->states.at[number] : VEC_PUSH(family->states);

	state->sum.number += amount.number;
	state->sum.scale = amount.scale;
	state->is_fresh = true;
	VEC_FREE(key);
}

void exposition_add(struct exposition *set, enum metric_id id, struct exposition_amount amount)
{
	exposition_add_part(set, id, "", amount);
}

void exposition_add_with(struct exposition *set, enum metric_id id, const char *name,
			 const char *value, struct exposition_amount amount)
{
	const size_t before = exposition_push_label(set, name, value);

	exposition_add(set, id, amount);
	set->labels.len = before;
}

bool exposition_admit(const struct exposition *set, struct intern *admitted, size_t limit)
{
	uint32_t number;

	if (admitted->ends.len >= limit)
		return intern_find(admitted, set->labels.at, set->labels.len, &number);
	intern_add(admitted, set->labels.at, set->labels.len);
	return true;
}

static void write_amount(buffer *to, struct exposition_amount amount)
{
	if (amount.scale == SCALE_NANOSECONDS)
		buffer_put(to, number_fixed(amount.number, 9).text);
	else if (amount.scale == SCALE_WHOLE || amount.scale == SCALE_SIGNED)
		buffer_put(to, number_signed(amount.number, amount.scale == SCALE_SIGNED).text);
	else
		buffer_printf(to, "%.15g", (double)amount.number * amount.scale);
}

/*
 * The kernel's figures are read while they change, so one can dip for a moment: a wait that has
 * just ended is in neither list. Prometheus would take the smallest dip for a restart from zero.
 */
static void write_family(buffer *to, struct series_family *family, const struct metric_info *info)
{
	static const char *const types[] = {
		[TYPE_GAUGE] = "gauge",
		[TYPE_COUNTER] = "counter",
		[TYPE_HISTOGRAM] = "histogram",
	};
	const size_t start = to->len;

	for (uint32_t number = 0; number < family->states.len; number++) {
		struct series_state *state = &family->states.at[number];

		if (!state->is_fresh && !info->lingers)
			continue;
		if (to->len == start)
			buffer_printf(to, "# HELP %s %s\n# TYPE %s %s\n", info->name, info->help,
				      info->name, types[info->type]);
		state->highest = MAX(state->highest, state->sum.number);
		buffer_put(to, info->name);
		buffer_put(to, intern_key(&family->keys, number));
		buffer_put(to, " ");
		write_amount(to, (struct exposition_amount){ state->highest, state->sum.scale });
		buffer_put(to, "\n");
	}
}

void exposition_write(buffer *to, struct exposition *set)
{
	for (enum metric_id id = 0; id < METRIC_IDS; id++)
		write_family(to, &set->families[id], metrics_describe(id));
}

void exposition_free(struct exposition *set)
{
	for (enum metric_id id = 0; id < METRIC_IDS; id++)
		free_family(&set->families[id]);
	VEC_FREE(set->labels);
}
