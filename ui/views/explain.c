/* The Explain view: a page for each counted event and each software event, and an overview. */
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "event/builtin.h"
#include "ui/siblings.h"
#include "ui/ui.h"
#include "ui/widgets/pager.h"

enum {
	INDEX_WIDTH = 32,
	WIDEST_INDEX = 48,
	PAGE_WIDTH = 84,
};

struct explain {
	struct list page, index;
	char shown[EVENT_NAME_SIZE];
	bool proving; /* the experiments take the page's place */
	struct findings findings;
	struct match paused_matches[MATCHES_MOST]; /* they stand still with the other figures */
	struct callers paused_callers;
};

typedef VEC(struct event_info) topic_list;

static size_t find_topic(const topic_list *topics, const char *name)
{
	size_t at = 0;

	while (at < topics->len && !text_equal(topics->at[at].name, name))
		at++;
	return at;
}

static topic_list list_topics(const struct model *model, const struct event_info *current)
{
	topic_list topics = { 0 };
	struct builtin builtin;

	(void)VEC_PUSH(topics);
	VEC_EACH(event, model->events)
		if (model_is_listed(event) && find_topic(&topics, event->info.name) == topics.len)
			*VEC_PUSH(topics) = event->info;
	for (size_t i = 0; builtin_at(i, &builtin); i++) {
		struct event_info info = { .kind = EVENT_SOFTWARE };

		if (builtin.kind != EVENT_SOFTWARE || model_find(model, builtin.name))
			continue;
		TEXT_COPY(info.name, builtin.name);
		TEXT_COPY(info.canonical, builtin.name);
		info.nanoseconds = builtin.nanoseconds;
		*VEC_PUSH(topics) = info;
	}
	if (find_topic(&topics, current->name) == topics.len)
		*VEC_PUSH(topics) = *current;
	return topics;
}

static const char *title_of(const struct event_info *topic)
{
	return *topic->name ? topic->name : "Overview";
}

static void draw_index(struct list *index, struct area area, const topic_list *topics, size_t at)
{
	area.width--;
	area_rule(&area, "Topics", area.theme->glyphs->sideways);
	index->rows.len = 0;
	for (size_t i = 0; i < topics->len; i++)
		list_add(index, (struct row){ .key = i });
	list_select(index, at);
	list_settle(index, area);
	for (int line = 0; list_row(index, line); line++) {
		const struct event_info *topic = &topics->at[list_row(index, line)->key];
		struct pen pen = list_pen(index, line);

		pen_text(&pen, topic->kind == EVENT_TRACEPOINT ? INK_TRACEPOINT : INK_TEXT,
			 title_of(topic));
	}
}

static void inquire(struct ui *ui, struct explain *view, bool prove)
{
	if (ui_is_replay(ui))
		view->findings.obstacle = "a recording has no live kernel to ask";
	else
		ui->host->inquire(ui->host->context, *ui->topic.name ? ui->topic.canonical : NULL,
				  prove, &view->findings);
}

static void turn_page(struct explain *view, bool proving)
{
	view->proving = proving;
	list_select(&view->page, 0);
	view->page.shift = 0;
}

static void prepare(struct ui *ui, void *state)
{
	struct explain *view = state;

	if (!text_equal(view->shown, ui->topic.name)) {
		TEXT_COPY(view->shown, ui->topic.name);
		turn_page(view, false);
	}
	inquire(ui, view, false);
	if (ui->paused)
		memcpy(view->findings.matches, view->paused_matches, sizeof(view->paused_matches));
	else
		memcpy(view->paused_matches, view->findings.matches, sizeof(view->paused_matches));
	if (ui->paused && text_equal(view->paused_callers.event, view->findings.callers.event))
		view->findings.callers = view->paused_callers;
	else if (view->findings.callers.watched_ns)
		view->paused_callers = view->findings.callers;
}

static void write_event(struct page *page, struct ui *ui, const struct explain *view)
{
	struct explain_subject subject = ui_subject(ui, &ui->topic);
	struct comparison comparisons[COMPARISONS_MOST];

	ui->hooks_wanted |= ui->topic.kind == EVENT_SOFTWARE;
	subject.findings = &view->findings;
	subject.callers = &view->findings.callers;
	subject.comparisons = comparisons;
	subject.comparison_count = siblings_compare(
		&ui->totals, &view->findings, ui->topic.canonical, subject.recorded, comparisons);
	explain_event(page, &subject);
}

static void draw(struct ui *ui, void *state, const struct model *model, struct area area)
{
	struct explain *view = state;
	topic_list topics = list_topics(model, &ui->topic);
	const size_t at = find_topic(&topics, ui->topic.name);
	char title[EVENT_NAME_SIZE + 64];
	struct page page;

	ui->topic = topics.at[at];
	if (area.width >= INDEX_WIDTH + PAGE_WIDTH)
		draw_index(&view->index,
			   area_take_left(&area, MIN(area.width - PAGE_WIDTH, WIDEST_INDEX)),
			   &topics, at);
	page = pager_page(area);
	if (view->proving)
		evidence_write_proofs(&page, &view->findings);
	else if (*ui->topic.name)
		write_event(&page, ui, view);
	else
		explain_overview(&page);
	TEXT_FORMAT(title, "%s, topic %zu of %zu", title_of(&ui->topic), at + 1, topics.len);
	pager_draw(&view->page, area, title, &page);
	page_free(&page);
	VEC_FREE(topics);
}

static void step(struct ui *ui, bool forward)
{
	topic_list topics = list_topics(run_hold(&ui->main), &ui->topic);
	const size_t at = find_topic(&topics, ui->topic.name);

	run_release(&ui->main);
	if (forward)
		ui->topic = topics.at[at + 1 < topics.len ? at + 1 : 0];
	else
		ui->topic = topics.at[(at ? at : topics.len) - 1];
	VEC_FREE(topics);
}

static void prove(struct ui *ui, struct explain *view)
{
	inquire(ui, view, true);
	if (view->findings.obstacle) {
		ui_notify(ui, INK_WARNING, "No experiments: %s. Try evtop explain --prove",
			  view->findings.obstacle);
		return;
	}
	for (size_t i = 0; i < PROOFS_MOST; i++)
		if (view->findings.proofs[i].outcome == OUTCOME_PENDING) {
			turn_page(view, true);
			return;
		}
	ui_notify(ui, INK_WARNING, "No experiment measures this. On the Overview, P runs all.");
}

static bool act(struct ui *ui, void *state, int action)
{
	struct explain *view = state;
	const bool back = action == ACTION_BACK && !*view->page.search && !*view->page.filter;

	if (action == ACTION_NEXT_EVENT || action == ACTION_PREVIOUS_EVENT)
		step(ui, action == ACTION_NEXT_EVENT);
	else if (view->proving && (back || action == ACTION_PROVE))
		turn_page(view, false);
	else if (action == ACTION_PROVE)
		prove(ui, view);
	else
		return false;
	return true;
}

static void release(void *state)
{
	VEC_FREE(((struct explain *)state)->index.rows);
}

static const struct term terms[] = {
	{ "software event", "counted by a hook that the kernel has for perf alone" },
	{ "tracepoint", "a named place in the kernel's source, with fields" },
	{ "a drawing", "each function calls those below it; dots lead to an event" },
	{ "static branch", "an instruction that the kernel rewrites to switch an event on" },
	{ "callers", "sampled for as long as the page is shown; each was called by the next" },
	{ "In this run", "the event against its relatives, as counted so far" },
	{ 0 },
};

const struct view explain_view = {
	.name = "Explain",
	.state_size = sizeof(struct explain),
	.list = ui_first_list,
	.draw = draw,
	.prepare = prepare,
	.act = act,
	.release = release,
	.terms = terms,
};
