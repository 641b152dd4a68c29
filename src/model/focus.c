#include "model/focus.h"

#include "model/model.h"

bool focus_admits(const struct model *model, int32_t pid, uint64_t birth_ns, const char *command)
{
	(void)pid, (void)birth_ns, (void)command;
	return !task_match_is_set(&model->focus.tasks);
}
