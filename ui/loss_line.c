#include "ui/loss_line.h"

#include "base/text.h"

enum {
	EVENTS = IN_VIEW(VIEW_EVENTS),
	TASKS = IN_VIEW(VIEW_TASKS),
	WINDOWS = IN_VIEW(VIEW_WINDOWS) | IN_VIEW(VIEW_SYSCALLS),
	WHY = IN_VIEW(VIEW_WHY),
	SPLITS = IN_VIEW(VIEW_SPLITS),
	FUNCTIONS = IN_VIEW(VIEW_FUNCTIONS),
	COUNTS = EVENTS | TASKS | WINDOWS | WHY | SPLITS,
};

/* A kind that has no row here is shown in every view, whatever its size. */
static const struct effect {
	const char *key;
	unsigned views;     /* whose figures it changes */
	double least;       /* a smaller share is hidden by the rounding of those figures */
	const char *remedy; /* in a live run, or NULL */
} effects[] = {
	{ "ticks", 0, 0, NULL },
	{ "acks", 0, 0, NULL },
	{ "stretches", COUNTS, 0.005, NULL },
	{ "tasks", COUNTS, 0, NULL },
	{ "task_scans", EVENTS | TASKS, 0, "+ scans less often" },
	{ "samples", EVENTS | WHY | FUNCTIONS, 0, "focus on one process" },
	{ "throttles", FUNCTIONS, 0.0005, NULL },
	{ "dropped_samples", FUNCTIONS, 0.0005, "focus on one process" },
	{ "windows", WINDOWS, 0, NULL },
	{ "window_times", WINDOWS, 0, NULL },
	{ "edges", COUNTS, 0, NULL },
	{ "foreign_calls", WINDOWS | SPLITS, 0, NULL },
	{ "nested_hits", EVENTS | SPLITS, 0, NULL },
	{ "sites", WHY | SPLITS, 0.0005, "focus on one process" },
	{ "causes", EVENTS | WHY, 0.0005, "focus on one process" },
};

static struct effect effect_of(const struct loss *loss)
{
	for (size_t i = 0; i < ARRAY_LEN(effects); i++)
		if (text_equal(effects[i].key, loss->key))
			return effects[i];
	return (struct effect){ .views = IN_ALL_VIEWS };
}

loss_list loss_line_select(const struct model *model, enum view_id view)
{
	loss_list losses = losses_suffered(model);
	size_t kept = 0;

	VEC_EACH(loss, losses) {
		const struct effect effect = effect_of(loss);

		if (effect.views & IN_VIEW(view) && loss_share(loss) >= effect.least)
			losses.at[kept++] = *loss;
	}
	losses.len = kept;
	return losses;
}

/* In as many words as the line has room for. */
void loss_line_draw(struct pen pen, const loss_list *losses, bool live)
{
	const enum ink ink = loss_share(losses->at) < 0.05 ? INK_WARNING : INK_ERROR;
	char advised[2048] = "", clauses[1024] = "", amounts[1024] = " Lost:";

	VEC_EACH(loss, *losses) {
		const bool first = loss == losses->at;
		const char *remedy = effect_of(loss).remedy;
		const char *advice = live && remedy ? remedy : loss->outcome;

		TEXT_APPEND(advised, " %s%s%s.", loss_describe(loss, LOSS_CLAUSE).text,
			    advice ? "; " : "", advice ? advice : "");
		TEXT_APPEND(clauses, "%s %s", first ? "" : ";",
			    loss_describe(loss, LOSS_CLAUSE).text);
		TEXT_APPEND(amounts, "%s %s", first ? "" : ",",
			    loss_describe(loss, LOSS_AMOUNT).text);
	}
	if (!pen_whole(&pen, ink, advised) && !pen_whole(&pen, ink, clauses))
		pen_text(&pen, ink, amounts);
}
