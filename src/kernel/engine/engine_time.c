#include <errno.h>

#include "kernel/engine/engine_private.h"

int engine_start_time(struct engine *engine, struct time_ledger *ledger, struct error *error)
{
	(void)engine;
	(void)ledger;
	return error_set(error, ENOTSUP, "the engine does not measure it");
}

void engine_cut_waits(struct engine *engine)
{
	(void)engine;
}
