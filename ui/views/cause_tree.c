#include "ui/views/cause_tree.h"

#include <sys/param.h>

#include "base/text.h"
#include "ui/views/causes.h"
#include "ui/widgets/amount.h"
#include "ui/widgets/chart.h"
#include "ui/widgets/table.h"

enum {
	NAME,
	COUNT,
	SHARE,
	BAR,
	COLUMNS
};

static const struct column columns[COLUMNS] = {
	[NAME] = { "CAUSE AND SITE", 52, 0, ORDER_NONE, true, 40 },
	[COUNT] = { "COUNT", 9, 0, ORDER_NONE, false, 4 },
	[SHARE] = { "SHARE", 6, 1, ORDER_NONE, false, 0 },
	[BAR] = { "", 8, 2, ORDER_NONE, true, 40 },
};

/* A row's key has 16 bits for its number at each level, counted from 1, and 0 for those below. */
enum level {
	LEVEL_EVENT,
	LEVEL_CAUSE,
	LEVEL_SITE,
	LEVEL_FRAME,
};

enum {
	LEVEL_BITS = 16,
	INDENT_CELLS = 2,
	ROOMY_HEIGHT = 12,
	STACKS_SHOWN = 50, /* of one site */
};

struct scene {
	struct cause_tree *view;
	const struct model *model;
	struct breakdown *breakdowns; /* by event id */
};

static unsigned shift_of(enum level level)
{
	return (LEVEL_FRAME - level) * LEVEL_BITS;
}

static uint64_t key_below(uint64_t parent, enum level level, size_t index)
{
	return parent | (uint64_t)(index + 1) << shift_of(level);
}

static enum level level_of(uint64_t key)
{
	return (enum level)(LEVEL_FRAME - __builtin_ctzll(key) / LEVEL_BITS);
}

static size_t event_in(uint64_t key)
{
	return (size_t)(key >> shift_of(LEVEL_EVENT)) - 1;
}

static bool is_open(const struct cause_tree *view, uint64_t key)
{
	return toggled_has(&view->toggled, key) != (level_of(key) == LEVEL_EVENT);
}

static const char stack_heading[] = "stack";

/* A frame's item is its number, and a heading's is its portion. Any other line has none. */
static void add_line(const struct scene *scene, uint64_t site, size_t *lines, const char *label,
		     const void *item)
{
	list_add(&scene->view->list, (struct row){ .key = key_below(site, LEVEL_FRAME, (*lines)++),
						   .label = label,
						   .item = item });
}

static void add_stacks(const struct scene *scene, uint64_t site, const struct portion *place)
{
	const struct model *model = scene->model;
	size_t lines = 0, stacks = 0;

	VEC_EACH(row, scene->breakdowns[event_in(site)].rows) {
		if (!row->site || row->site->place != place->site->place ||
		    stacks++ >= STACKS_SHOWN)
			continue;
		const struct frame_numbers frames = site_stack(&model->why, row->site);

		add_line(scene, site, &lines, stack_heading, row);
		for (size_t i = 0; i < frames.len; i++)
			add_line(scene, site, &lines,
				 frames_text(&model->frames, frames.at[i]).function, &frames.at[i]);
	}
	if (stacks > STACKS_SHOWN)
		add_line(scene, site, &lines, "the export has the smaller stacks too", NULL);
}

/* A filter finds sites even under a cause that is folded. */
static void add_cause(const struct scene *scene, uint64_t event, const struct portion *cause)
{
	struct list *list = &scene->view->list;
	const uint64_t key = key_below(event, LEVEL_CAUSE, cause->cause);
	const char *name = names_cause(&scene->model->names, cause->cause);
	const bool admitted = list_admits(list, name);
	const bool open = is_open(scene->view, key);
	const size_t start = list->rows.len;

	list_add(list, (struct row){ .key = key, .label = name, .item = cause });
	VEC_EACH(row, scene->breakdowns[event_in(event)].places) {
		char label[2 * sizeof(struct site_text)];
		uint64_t site;

		if (row->cause != cause->cause || !row->site)
			continue;
		list->rows.at[start].child = true;
		if (admitted && !open)
			break;
		TEXT_FORMAT(label, "%s %s", site_place(&row->site->info).text,
			    site_circumstances(&row->site->info).text);
		if (!admitted && !list_admits(list, label))
			continue;
		site = key_below(key, LEVEL_SITE, row->site->place);
		list_add(list,
			 (struct row){ .key = site, .label = label, .item = row, .child = true });
		if (is_open(scene->view, site))
			add_stacks(scene, site, row);
	}
	if (!admitted && list->rows.len == start + 1)
		list->rows.len--;
}

/* Here `child` marks a row that can be opened. */
static void fill(const struct scene *scene, const struct model *baseline)
{
	const struct model *model = scene->model;
	struct list *list = &scene->view->list;

	list->rows.len = 0;
	for (size_t id = 0; id < MIN(model->events.len, UINT16_MAX); id++) {
		const struct model_event *event = &model->events.at[id];
		const uint64_t key = key_below(0, LEVEL_EVENT, id);

		if (!model_is_listed(event) ||
		    (!breakdown_is_reported(event) && model_find(model, "context-switches")) ||
		    !breakdown_make(&scene->breakdowns[id], model, baseline, event))
			continue;
		list_add(list,
			 (struct row){ .key = key, .label = event->info.name, .child = true });
		if (is_open(scene->view, key))
			VEC_EACH(cause, scene->breakdowns[id].causes)
				add_cause(scene, key, cause);
	}
}

static void draw_frame(struct pen pen, const struct model *model, const struct row *row)
{
	const struct portion *heading = row->label == stack_heading ? row->item : NULL;
	const uint32_t *number = heading ? NULL : row->item;
	const struct frame_text frame = frames_text(&model->frames, number ? *number : 0);

	pen_take(&pen, (LEVEL_FRAME + 1) * INDENT_CELLS);
	if (heading) {
		pen_format(&pen, INK_DIM, "%s with %s", number_grouped(heading->count).text,
			   heading->site->depth ? "this stack, innermost first:"
						: "no stack that was seen");
		return;
	}
	if (!number) {
		pen_text(&pen, INK_DIM, row->label);
		return;
	}
	pen_text(&pen, INK_DIM, frame.kernel ? "kernel " : "user   ");
	pen_text(&pen, frame.kernel ? INK_TRACEPOINT : INK_CODE,
		 *frame.function ? frame.function : "(unknown)");
	if (*frame.source)
		pen_format(&pen, INK_TEXT, "  %s", frame.source);
	if (frame.inlined)
		pen_text(&pen, INK_DIM, "  (inlined)");
	else if (*frame.object && !frame.kernel)
		pen_format(&pen, INK_DIM, "  in %s", frame.object);
}

static void draw_row(struct cells cells, const struct scene *scene, const struct row *row)
{
	const struct glyphs *glyphs = cells.line.theme->glyphs;
	const struct breakdown *breakdown = &scene->breakdowns[event_in(row->key)];
	const char *fold = is_open(scene->view, row->key) ? glyphs->unfolded : glyphs->folded;
	const enum level level = level_of(row->key);
	const struct portion *portion = row->item;
	struct pen *name = &cells.at[NAME];

	if (level == LEVEL_FRAME) {
		draw_frame(cells.line, scene->model, row);
		return;
	}
	pen_take(name, (int)level * INDENT_CELLS);
	pen_format(name, INK_DIM, "%s ", row->child ? fold : " ");
	if (level == LEVEL_EVENT) {
		pen_text(name, INK_HEADING, row->label);
		pen_format(name, INK_WARNING, "  %s", causes_caption(breakdown).text);
		draw_count(cells.at[COUNT], breakdown->total);
		return;
	}
	if (level == LEVEL_SITE) {
		causes_draw_site(*name, &portion->site->info);
	} else {
		pen_text(name, INK_STRONG, row->label);
		pen_format(name, INK_DIM, "  %s",
			   names_cause_meaning(&scene->model->names, portion->cause));
	}
	draw_count(cells.at[COUNT], portion->count);
	causes_draw_share(cells.at[SHARE], breakdown, portion->count);
	chart_bar(cells.at[BAR], level == LEVEL_SITE ? INK_CODE : INK_CHART, (double)portion->count,
		  (double)breakdown->total);
}

/* The selected row in full, since its column may have cut it. */
static void draw_detail(struct pen pen, const struct model *model, const struct row *row)
{
	const enum level level = level_of(row->key);
	const struct portion *portion = row->item;

	if (level == LEVEL_SITE)
		causes_draw_site(pen, &portion->site->info);
	else if (level == LEVEL_CAUSE)
		pen_format(&pen, INK_TEXT, "%s: %s", row->label,
			   names_cause_meaning(&model->names, portion->cause));
}

static const char *why_empty(const struct ui *ui, const struct model *model)
{
	if (focus_is_set(&model->focus))
		return " The causes of counts were gathered for the whole run, and cannot be narrowed.";
	if (ui_is_replay(ui))
		return model->why.asked ? " No event with causes has a count at this time."
					: " Causes were gathered only later in the run.";
	if (!model->why.asked && model->time.parts_only && model->run.narrowed)
		return " Without BPF, the counts inside regions have no causes.";
	if (model->why.asked)
		return " No event with causes has a count. Press a to add context-switches, "
		       "page-faults or cpu-migrations, without :u or :k.";
	return ui->paused ? " Causes were not gathered before the display was paused."
			  : " Waiting for the first causes.";
}

/* Leaves the last line for draw_detail(), and returns a pen for it. */
static struct pen draw_notes(struct area *area, const struct model *model)
{
	struct area notes;

	if (area->height < ROOMY_HEIGHT)
		return area_line(area_take_bottom(area, 0), 0);
	notes = area_take_bottom(area,
				 2 + MIN(area_prose_height(area_inset(*area), model->why.note), 4));
	area_rule(&notes, "Details", "");
	notes = area_inset(notes);
	area_prose(
		&(struct area){ notes.theme, notes.y + 1, notes.x, notes.height - 1, notes.width },
		INK_WARNING, model->why.note);
	return area_line(notes, 0);
}

void cause_tree_draw(struct ui *ui, struct cause_tree *view, const struct model *model,
		     struct area area)
{
	struct list *list = &view->list;
	const struct scene scene = { view, model,
				     alloc_array(model->events.len + 1, sizeof(struct breakdown)) };
	const struct pen detail = draw_notes(&area, model);

	if (view->shared != ui->event + 1)
		list_select(list, key_below(0, LEVEL_EVENT, ui->event));
	table_define(list, columns, COLUMNS);
	fill(&scene, &ui->baseline);
	table_settle(list, area);
	for (int line = 0; list_row(list, line); line++)
		draw_row(table_cells(list, line), &scene, list_row(list, line));
	if (list_current(list)) {
		draw_detail(detail, model, list_current(list));
		ui->event = event_in(list->selected);
		ui->topic = model->events.at[ui->event].info;
		view->shared = ui->event + 1;
	} else {
		area = list->area;
		area_prose(&area, INK_DIM, why_empty(ui, model));
	}
	for (size_t id = 0; id < model->events.len; id++)
		breakdown_free(&scene.breakdowns[id]);
	free(scene.breakdowns);
}

static void toggle(struct cause_tree *view, uint64_t key)
{
	toggled_flip(&view->toggled, key);
	list_select(&view->list, key);
}

bool cause_tree_act(struct cause_tree *view, int action)
{
	const struct row *row = list_current(&view->list);
	enum level level;
	bool open;

	if (!row || (action != ACTION_ENTER && action != ACTION_LEFT && action != ACTION_RIGHT))
		return false;
	level = level_of(row->key);
	open = row->child && is_open(view, row->key);
	if (row->child && (action == ACTION_ENTER || open == (action == ACTION_LEFT)))
		toggle(view, row->key);
	else if (action == ACTION_LEFT && level != LEVEL_EVENT)
		list_select(&view->list, row->key & ~((uint64_t)UINT16_MAX << shift_of(level)));
	return true;
}

void cause_tree_free(struct cause_tree *view)
{
	VEC_FREE(view->list.rows);
	VEC_FREE(view->toggled);
}
