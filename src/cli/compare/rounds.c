#include "cli/compare/rounds.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/session.h"
#include "compare/observe.h"
#include "output/export/export.h"

#define USUAL_NS (20 * NS_PER_S) /* for all rounds, within the two limits below */

enum {
	FEWEST_ROUNDS = 10,
	MOST_ROUNDS = 100,
	OUTPUT_SHOWN = 16 << 10, /* bytes at its end */
};

struct runner {
	struct rounds *rounds;
	struct observations *table;
	/*
	 * A file, and not a pipe: a reader would wake up beside the command, and show in its
	 * context switches.
	 */
	int output;
	uint64_t start_ns, finished; /* rounds, with those of the warm-up */
	uint64_t planned;            /* likewise; 0 until that is known */
};

static void clear_progress(const struct rounds *rounds)
{
	if (rounds->shows_progress)
		fputs("\r\033[K", stderr);
}

static void show_progress(const struct runner *runner, enum run_side side)
{
	const struct rounds *rounds = runner->rounds;
	const uint64_t warmups = rounds->warmups, done = runner->finished;
	char text[80];

	if (!rounds->shows_progress)
		return;
	TEXT_FORMAT(text, "%s: %s %" PRIu64, rounds->labels[side],
		    done < warmups ? "warm-up" : "run",
		    done < warmups ? done + 1 : done - warmups + 1);
	if (runner->planned && done >= warmups)
		TEXT_APPEND(text, " of %" PRIu64, runner->planned - warmups);
	if (runner->planned && done)
		TEXT_APPEND(text, ", about %" PRIu64 " s left; Ctrl-C shows the result so far",
			    (clock_now() - runner->start_ns) / done * (runner->planned - done) /
					    NS_PER_S +
				    1);
	clear_progress(rounds);
	fputs(text, stderr);
	fflush(stderr);
}

static void print_output(int output)
{
	const off_t size = lseek(output, 0, SEEK_END), from = MAX(size - OUTPUT_SHOWN, 0);
	char text[OUTPUT_SHOWN];
	const ssize_t length = pread(output, text, sizeof(text), from);

	if (length <= 0) {
		fputs("       It printed nothing.\n", stderr);
		return;
	}
	fprintf(stderr, "       %s:\n", from ? "The end of its output" : "Its output");
	fwrite(text, 1, (size_t)length, stderr);
	if (text[length - 1] != '\n')
		fputc('\n', stderr);
}

static void tell_failure(const struct runner *runner, enum run_side side, const struct model *model,
			 int status)
{
	const struct rounds *rounds = runner->rounds;
	const bool warming = runner->finished < rounds->warmups;
	struct note how = model_death(model);

	if (!how.text[0])
		TEXT_FORMAT(how.text, "exited with status %d", status);
	clear_progress(rounds);
	fprintf(stderr, "evtop: in %s %" PRIu64 ", command %s %s: %s\n",
		warming ? "warm-up" : "run", runner->finished + 1 - (warming ? 0 : rounds->warmups),
		rounds->labels[side], how.text, TEXT_SAFE(rounds->commands[side]));
	print_output(runner->output);
}

static void take_records(struct session *session, name_list *warnings)
{
	for (const byte_list *batch; (batch = queue_take(capture_queue(session->capture)));)
		for (size_t at = 0; at < batch->len;) {
			const struct record *record = (const void *)(batch->at + at);
			const uint64_t warned = session->model.warnings;

			model_apply(&session->model, record);
			if (session->model.warnings > warned &&
			    !name_list_has(warnings, session->model.warning))
				*VEC_PUSH(*warnings) = alloc_string(session->model.warning);
			at += record->size;
		}
}

static void observe(const struct runner *runner, enum run_side side, const struct model *model,
		    const name_list *warnings)
{
	json_object *export = export_make(model);

	VEC_EACH(warning, *warnings) {
		char key[64] = "";

		/* Each run has its own pids and times to put into the same sentence. */
		for (const char *at = *warning; *at; at++)
			if (*at < '0' || *at > '9')
				TEXT_APPEND(key, "%c", *at);
		observations_remark(runner->table, side, key, *warning);
	}
	observe_run(runner->table, side, export);
	json_object_put(export);
}

static int run_once(const struct runner *runner, enum run_side side, struct error *error)
{
	struct rounds *rounds = runner->rounds;
	struct session session = { .settings = rounds->settings[side] };
	name_list warnings = { 0 };
	int status;

	show_progress(runner, side);
	if (ftruncate(runner->output, 0))
		return error_from_errno(error, "cannot empty the file for the commands' output");
	if (!(status = session_launch(&session, error))) {
		take_records(&session, &warnings);
		/* This run takes signals until it is left, and the next would not hear of them. */
		capture_leave(session.capture);
		rounds->interrupted = session_was_interrupted(&session);
		status = rounds->interrupted ? 0 : session_exit_status(&session);
		if (status)
			tell_failure(runner, side, &session.model, status);
		else if (!rounds->interrupted && runner->finished >= rounds->warmups)
			observe(runner, side, &session.model, &warnings);
	}
	if (session.capture)
		capture_free(session.capture);
	model_free(&session.model);
	name_list_free(&warnings);
	return status;
}

/*
 * The count follows from how long the first round after the warm-up took, and never from the
 * verdicts. To stop once they look good would raise false alarms.
 */
static uint64_t count_for(uint64_t round_ns)
{
	return MIN(MAX(USUAL_NS / MAX(round_ns, 1), FEWEST_ROUNDS), MOST_ROUNDS) / 2 * 2;
}

/*
 * In each two rounds, either side goes first once, so neither gains from a drift or from following
 * the other. Chance picks which, so that neither keeps step with a disturbance that has a period.
 */
static int run_all(struct runner *runner, struct error *error)
{
	const struct rounds *rounds = runner->rounds;
	unsigned seed = (unsigned)clock_now();
	enum run_side first = SIDE_OLD;
	int status = 0;

	for (; !runner->planned || runner->finished < runner->planned; runner->finished++) {
		const bool counted = runner->finished >= rounds->warmups;
		const uint64_t start_ns = clock_now();

		if (counted && (runner->finished - rounds->warmups) % 2)
			first = !first;
		else if (counted)
			first = rand_r(&seed) > RAND_MAX / 2;
		if ((status = run_once(runner, first, error)) || rounds->interrupted ||
		    (status = run_once(runner, !first, error)) || rounds->interrupted)
			break;
		if (counted && !runner->planned)
			runner->planned = rounds->warmups + count_for(clock_now() - start_ns);
	}
	return status;
}

int rounds_run(struct rounds *rounds, struct observations *table, struct error *error)
{
	FILE *output = tmpfile();
	struct runner runner = { .rounds = rounds,
				 .table = table,
				 .start_ns = clock_now(),
				 .planned = rounds->count ? rounds->warmups + rounds->count : 0 };
	struct self_origin origin;
	int status;

	if (!output)
		return error_from_errno(error,
					"cannot make a file in /tmp for the commands' output");
	runner.output = fcntl(fileno(output), F_DUPFD_CLOEXEC, 10);
	fclose(output);
	if (runner.output < 0 || fcntl(runner.output, F_SETFL, O_APPEND))
		return error_from_errno(error, "cannot keep a file for the commands' output");
	self_prepare(&origin);
	for (enum run_side side = 0; side < RUN_SIDES; side++) {
		rounds->settings[side]->capture.origin = &origin;
		rounds->settings[side]->capture.output_fd = runner.output;
		rounds->settings[side]->capture.unattended = true;
	}
	status = run_all(&runner, error);
	clear_progress(rounds);
	for (enum run_side side = 0; side < RUN_SIDES; side++)
		rounds->settings[side]->capture.origin = NULL;
	close(runner.output);
	return status;
}
