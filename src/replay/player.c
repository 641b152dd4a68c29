#include "replay/player.h"

#include <errno.h>
#include <sys/param.h>

#include "base/clock.h"

/* How far behind the other records a sample is looked for. */
#define SAMPLE_LAG_NS (2 * NS_PER_S)
#define PROCESS_LAG_NS (25 * NS_PER_MS) /* likewise */

/*
 * A site is among them since it refers to a stack, whose number a later sample may take over, and a
 * name since sites and scopes refer to it.
 */
static bool is_of_profile(const struct record *record)
{
	return record->type == RECORD_SAMPLE || record->type == RECORD_FRAME ||
	       record->type == RECORD_LATE_NAME || record->type == RECORD_INSTRUCTION ||
	       record->type == RECORD_STACK || record->type == RECORD_SCOPE ||
	       record->type == RECORD_SITE || record->type == RECORD_NAME;
}

/* For a record that was there when the file was read through. Returns 0 or -errno. */
static int reread(struct player *player, const struct record **record, struct error *error)
{
	const int code = reader_next(player->reader, record, error);

	if (!code)
		return error_set(error, EBADMSG, "the recording has shrunk since it was opened");
	return MIN(code, 0);
}

/* Finds how many records there are up to that time, and leaves the reader where it was. */
static int count_due(struct player *player, uint64_t time_ns, uint64_t *count, struct error *error)
{
	const struct reader_position start = reader_tell(player->reader);
	struct timeline ahead = player->timeline;

	*count = time_ns < player->whole.clock_ns ? ahead.records : player->whole.records;
	while (*count < player->whole.records && ahead.records < player->whole.records &&
	       ahead.clock_ns <= time_ns) {
		const struct record *record;
		const int code = reread(player, &record, error);

		if (code)
			return code;
		if (timeline_take(&ahead, record) && ahead.clock_ns <= time_ns)
			*count = ahead.records;
	}
	player->due_ns = ahead.clock_ns;
	return reader_seek(player->reader, start, error);
}

static int advance(struct player *player, uint64_t time_ns, struct error *error)
{
	uint64_t count;
	int code = count_due(player, time_ns, &count, error);

	while (!code && player->timeline.records < count) {
		const struct record *record;

		if ((code = reread(player, &record, error)))
			break;
		timeline_take(&player->timeline, record);
		if (!is_of_profile(record) || player->timeline.records > player->profiled)
			code = reader_apply(player->reader, &player->model, record, error);
	}
	return code;
}

/* Samples are written once they have names. Without this, a window would close before its own. */
static int fetch_samples(struct player *player, struct error *error)
{
	const struct reader_position start = reader_tell(player->reader);
	const uint64_t now_ns = player->timeline.clock_ns;
	struct timeline ahead = player->timeline;

	while (ahead.records < player->whole.records && ahead.clock_ns - now_ns <= SAMPLE_LAG_NS) {
		const struct record *record;
		int code = reread(player, &record, error);

		if (code)
			return code;
		timeline_take(&ahead, record);
		if (ahead.records <= player->profiled)
			continue;
		if (record->type == RECORD_SAMPLE && record->time_ns > now_ns)
			break;
		if (is_of_profile(record) &&
		    (code = reader_apply(player->reader, &player->model, record, error)))
			return code;
		player->profiled = ahead.records;
	}
	return reader_seek(player->reader, start, error);
}

/*
 * A brief process is described just after the reading that has its counts. Those records come again
 * in their turn, which does no harm.
 */
static int fetch_processes(struct player *player, struct error *error)
{
	const struct reader_position start = reader_tell(player->reader);
	const uint64_t now_ns = player->timeline.clock_ns;
	struct timeline ahead = player->timeline;

	while (ahead.records < player->whole.records && ahead.clock_ns - now_ns <= PROCESS_LAG_NS) {
		const struct record *record;
		int code = reread(player, &record, error);

		if (code)
			return code;
		timeline_take(&ahead, record);
		if (record->type != RECORD_PROCESS)
			continue;
		if (record->time_ns > now_ns && record->time_ns - now_ns > PROCESS_LAG_NS)
			break;
		if ((code = reader_apply(player->reader, &player->model, record, error)))
			return code;
	}
	return reader_seek(player->reader, start, error);
}

static int restore(struct player *player, const struct checkpoint *checkpoint, struct error *error)
{
	model_free(&player->model);
	model_copy(&player->model, &checkpoint->model);
	player->timeline = checkpoint->timeline;
	player->due_ns = player->profiled = 0;
	return reader_seek(player->reader, checkpoint->position, error);
}

static int go_to(struct player *player, uint64_t time_ns, struct error *error)
{
	const struct checkpoint *nearest = player->checkpoints.kept.at;
	int code = 0;

	VEC_EACH(checkpoint, player->checkpoints.kept)
		if (checkpoint->timeline.clock_ns <= time_ns)
			nearest = checkpoint;
	if (time_ns < player->timeline.clock_ns ||
	    nearest->timeline.records > player->timeline.records)
		code = restore(player, nearest, error);
	if (code || time_ns < player->due_ns || (code = advance(player, time_ns, error)))
		return code;
	if (player->model.run.by_task && (code = fetch_processes(player, error)))
		return code;
	return player->model.profile.events.len ? fetch_samples(player, error) : 0;
}

/* The reader's place is unknown after a failure, so the next seek starts from a checkpoint. */
static int give_up(struct player *player, int code, const struct error *error)
{
	player->playback.soundness = RECORDING_DAMAGED;
	player->playback.flaw = *error;
	player->playback.position_ns = MIN(player->playback.position_ns, player->timeline.clock_ns);
	player->timeline.clock_ns = UINT64_MAX;
	return code;
}

int player_seek(struct player *player, uint64_t time_ns, struct error *error)
{
	struct playback *playback = &player->playback;
	int code;

	playback->position_ns = MIN(time_ns, playback->length_ns);
	code = go_to(player, playback->position_ns, error);
	playback->edge = player->timeline.edge;
	return code ? give_up(player, code, error) : 0;
}

/* There must be one. Leaves the reader where it was. */
static int find_next(struct player *player, enum landmark landmark, uint64_t *time_ns,
		     struct error *error)
{
	const uint64_t now_ns = player->playback.position_ns;
	const struct reader_position start = reader_tell(player->reader);
	struct reader_position from = start;
	struct timeline ahead = player->timeline;
	int code;

	VEC_EACH(checkpoint, player->checkpoints.kept) {
		if (checkpoint->timeline.records > ahead.records &&
		    checkpoint->timeline.landmarks[landmark].last_ns <= now_ns) {
			from = checkpoint->position;
			ahead = checkpoint->timeline;
		}
	}
	code = reader_seek(player->reader, from, error);
	while (!code && ahead.landmarks[landmark].last_ns <= now_ns) {
		const struct record *record;

		if (!(code = reread(player, &record, error)))
			timeline_take(&ahead, record);
	}
	*time_ns = ahead.landmarks[landmark].last_ns;
	return code ? code : reader_seek(player->reader, start, error);
}

int player_jump(struct player *player, enum landmark landmark, bool forward, struct error *error)
{
	const uint64_t now_ns = player->playback.position_ns;
	int code = player_seek(player, now_ns, error);
	uint64_t time_ns = player->timeline.landmarks[landmark].last_ns;

	if (code)
		return code;
	if (forward) {
		if (player->whole.landmarks[landmark].last_ns <= now_ns)
			return 0;
		if ((code = find_next(player, landmark, &time_ns, error)))
			return give_up(player, code, error);
	} else {
		if (time_ns == now_ns)
			time_ns = player->timeline.landmarks[landmark].before_ns;
		if (landmark == LANDMARK_STEP ? !now_ns : !time_ns)
			return 0;
	}
	return (code = player_seek(player, time_ns, error)) ? code : 1;
}

/* Returns 0, or what the reader made of the damage. */
static int read_through(struct player *player, struct error *flaw)
{
	struct reader *reader = player->reader;
	const struct record *record;
	int code;

	checkpoints_offer(&player->checkpoints, reader_tell(reader), &player->whole,
			  &player->model);
	while ((code = reader_next(reader, &record, flaw)) > 0 &&
	       !(code = reader_apply(reader, &player->model, record, flaw)))
		if (timeline_take(&player->whole, record))
			checkpoints_offer(&player->checkpoints, reader_tell(reader), &player->whole,
					  &player->model);
	return code;
}

int player_open(struct player *player, const char *path, struct error *error)
{
	struct playback *playback = &player->playback;
	int code;

	*player = (struct player){ .model.task_history.is_kept = true,
				   .model.profile.keeps_chains = true };
	if ((code = reader_open(&player->reader, path, error)))
		return code;
	if ((code = reader_seek(player->reader, reader_tell(player->reader), error))) {
		error_advise(error,
			     "A replay needs a file. Save this in one, or use evtop report.");
		return code;
	}
	code = read_through(player, &playback->flaw);
	if (code == -EFBIG || (code && !player->model.readings)) {
		*error = playback->flaw;
		return code;
	}
	if (!player->model.readings)
		return reader_refuse_empty(path, error);
	playback->soundness = code                  ? RECORDING_DAMAGED
			      : player->model.ended ? RECORDING_COMPLETE
						    : RECORDING_INCOMPLETE;
	if (playback->soundness == RECORDING_INCOMPLETE)
		reader_describe_cut(path, &playback->flaw);
	playback->length_ns = player->whole.clock_ns;
	playback->has_causes = player->model.why.asked || player->model.time.asked;
	code = restore(player, player->checkpoints.kept.at, error);
	return code ? code : player_seek(player, 0, error);
}

void player_close(struct player *player)
{
	checkpoints_free(&player->checkpoints);
	model_free(&player->model);
	reader_free(player->reader);
}
