#include "model/task/processes.h"

bool processes_find(const struct model *model, int32_t pid, uint64_t birth_ns,
		    struct process *found)
{
	(void)model;
	*found = (struct process){ pid, 0, birth_ns, 0, "", "", "" };
	return false;
}
