#include "compare/changes_export.h"

#include <math.h>

#include "base/text.h"
#include "output/export/export.h"
#include "output/export/export_parts.h"

/* A count stays an integer. A median or a mean may not be one. */
static void add_amount(json_object *to, const char *key, bool known, long double amount)
{
	if (!known)
		add_child(to, key, NULL);
	else if (amount != floorl(amount) || amount < INT64_MIN || amount > UINT64_MAX)
		add_child(to, key, json_object_new_double((double)amount));
	else if (amount < 0)
		add_child(to, key, json_object_new_int64((int64_t)amount));
	else
		add_number(to, key, (uint64_t)amount);
}

static void add_change(json_object *to, const struct change *change)
{
	static const char *const sides[] = { "old", "new", "" };
	static const char *const tables[] = {
		[QUANTITY_EVENT] = "events",     [QUANTITY_WINDOW] = "windows",
		[QUANTITY_SYSCALL] = "syscalls", [QUANTITY_CAUSE] = "causes",
		[QUANTITY_TIME] = "time",        [QUANTITY_SPLIT] = "splits",
	};
	const struct quantity_info *of = change->of;

	add_text(to, "table", tables[of->kind]);
	add_text_or_null(to, "window_kind", of->window_kind);
	add_text_or_null(to, "window", of->window);
	add_text(to, "event", of->name);
	add_text_or_null(to, "cause", of->cause);
	add_text(to, "unit", of->unit);
	if (of->scale > 0)
		add_child(to, "scale", json_object_new_double(of->scale));
	for (enum run_side side = 0; side < RUN_SIDES; side++)
		add_amount(to, sides[side], change->sides[side].known, change->sides[side].median);
	add_bool(to, "estimate",
		 change->sides[SIDE_OLD].estimate || change->sides[SIDE_NEW].estimate);
	add_text(to, "verdict", changes_verdict_name(change->verdict));
	add_amount(to, "low", change->has_interval, change->interval.low);
	add_amount(to, "high", change->has_interval, change->interval.high);
	add_child(to, "p", change->tested ? json_object_new_double(change->p) : NULL);
	add_text_or_null(to, "only_in", sides[changes_only_side(change)]);
	add_text(to, "note", change->obstacle ? change->obstacle : "");
	add_text_or_null(to, "site", change->site ? change->site : "");
	add_text_or_null(to, "source", change->site ? change->source : "");
	add_amount(to, "site_change", change->site, change->site_change);
}

void changes_export(const struct changes *changes, FILE *out)
{
	json_object *root = json_object_new_object(), *list;

	add_number(root, "format", EXPORT_FORMAT);
	add_text(root, "old", changes->titles[SIDE_OLD]);
	add_text(root, "new", changes->titles[SIDE_NEW]);
	add_number(root, "runs", changes->runs);
	list = add_child(root, "warnings", json_object_new_array());
	VEC_EACH(warning, changes->warnings)
		json_object_array_add(list, json_object_new_string(TEXT_SAFE(*warning)));
	list = add_child(root, "changes", json_object_new_array());
	VEC_EACH(change, changes->rows)
		add_change(append_object(list), change);
	export_print(root, out);
}
