/* evtop replay: the live view, with a player in the place of a capture. */
#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/commands.h"
#include "kernel/host/self.h"
#include "recording/format.h"
#include "replay/player.h"
#include "ui/host.h"

struct request {
	const char *path; /* or NULL */
	bool paused, mouse;
};

static const struct model *hold_model(void *player)
{
	return &((struct player *)player)->model;
}

/* There is no other thread to keep out. */
static void release_model(void *player)
{
	(void)player;
}

static int seek(void *player, uint64_t time_ns, struct error *error)
{
	return player_seek(player, time_ns, error);
}

static int jump(void *player, enum landmark landmark, bool forward, struct error *error)
{
	return player_jump(player, landmark, forward, error);
}

/* The signals that would end evtop wait there, so that the terminal is given back first. */
static int open_quit_fd(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	self_add_endings(&signals);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signalfd(-1, &signals, SFD_CLOEXEC);
}

static int show(struct player *player, const struct request *request, struct error *error)
{
	struct ui_host host = {
		.context = player,
		.hold_model = hold_model,
		.release_model = release_model,
		.playback = &player->playback,
		.seek = seek,
		.jump = jump,
		.changed_fd = -1,
		.quit_fd = open_quit_fd(),
		.output_fd = -1,
		.mouse = request->mouse,
		.paused = request->paused,
	};
	int code;

	if (host.quit_fd < 0)
		return error_from_errno(error, "cannot set up the live view");
	ui_block_signals();
	code = ui_run(&host, error);
	file_close(&host.quit_fd);
	if (code || player->playback.soundness != RECORDING_DAMAGED)
		return code;
	*error = player->playback.flaw;
	error_advise(error, "Only what comes before that was replayed.");
	return -EBADMSG;
}

static int run(void *parsed, struct error *error)
{
	const struct request *request = parsed;
	const char *path = request->path ? request->path : commands_default_recording();
	struct player player;
	int code;

	if (!ui_has_terminal())
		return command_report_file(path, error);
	if ((code = ui_check_terminal(error)))
		return code;
	code = player_open(&player, path, error);
	if (!code)
		code = show(&player, request, error);
	player_close(&player);
	return code;
}

#define FIELD(name) offsetof(struct request, name)

/* clang-format off */
static const struct option_row options[] = {
	{ "input", 'i', ARG_FILE, ALL_MODES, parser_set_once, FIELD(path), "read this, not " RECORDING_DEFAULT_PATH },
	{ "paused", 0, NO_ARG, ALL_MODES, parser_set_flag, FIELD(paused), "wait at the start" },
	{ "mouse", 0, NO_ARG, ALL_MODES, parser_set_flag, FIELD(mouse), "let the wheel scroll and clicks select" },
};
/* clang-format on */

const struct command command_replay = {
	.syntax = {
		.name = "replay",
		.options = OPTION_TABLE(options),
		.operand = { .argument = ARG_FILE, .handler = parser_set_once, .detail = FIELD(path) },
	},
	.usage = "[OPTIONS] [FILE]",
	.summary = "the live view, over a recording",
	.description = "Shows a recording in the live view, where ? lists the keys that pause, step and seek.\n"
"With no terminal, it prints what `evtop report` prints.\n",
	.request_size = sizeof(struct request),
	.run = run,
};
