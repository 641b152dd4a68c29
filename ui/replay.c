#include "ui/replay.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "model/window/windows.h"
#include "ui/widgets/amount.h"

/* More than this between two frames is a suspension, or a speed that the reader cannot keep. */
#define LONGEST_FRAME_NS (500 * NS_PER_MS)

enum {
	SKIPS = 20,
	PERCENT = 100,
	REAL_TIME = 6, /* its place among the speeds */
	TRACK_LEAST = 8,
};

static const uint32_t speeds_percent[] = { 1,   2,    5,    10,   20,    50,    100,   200,
					   500, 1000, 2000, 5000, 10000, 30000, 100000 };

static uint64_t speed_percent(const struct ui *ui)
{
	return speeds_percent[REAL_TIME + ui->replay.speed_step];
}

static bool is_at_end(const struct ui *ui)
{
	return ui->host->playback->position_ns == ui->host->playback->length_ns;
}

static void tell_flaw(struct ui *ui)
{
	const struct playback *playback = ui->host->playback;

	if (playback->soundness != RECORDING_COMPLETE)
		ui_notify(ui, playback->soundness == RECORDING_DAMAGED ? INK_ERROR : INK_WARNING,
			  "%s. The replay ends there.", playback->flaw.cause);
}

static void set_playing(struct ui *ui, bool playing)
{
	ui->replay.playing = playing && !is_at_end(ui);
	ui->replay.moved_ns = clock_now();
}

void replay_begin(struct ui *ui)
{
	ui->why_asked = ui->host->playback->has_causes;
	set_playing(ui, !ui->host->paused);
	tell_flaw(ui);
}

/* Follows every move. `code` is the host's. */
static void arrive(struct ui *ui, int code, const struct error *error)
{
	ui->replay.playing &= code >= 0 && !is_at_end(ui);
	/* Totals cannot be counted from a moment that is still to come. */
	if (ui->main.is_reset &&
	    (code < 0 || ui->host->playback->position_ns < ui->replay.reset_ns))
		run_set_reset(&ui->main, false);
	if (code < 0)
		ui_complain(ui, error);
}

static void seek(struct ui *ui, uint64_t time_ns)
{
	struct error error = { 0 };

	arrive(ui, ui->host->seek(ui->host->context, time_ns, &error), &error);
}

static void skip(struct ui *ui, uint64_t ns, bool forward)
{
	const uint64_t now_ns = ui->host->playback->position_ns;

	seek(ui, forward ? now_ns + MIN(ns, UINT64_MAX - now_ns) : now_ns - MIN(ns, now_ns));
}

bool replay_follow_clock(struct ui *ui)
{
	const uint64_t before_ns = ui->replay.moved_ns;

	if (!ui->replay.playing)
		return false;
	ui->replay.moved_ns = clock_now();
	skip(ui,
	     MIN(ui->replay.moved_ns - before_ns, LONGEST_FRAME_NS) * speed_percent(ui) / PERCENT,
	     true);
	return true;
}

static void tell_edge(struct ui *ui)
{
	const struct playback *playback = ui->host->playback;
	const struct window_edge *edge = &playback->edge;
	const char *name = *edge->name ? edge->name : WINDOW_UNNAMED;

	if (edge->kind == WINDOW_EDGE_SEVERAL)
		ui_notify(ui, INK_GOOD, "Windows of --in have closed since the reading before.");
	else if (edge->kind == WINDOW_EDGE_OPENING)
		ui_notify(ui, INK_GOOD, "%s opens here.", name);
	else
		ui_notify(ui, INK_GOOD, "%s %s here, after %s.", name,
			  edge->kind == WINDOW_EDGE_CLOSING ? "closes" : "is left unfinished",
			  number_duration(playback->position_ns - edge->start_ns).text);
}

static void jump(struct ui *ui, enum landmark landmark, bool forward)
{
	struct error error = { 0 };
	const int code = ui->host->jump(ui->host->context, landmark, forward, &error);

	ui->replay.playing = false;
	arrive(ui, code, &error);
	if (landmark == LANDMARK_EDGE && code > 0)
		tell_edge(ui);
	else if (landmark == LANDMARK_EDGE && !code)
		ui_notify(ui, INK_WARNING, "No window opens or closes %s this.",
			  forward ? "after" : "before");
	else if (!code && forward && !is_at_end(ui))
		seek(ui, UINT64_MAX);
	else if (!code)
		ui_notify(ui, INK_WARNING, "This is the %s of the recording.",
			  forward ? "end" : "start");
}

void replay_act(struct ui *ui, int action)
{
	const int fastest = (int)ARRAY_LEN(speeds_percent) - 1 - REAL_TIME;

	switch (action) {
	case ACTION_PLAY:
		if (is_at_end(ui))
			seek(ui, 0);
		set_playing(ui, !ui->replay.playing);
		break;
	case ACTION_SPEED_UP:
		ui->replay.speed_step = MIN(ui->replay.speed_step + 1, fastest);
		break;
	case ACTION_SLOW_DOWN:
		ui->replay.speed_step = MAX(ui->replay.speed_step - 1, -REAL_TIME);
		break;
	case ACTION_STEP:
	case ACTION_STEP_BACK:
		jump(ui, LANDMARK_STEP, action == ACTION_STEP);
		break;
	case ACTION_NEXT_EDGE:
	case ACTION_PREVIOUS_EDGE:
		jump(ui, LANDMARK_EDGE, action == ACTION_NEXT_EDGE);
		break;
	case ACTION_SKIP:
	case ACTION_SKIP_BACK:
		skip(ui, ui->host->playback->length_ns / SKIPS + 1, action == ACTION_SKIP);
		break;
	default:
		seek(ui, action == ACTION_TO_END ? UINT64_MAX : 0);
	}
}

void replay_go_to(struct ui *ui, const char *time)
{
	uint64_t ns;

	if (!text_to_time(time, &ns)) {
		ui_notify(ui, INK_ERROR,
			  "'%s' is not a time; give seconds into the run, such as 2.5 or 1:30:00",
			  time);
		return;
	}
	ui->replay.playing = false;
	if (ns > ui->host->playback->length_ns)
		ui_notify(ui, INK_WARNING, "The recording ends before that.");
	seek(ui, ns);
}

/* In the unit that suits the whole recording. */
static struct number time_text(uint64_t ns, uint64_t length_ns)
{
	if (length_ns >= 100 * NS_PER_S)
		return amount_clock(ns);
	return length_ns < NS_PER_S / 10 ? number_fixed(ns / NS_PER_US, 6)
					 : number_fixed(ns / NS_PER_MS, 3);
}

static void draw_position(struct pen *pen, const struct playback *playback)
{
	const struct number length = time_text(playback->length_ns, playback->length_ns),
			    now = time_text(playback->position_ns, playback->length_ns);
	const char *unit = strchr(length.text, ':') ? "" : " s";
	char text[2 * sizeof(length) + 16];

	TEXT_FORMAT(text, " %*s of %s%s ", (int)strlen(length.text), now.text, length.text, unit);
	if (pen_whole(pen, INK_STRONG, text))
		return;
	TEXT_FORMAT(text, " %s/%s", now.text, length.text);
	if (pen_whole(pen, INK_STRONG, text))
		return;
	TEXT_FORMAT(text, " %s", number_share(playback->position_ns, playback->length_ns).text);
	pen_whole(pen, INK_STRONG, text);
}

static void draw_track(struct pen pen, const struct playback *playback)
{
	const double part = (double)playback->position_ns / (double)MAX(playback->length_ns, 1);
	const int room = pen_room(&pen) - 1;

	if (room < TRACK_LEAST)
		return;
	pen.end--;
	pen_fill(pen, INK_DIM, pen.theme->glyphs->rule);
	pen_fill(pen_take(&pen, (int)(part * room)), INK_HEADING, pen.theme->glyphs->played);
}

void replay_draw(const struct ui *ui, struct pen pen)
{
	const struct playback *playback = ui->host->playback;
	char speed[16];

	if (playback->soundness == RECORDING_DAMAGED)
		pen_right(&pen, INK_ERROR, " DAMAGED ");
	else if (playback->soundness == RECORDING_INCOMPLETE)
		pen_right(&pen, INK_ERROR, " INCOMPLETE ");
	if (ui->replay.playing)
		pen_whole(&pen, INK_GOOD, " PLAYING");
	else
		pen_whole(&pen, INK_PAUSED, is_at_end(ui) ? " AT END " : " PAUSED ");
	TEXT_FORMAT(speed, " %gx", (double)speed_percent(ui) / (double)PERCENT);
	pen_whole(&pen, INK_TEXT, speed);
	draw_position(&pen, playback);
	draw_track(pen, playback);
}
