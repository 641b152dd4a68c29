#include "compare/observations.h"

#include <string.h>

static const char *keep_text(struct observations *table, const char *text)
{
	const char *given = text ? text : "";
	const uint32_t number = intern_add(&table->texts, given, strlen(given));

	if (number == table->copies.len)
		*VEC_PUSH(table->copies) = alloc_string(given);
	return table->copies.at[number];
}

uint32_t observations_quantity(struct observations *table, struct quantity_info info)
{
	const char **const texts[] = { &info.window_kind, &info.window, &info.name, &info.source,
				       &info.measure,     &info.cause,  &info.unit };

	for (size_t i = 0; i < ARRAY_LEN(texts); i++)
		*texts[i] = keep_text(table, *texts[i]);
	/* Equal texts now have one address. */
	const uintptr_t key[] = { info.kind,
				  info.parent,
				  (uintptr_t)info.window_kind,
				  (uintptr_t)info.window,
				  (uintptr_t)info.name,
				  (uintptr_t)info.source };
	const uint32_t index = intern_add(&table->keys, key, sizeof(key));

	if (index == table->quantities.len)
		VEC_PUSH(table->quantities)->info = info;
	return index + 1;
}

const struct quantity *observations_at(const struct observations *table, uint32_t quantity)
{
	return &table->quantities.at[quantity - 1];
}

void observations_add(struct observations *table, enum run_side side, uint32_t quantity,
		      struct observation observation)
{
	struct quantity *to = &table->quantities.at[quantity - 1];
	struct stored_observation *last =
		to->seen[side].len ? &to->seen[side].at[to->seen[side].len - 1] : NULL;

	observation.text = keep_text(table, observation.text);
	if (!last || last->run != table->runs[side])
		*VEC_PUSH(to->seen[side]) =
			(struct stored_observation){ observation, table->runs[side] };
	else if (observation.known)
		last->observation.value += observation.value;
	else
		last->observation = observation;
}

void observations_remark(struct observations *table, enum run_side side, const char *key,
			 const char *text)
{
	const struct quantity_info info = { .kind = QUANTITY_REMARK, .name = key };

	observations_add(table, side, observations_quantity(table, info),
			 (struct observation){ .known = true, .text = text });
}

void observations_end_run(struct observations *table, enum run_side side)
{
	table->runs[side]++;
}

uint32_t observations_count(const struct quantity *quantity, enum run_side side, uint32_t runs)
{
	size_t low = 0, high = quantity->seen[side].len;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (quantity->seen[side].at[middle].run < runs)
			low = middle + 1;
		else
			high = middle;
	}
	return (uint32_t)low;
}

static const struct observation *find(const struct observations *table, uint32_t number,
				      enum run_side side, uint32_t run)
{
	if (!number)
		return NULL;
	const struct quantity *quantity = observations_at(table, number);
	const uint32_t at = observations_count(quantity, side, run);

	return at < quantity->seen[side].len && quantity->seen[side].at[at].run == run
		       ? &quantity->seen[side].at[at].observation
		       : NULL;
}

struct observation observations_get(const struct observations *table, uint32_t quantity,
				    enum run_side side, uint32_t run)
{
	const struct quantity_info *info = &observations_at(table, quantity)->info;
	const struct observation *seen = find(table, quantity, side, run);
	const struct observation *list = find(table, info->list, side, run);

	if (seen)
		return *seen;
	if (list)
		return (struct observation){ .known = list->known, .text = list->text };
	if (table->alike && info->instances && !info->percentile &&
	    !find(table, info->instances, side, run))
		return (struct observation){ .known = true };
	return (struct observation){ 0 };
}

void observations_free(struct observations *table)
{
	VEC_EACH(quantity, table->quantities)
		for (enum run_side side = 0; side < RUN_SIDES; side++)
			VEC_FREE(quantity->seen[side]);
	VEC_FREE(table->quantities);
	VEC_EACH(copy, table->copies)
		free(*copy);
	VEC_FREE(table->copies);
	intern_free(&table->keys);
	intern_free(&table->texts);
}
