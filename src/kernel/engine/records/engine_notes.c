#include "kernel/engine/records/engine_notes.h"

#include "base/number.h"

static void explain_pair(struct record_row_note *note, const struct engine_row *row)
{
	const uint64_t abandoned = row->unfinished - row->still_open;
	/* One alone may be a thread that was killed on its way. */
	const bool habit = abandoned > 1 || (abandoned && !row->count);

	if (!row->opened && row->unmatched_ends)
		row_note_add(
			note,
			"The start never fired in the target, although the end did, %s times. The start may fire in another task, but a window needs both in one thread.",
			number_grouped(row->unmatched_ends).text);
	else if (habit && 2 * row->stray_ends >= abandoned)
		row_note_add(
			note,
			"The end fires in another task, or in an interrupt of one: it did so %s times in tasks that never fired the start. A window needs both in one thread, so most stay unfinished, and one that finished may have met an end by chance.",
			number_grouped(row->stray_ends).text);
	else if (habit)
		row_note_add(
			note,
			"The end does not always follow the start. An instance is unfinished if its thread fires the start again, or exits, before it fires the end.");
}

static void explain_usdt(struct record_row_note *note, const struct engine_row *row)
{
	const uint64_t abandoned = row->unfinished - row->still_open;

	if (abandoned)
		row_note_add(
			note,
			"No end came for %s of its starts, as when the work fails. Each is unfinished, and is counted until its thread starts again or is seen to leave the function, idle time included.",
			number_grouped(abandoned).text);
	/* One alone is usual: its start came before the probes did. */
	if (row->unmatched_ends > 1)
		row_note_add(
			note,
			"%s ends found no start open in their thread. Their starts may have come before evtop attached, in another thread, around an inner instance that was counted in their place, or not at all.",
			number_grouped(row->unmatched_ends).text);
}

struct record_row_note engine_note_row(const struct engine *engine, size_t row,
				       const struct record_row *record)
{
	const struct engine_config *config = &engine->config;
	const struct engine_row *head = engine_at(&engine->rows, row);
	struct record_row_note note =
		row_note_new((enum window_kind)record->kind, true, record->name);

	if (record->head.flags & ROW_EMPTY)
		return note;
	if (row >= config->probe_row && row < config->region_row)
		engine_note_function(engine, row - config->probe_row, &note);
	if (record->kind == WINDOW_TP)
		explain_pair(&note, head);
	else if (record->kind == WINDOW_USDT)
		explain_usdt(&note, head);
	else if (record->kind == WINDOW_REGION && head->unfinished > head->still_open)
		row_note_add_unbalanced(&note, head->unfinished - head->still_open);
	return note;
}
