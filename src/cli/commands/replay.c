/* evtop replay: the live view, with a player in the place of a capture. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "recording/format.h"
#include "replay/player.h"
#include "ui/host.h"

static const char help[] =
	"Usage: evtop replay [OPTIONS] [FILE]\n"
	"\n"
	"Shows a recording in the live view, where ? lists the keys that pause, step and seek.\n"
	"With no terminal, it prints what `evtop report` prints.\n"
	"\n"
	"  -i, --input FILE        read this, not " RECORDING_DEFAULT_PATH "\n"
	"      --paused            wait at the start\n"
	"      --mouse             let the wheel scroll and clicks select\n";

struct wishes {
	char *path;
	bool paused, mouse, helped;
};

static int set_path(struct wishes *wishes, char *path, struct error *error)
{
	if (!path)
		return error_set(error, EINVAL, "-i needs the name of a recording");
	if (wishes->path)
		return error_set(error, EINVAL, "one replay cannot be of both '%s' and '%s'",
				 wishes->path, path);
	wishes->path = path;
	return 0;
}

static int parse(struct wishes *wishes, char **words, struct error *error)
{
	bool options = true;
	int code = 0;

	for (char *word; !code && !wishes->helped && (word = *++words);) {
		if (!options || word[0] != '-' || !word[1]) {
			code = set_path(wishes, word, error);
		} else if (text_equal(word, "-i") || text_equal(word, "--input")) {
			code = set_path(wishes, *++words, error);
		} else if (text_starts_with(word, "--input=")) {
			code = set_path(wishes, word + sizeof("--input"), error);
		} else if (text_equal(word, "--paused")) {
			wishes->paused = true;
		} else if (text_equal(word, "--mouse")) {
			wishes->mouse = true;
		} else if (text_equal(word, "-h") || text_equal(word, "--help")) {
			wishes->helped = true;
		} else if (text_equal(word, "--")) {
			options = false;
		} else {
			code = error_set(error, EINVAL, "unknown option '%s'", word);
			error_advise(error, "`evtop replay --help` lists the options.");
		}
	}
	return code;
}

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
	static const int endings[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	sigset_t signals;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_LEN(endings); i++)
		sigaddset(&signals, endings[i]);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signalfd(-1, &signals, SFD_CLOEXEC);
}

static int show(struct player *player, const struct wishes *wishes, struct error *error)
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
		.mouse = wishes->mouse,
		.paused = wishes->paused,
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

int command_replay(int argc, char **argv, struct error *error)
{
	char usual_path[] = RECORDING_DEFAULT_PATH, input[] = "--input";
	struct wishes wishes = { 0 };
	struct player player;
	int code = parse(&wishes, argv, error);

	(void)argc;
	if (code)
		return code;
	if (wishes.helped)
		return fputs(help, stdout) < 0 || fflush(stdout)
			       ? error_from_errno(error, "cannot write the output")
			       : 0;
	if (!wishes.path)
		wishes.path = usual_path;
	if (!ui_has_terminal())
		return command_report(3, (char *[]){ argv[0], input, wishes.path, NULL }, error);
	code = player_open(&player, wishes.path, error);
	if (!code)
		code = show(&player, &wishes, error);
	player_close(&player);
	return code;
}
