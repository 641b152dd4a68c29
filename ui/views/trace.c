/* The Trace view: each hit of the selected event, and of the tracepoints that fire beside it. */
#include <string.h>
#include <sys/param.h>

#include "base/number.h"
#include "base/text.h"
#include "ui/ui.h"
#include "ui/widgets/table.h"

enum {
	WIDE = 120,
	LONGEST_COMM = 15,
	NOTE_LINES = 4,
	DETAIL_LINES = 3,
	DETAIL_FROM_HEIGHT = 12,
	LABEL_SIZE = TRACE_GIST_SIZE + TRACE_TEXT_SIZE + EVENT_NAME_SIZE + 64,
	/* A gist takes this much before the task and the CPU get theirs. */
	GIST_WIDTH = 52,
	PAIRED_GIST_WIDTH = 38,
};

enum {
	TIME,
	CPU,
	TASK,
	TID,
	EVENT,
	PAIR,
	RECORD,
};

static const struct column columns[] = {
	[TIME] = { "TIME", 9, 2, ORDER_NONE, false, 0 },
	[CPU] = { "CPU", 3, 4, ORDER_NONE, false, 0 },
	[TASK] = { "TASK", 8, 3, ORDER_NONE, true, 0 },
	[TID] = { "TID", 7, 5, ORDER_NONE, false, 0 },
	[EVENT] = { "EVENT", 5, 1, ORDER_NONE, true, 0 },
	[PAIR] = { "PAIR", 10, 0, ORDER_NONE, false, 0 },
	[RECORD] = { "RECORD", 24, 0, ORDER_NONE, true, TRACE_TEXT_SIZE },
};

struct trace {
	struct list list;
	struct trace_status status;
	struct trace_log log; /* stands still while paused or scrolled back */
	char name[EVENT_NAME_SIZE];
	size_t event;
	int gist_width; /* the widest so far, so that the columns hold still */
	bool open;
};

static void stop(struct ui *ui, struct trace *view)
{
	if (view->open)
		ui->host->stop_trace(ui->host->context);
	view->open = false;
}

static void start(struct ui *ui, struct trace *view)
{
	struct error error = { 0 };

	stop(ui, view);
	trace_free(&view->log);
	TEXT_COPY(view->name, ui->topic.name);
	view->event = ui->event;
	view->list.chosen = false;
	view->list.shift = view->gist_width = 0;
	view->open = !ui->host->start_trace(ui->host->context, ui->event, &ui->topic,
					    &focus_current(ui)->focus.tasks, &error);
	view->status = (struct trace_status){ .state = view->open ? TRACE_OPENING : TRACE_REFUSED };
	if (!view->open)
		TEXT_FORMAT(view->status.note, "Cannot trace: %s.", error.cause);
}

static bool has_hits(const struct event_info *info)
{
	return info->kind == EVENT_TRACEPOINT || info->kind == EVENT_BREAKPOINT ||
	       (info->kind == EVENT_SOFTWARE && !info->nanoseconds);
}

/* Passes over the events that have no hits, unless all are such. */
static void select_event(struct ui *ui, int step)
{
	const struct model *model = ui->host->hold_model(ui->host->context);
	size_t traceable = 0;

	VEC_EACH(event, model->events)
		traceable += model_is_listed(event) && has_hits(&event->info);
	ui_choose_event(ui, model, step);
	while (traceable && !has_hits(&ui->topic))
		ui_choose_event(ui, model, step ? step : 1);
	ui->host->release_model(ui->host->context);
}

static void leave_event_without_hits(struct ui *ui)
{
	const struct event_info left = ui->topic;

	select_event(ui, 0);
	if (*left.name && has_hits(&ui->topic))
		ui_notify(ui, INK_DIM, "%s has no single hits, so this is %s.", left.name,
			  ui->topic.name);
}

static void prepare(struct ui *ui, void *state)
{
	struct trace *view = state;
	const bool ended = ui->host->hold_model(ui->host->context)->ended;

	ui->host->release_model(ui->host->context);
	if (!*ui->topic.name || !has_hits(&ui->topic))
		leave_event_without_hits(ui);
	if (!text_equal(view->name, ui->topic.name) || view->event != ui->event ||
	    (!view->open && !ended))
		start(ui, view);
	if (ended)
		stop(ui, view);
	if (view->status.state != TRACE_REFUSED)
		ui->host->read_trace(ui->host->context, &view->status,
				     ui->paused || view->list.chosen ? NULL : &view->log);
}

/* A look at Help does not cost the trace. */
static void rest(struct ui *ui, void *state)
{
	if (ui->view != VIEW_HELP || ui->ended)
		stop(ui, state);
}

/* A tracepoint goes without its system, to leave room for the record. */
static const char *source_name(const struct trace_status *status, size_t source)
{
	const char *name = status->sources[source].name, *colon = strchr(name, ':');

	return status->sources[source].tracepoint && colon ? colon + 1 : name;
}

static enum ink source_ink(const struct trace_status *status, size_t source)
{
	return status->sources[source].tracepoint ? INK_TRACEPOINT : INK_SOFTWARE;
}

static struct number pair_text(const struct trace_line *line)
{
	struct number text = { "" };

	if (line->partner == PARTNER_NONE)
		TEXT_COPY(text.text, "alone");
	else if (line->partner == PARTNER_UNKNOWN)
		TEXT_COPY(text.text, "?");
	else if (line->partner != PARTNER_FOUND || line->turn != TURN_SECOND)
		return text;
	else if (line->apart_ns < NS_PER_US)
		TEXT_FORMAT(text.text, "+%s us", number_fixed(line->apart_ns / 10, 2).text);
	else
		TEXT_FORMAT(text.text, "+%s", number_duration(line->apart_ns).text);
	return text;
}

static void fill(struct trace *view)
{
	struct list *list = &view->list;

	list->rows.len = 0;
	for (uint64_t number = trace_first(&view->log); number < view->log.next; number++) {
		const struct trace_line *line = trace_at(&view->log, number);
		char label[LABEL_SIZE];

		label[0] = '\0';
		view->gist_width = MAX(view->gist_width, (int)strlen(line->gist));
		if (line->dropped)
			TEXT_COPY(label, "dropped");
		else if (*list->search || *list->filter)
			TEXT_FORMAT(label, "%s %d %s %s %s %s", line->comm, line->tid,
				    view->status.sources[line->source].name,
				    line->partner == PARTNER_NONE ? "alone" : "", line->gist,
				    line->text);
		if (list_admits(list, label))
			list_add(list, (struct row){ .key = number, .label = label, .item = line });
	}
	if (!list->chosen)
		list->cursor = list->rows.len;
}

static struct number time_text(uint64_t ns)
{
	return number_fixed(ns / NS_PER_US, 6);
}

static void fit_columns(struct trace *view, int width)
{
	const struct trace_log *log = &view->log;
	struct column *fitted = view->list.columns;

	table_define(&view->list, columns, ARRAY_LEN(columns));
	if (log->lines.len)
		fitted[TIME].width =
			(int)strlen(time_text(trace_at(log, log->next - 1)->time_ns).text);
	for (size_t i = 0; i < view->status.source_count; i++)
		fitted[EVENT].width =
			MAX(fitted[EVENT].width, (int)strlen(source_name(&view->status, i)));
	if (view->status.source_count < 2)
		fitted[EVENT].width = 0;
	if (!view->status.paired)
		fitted[PAIR].width = 0;
	fitted[RECORD].width =
		MAX(fitted[RECORD].width,
		    MIN(view->gist_width,
			view->status.source_count < 2 ? GIST_WIDTH : PAIRED_GIST_WIDTH));
	if (width >= WIDE)
		fitted[TASK].width = LONGEST_COMM;
	else if (view->gist_width)
		fitted[TASK].growth = LONGEST_COMM - fitted[TASK].width;
}

static void draw_line(const struct trace *view, int y)
{
	const struct trace_line *line = list_row(&view->list, y)->item;
	struct cells cells = table_cells(&view->list, y);
	struct pen *at = cells.at;

	pen_right(&at[TIME], INK_DIM, time_text(line->time_ns).text);
	if (line->dropped) {
		cells.line.x = at[CPU].start;
		pen_format(&cells.line, INK_ERROR, "%s dropped here",
			   number_grouped(line->dropped).text);
		return;
	}
	pen_right(&at[CPU], INK_DIM, number_plain((uint64_t)line->cpu).text);
	pen_text(&at[TASK], INK_TEXT, *line->comm ? line->comm : "-");
	pen_right(&at[TID], INK_DIM, line->tid < 0 ? "-" : number_plain((uint64_t)line->tid).text);
	pen_text(&at[EVENT], source_ink(&view->status, line->source),
		 source_name(&view->status, line->source));
	pen_right(&at[PAIR], line->partner == PARTNER_FOUND ? INK_GOOD : INK_WARNING,
		  pair_text(line).text);
	at[RECORD].x -= view->list.shift;
	pen_text(&at[RECORD],
		 view->status.paired && !view->status.sources[line->source].tracepoint ? INK_DIM
										       : INK_TEXT,
		 *line->gist ? line->gist : line->text);
}

/* The selected line in full. */
static void draw_detail(const struct trace *view, struct area area)
{
	static const char *const verdicts[PARTNER_UNKNOWN + 1] = {
		[PARTNER_NONE] = "It fired without the other; 4 Explain says when that happens. ",
		[PARTNER_UNKNOWN] = "Its partner may have fired unseen. ",
	};
	const struct row *row = list_current(&view->list);
	const struct trace_line *line = row ? row->item : NULL;
	char text[LABEL_SIZE], place[64];

	if (!line)
		return;
	if (line->dropped) {
		area_rule(&area, "Dropped", "");
		TEXT_COPY(text, "Records came faster than they could be shown. No count is "
				"affected. --filter thins a tracepoint out in the kernel.");
	} else {
		TEXT_FORMAT(place, "%s, tid %d, CPU %d", *line->comm ? line->comm : "-", line->tid,
			    line->cpu);
		area_rule(&area, view->status.sources[line->source].name, place);
		TEXT_FORMAT(text, "%s%s", verdicts[line->partner] ? verdicts[line->partner] : "",
			    line->text);
	}
	area = area_inset(area);
	area_prose(&area, INK_TEXT, text);
}

static void draw_hit_counts(const struct ui *ui, const struct trace *view, struct pen pen)
{
	const struct trace_status *status = &view->status;
	char text[96];

	if (ui->paused || view->list.chosen)
		TEXT_FORMAT(text, " %s newer: %s follows ",
			    number_grouped(status->lines - view->log.next).text,
			    ui->paused ? "p" : "End");
	else
		TEXT_COPY(text, status->state == TRACE_RUNNING ? " following " : " ended ");
	pen_right(&pen, ui->paused || view->list.chosen ? INK_PAUSED : INK_DIM, text);
	if (status->dropped)
		pen_format(&pen, INK_ERROR, " DROPPED %s ", number_grouped(status->dropped).text);
	for (size_t i = 0; i < status->source_count; i++) {
		TEXT_FORMAT(text, " %s %s ", number_grouped(status->sources[i].hits).text,
			    source_name(status, i));
		pen_whole(&pen, source_ink(status, i), text);
	}
}

static void draw_note(struct area *area, enum ink ink, const char *text, int most)
{
	const int height = MIN(area_prose_height(area_inset(*area), text), most);
	struct area lines = area_inset(area_take_top(area, height));

	area_prose(&lines, ink, text);
}

static void draw(struct ui *ui, void *state, const struct model *model, struct area area)
{
	struct trace *view = state;
	struct list *list = &view->list;
	const enum trace_state progress = view->status.state;
	struct area detail;

	area_rule(&area, view->name,
		  model->run.narrowed       ? "ignores the gate and --in"
		  : ui_uses_gate(ui, model) ? "ignores the gate"
					    : "");
	fill(view);
	if (progress == TRACE_OPENING || progress == TRACE_REFUSED) {
		draw_note(&area, progress == TRACE_OPENING ? INK_DIM : INK_WARNING,
			  progress == TRACE_OPENING ? "Opening..." : view->status.note,
			  area.height);
		if (!has_hits(&ui->topic) && !ui->ended)
			draw_note(
				&area, INK_TEXT,
				"Press a to add an event that has hits, such as page-faults, or choose one in Browse.",
				area.height);
		return;
	}
	const struct pen counts_line = area_take_line(&area);

	draw_note(&area, INK_DIM, view->status.note, MIN(NOTE_LINES, area.height / 4));
	detail = area_take_bottom(&area, area.height >= DETAIL_FROM_HEIGHT ? DETAIL_LINES + 1 : 0);
	fit_columns(view, area.width);
	table_settle(list, area);
	if (list->cursor + 1 >= list->rows.len && !*list->search)
		list->chosen = false;
	draw_hit_counts(ui, view, counts_line);
	for (int y = 0; list_row(list, y); y++)
		draw_line(view, y);
	if (!list->rows.len)
		draw_note(&(struct area){ area.theme, list->area.y, area.x, list->area.height,
					  area.width },
			  INK_DIM, view->log.lines.len ? "No line matches." : "No hits yet.", 1);
	draw_detail(view, detail);
}

static bool act(struct ui *ui, void *state, int action)
{
	struct trace *view = state;

	if (action == ACTION_LAST)
		view->list.chosen = false;
	else if (action != ACTION_NEXT_EVENT && action != ACTION_PREVIOUS_EVENT)
		return false;
	else if (ui->ended && view->log.next)
		ui_notify(ui, INK_WARNING, "The run has ended: no other event can be traced.");
	else
		select_event(ui, action == ACTION_NEXT_EVENT ? 1 : -1);
	return true;
}

static bool offers(const void *state, int action)
{
	const struct trace *view = state;

	return view->log.lines.len ||
	       (action != ACTION_FILTER && action != ACTION_LEFT && action != ACTION_RIGHT);
}

static void release(void *state)
{
	trace_free(&((struct trace *)state)->log);
}

static const struct term terms[] = {
	{ "TIME", "seconds since the run began" },
	{ "a -> b (state)", "the CPU passed from task a to b, and a is now in that state" },
	{ "(present)", "the page was there, but did not allow that access" },
	{ "PAIR +1.17 us", "the second of an event and its tracepoint, that much later" },
	{ "alone, ?", "the other one did not fire; it may have fired unseen" },
	{ "DROPPED", "hits that came too fast to show; no count loses them" },
	{ 0 },
};

const struct view trace_view = {
	.name = "Trace",
	.state_size = sizeof(struct trace),
	.list = ui_first_list,
	.draw = draw,
	.prepare = prepare,
	.rest = rest,
	.act = act,
	.offers = offers,
	.terms = terms,
	.release = release,
};
