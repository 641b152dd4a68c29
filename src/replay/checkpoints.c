#include "replay/checkpoints.h"

#include <sys/param.h>

#include "recording/limits.h"

/* What the reader's limits leave out, since the model bounds it by itself. */
enum {
	EVENT_FIGURES = 64,
	SUM_FIGURES = 3,
	SITE_FIGURES = 16,
	TASK_ROW_FIGURES = 64,
	TASK_CELL_FIGURES = 12,
	PROCESS_FIGURES = 32,
	TEXT_BYTES_PER_FIGURE = 4,
	STACKED_PER_FIGURE = 4,
};

static uint64_t weigh(const struct model *model)
{
	const struct profile *profile = &model->profile;
	const struct task_count_table *tasks = &model->task_counts;

	return limits_figures(model) + EVENT_FIGURES * model->events.len +
	       SITE_FIGURES * model->why.sites.len + SUM_FIGURES * profile->weights.len +
	       SUM_FIGURES * profile->chain_weights.len + EVENT_FIGURES * profile->events.len +
	       profile->chains.bytes.len / (STACKED_PER_FIGURE * sizeof(uint32_t)) +
	       model->frames.frames.len + model->frames.instructions.len +
	       model->frames.stacked.len / STACKED_PER_FIGURE + profile->scopes.len +
	       PROCESS_FIGURES * model->processes.rows.len +
	       model->processes.texts.bytes.len / TEXT_BYTES_PER_FIGURE +
	       (TASK_ROW_FIGURES + TASK_CELL_FIGURES * tasks->columns) *
		       (tasks->threads.rows.len + tasks->processes.rows.len);
}

/* There must be two or more. Those to come get the spacing of those that stay. */
static void thin_out(struct checkpoints *checkpoints)
{
	struct checkpoint *kept = checkpoints->kept.at;
	const size_t last = checkpoints->kept.len - 1;

	checkpoints->stride = 2 * (kept[last].position.work / last);
	for (size_t i = 1; i < checkpoints->kept.len; i++) {
		if (i % 2) {
			checkpoints->weight -= kept[i].weight;
			model_free(&kept[i].model);
		} else {
			kept[i / 2] = kept[i];
		}
	}
	checkpoints->kept.len = (checkpoints->kept.len + 1) / 2;
}

void checkpoints_offer(struct checkpoints *checkpoints, struct reader_position position,
		       const struct timeline *timeline, const struct model *model)
{
	const size_t count = checkpoints->kept.len;
	const uint64_t since =
		count ? position.work - checkpoints->kept.at[count - 1].position.work : UINT64_MAX;
	struct checkpoint *added;
	uint64_t weight;

	checkpoints->stride = MAX(checkpoints->stride, CHECKPOINT_STRIDE_LEAST);
	if (since < checkpoints->stride)
		return;
	weight = weigh(model);
	/* A copy must not cost more than the reading that it saves. */
	if (since < weight || weight > CHECKPOINTS_WEIGHT_MAX)
		return;
	while (checkpoints->kept.len == CHECKPOINTS_MAX ||
	       (checkpoints->kept.len > 1 && checkpoints->weight + weight > CHECKPOINTS_WEIGHT_MAX))
		thin_out(checkpoints);
	added = VEC_PUSH(checkpoints->kept);
	*added = (struct checkpoint){ position, *timeline, .weight = weight };
	model_copy(&added->model, model);
	checkpoints->weight += weight;
}

void checkpoints_free(struct checkpoints *checkpoints)
{
	VEC_EACH(checkpoint, checkpoints->kept)
		model_free(&checkpoint->model);
	VEC_FREE(checkpoints->kept);
}
