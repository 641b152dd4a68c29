/* What the views share, and what each of them must provide. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "explain/explain.h"
#include "model/difference.h"
#include "ui/completion.h"
#include "ui/focus/focus.h"
#include "ui/host.h"
#include "ui/keys.h"
#include "ui/widgets/list.h"

struct ui;

/* A mark or word on screen that does not explain itself. Help gives each a line of 80 columns. */
struct term {
	const char *text;    /* up to 16 cells */
	const char *meaning; /* up to 60 */
};

/* A view's state starts zeroed. Only draw() sees the model, and only it may not call the host. */
struct view {
	const char *name;
	size_t state_size;
	/* The list that the keys for moving, searching and sorting apply to. */
	struct list *(*list)(void *state);
	void (*draw)(struct ui *ui, void *state, const struct model *model, struct area area);
	/* The rest are optional. */
	void (*prepare)(struct ui *ui, void *state); /* the I/O that a draw needs */
	void (*rest)(struct ui *ui, void *state);    /* in its place, while another view is shown */
	bool (*act)(struct ui *ui, void *state, int action); /* false leaves it to the default */
	bool (*offers)(const void *state, int action);       /* false keeps it out of the key bar */
	void (*release)(void *state);
	const struct term *terms;                            /* ends with a zeroed one */
	bool (*shows_term)(const void *state, size_t index); /* false keeps it out of Help */
};

/* A place on the screen that acts like a key when it is clicked. */
struct button {
	int y, start, end;
	int action;
};

enum prompt {
	PROMPT_NONE,
	PROMPT_SEARCH,
	PROMPT_FILTER,
	PROMPT_ADD,
	PROMPT_TIME,
};

struct ui {
	const struct ui_host *host;
	struct theme theme;
	void *states[VIEWS];
	enum view_id view, previous_view;
	bool quit;

	size_t event;            /* the id of the selected event */
	struct event_info topic; /* what Explain shows; without a name, the overview */
	struct {
		char wanted[EVENT_NAME_SIZE], loaded[EVENT_NAME_SIZE];
		struct tracepoint_format fields;
		bool known;
	} format;
	struct vendor_description vendor; /* of the latest ui_subject() */
	const struct hook_index *hooks;   /* NULL until the host knows them */
	bool hooks_wanted;

	VEC(struct focus_step) steps;
	struct ui_run main, *run; /* `run` is the one that is shown; `event` is an id of that */
	struct {
		enum target_kind kind;
		bool gate_open, controlled, narrowed;
	} main_state;
	char coverage[64]; /* what the figures on screen cover, if the trail does not say it all */
	struct {
		bool lacks_run; /* its side run is starting, or has failed to */
		char coverage[64];
	} last_view; /* the latest that was drawn, other than Help */

	bool paused;
	/* During a draw, and narrowed to the focus: */
	bool reset;
	struct model baseline;    /* what a reset subtracts; otherwise empty */
	struct difference totals; /* the model that is shown, less the baseline */
	uint64_t refresh_ns;

	struct {
		bool playing;
		int speed_step;    /* how many speeds above real time, or below it */
		uint64_t moved_ns; /* the clock, when the position last followed it */
		uint64_t reset_ns; /* the position of the baseline */
	} replay;

	char window[WINDOW_NAME_SIZE]; /* whose functions are shown; empty for the whole run */

	bool why_asked, has_splits;
	bool pressed; /* any key, so far */

	bool gate_used; /* it has been seen closed, so the header goes on showing it */
	bool ended, sampled;
	uint64_t warnings, warnings_dismissed;
	uint64_t output_size, output_seen;

	enum prompt prompt;
	char typed[QUERY_SIZE];
	struct completion completion;          /* of PROMPT_ADD */
	size_t awaited_event;                  /* plus one: it is selected once the model has it */
	char notice[sizeof(struct error) + 8]; /* shown until the next key */
	enum ink notice_ink;
	VEC(struct button) buttons;
};

const struct view *ui_view(enum view_id id);
bool ui_is_replay(const struct ui *ui);
bool ui_has_view(const struct ui *ui, enum view_id id);
struct list *ui_list(const struct ui *ui);

/* For a view whose state starts with its one list. */
struct list *ui_first_list(void *state);

/* If a tracepoint's fields are not loaded yet, they will be, and the draw is repeated. */
struct explain_subject ui_subject(struct ui *ui, const struct event_info *info);

/* Gives a view the state that it started with. */
void ui_clear_view(struct ui *ui, enum view_id id);
/* Each run has its own selected event. */
void ui_turn_to_run(struct ui *ui, struct ui_run *run);

/* Puts a draw on the terminal at once. An action calls this before it does something slow. */
void ui_paint(struct ui *ui);

void ui_notify(struct ui *ui, enum ink ink, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void ui_complain(struct ui *ui, const struct error *error);

/* In actions.c. */
void ui_act(struct ui *ui, int action);
/* If not, it tells the user that only a live run can do what is `wanted`. */
bool ui_is_live(struct ui *ui, const char *wanted);
void ui_show(struct ui *ui, enum view_id view);
/* For SIDE_WHY and SIDE_REGIONS. The other side runs start when their view is shown. */
void ui_start_side(struct ui *ui, enum side_kind kind);
/* Selects the listed event that is `step` on, and returns it; NULL if there is none. */
const struct model_event *ui_choose_event(struct ui *ui, const struct model *model, int step);

/* In add_event.c. */
void ui_add_event(struct ui *ui, const char *name);
void ui_select_added(struct ui *ui, const struct model *shown);
/* For when the user moves the cursor: an added event that has no row yet will not take it away. */
void ui_keep_selection(struct ui *ui);
void ui_remove_event(struct ui *ui, size_t id, const char *name);

/* In key_offers.c. Whether the key would do something in that view. */
bool ui_offers(const struct ui *ui, enum view_id view, const struct binding *binding);
bool ui_uses_gate(const struct ui *ui, const struct model *live);

/* In input.c. */
void ui_press(struct ui *ui, int key);

/* In header.c and footer.c. These take their lines off the area. */
void ui_draw_header(struct ui *ui, const struct model *live, struct area *area);
void ui_draw_footer(struct ui *ui, const struct model *live, struct area *area);
