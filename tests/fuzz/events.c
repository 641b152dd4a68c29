/* What follows -e, through the parser and on to the events of the machine that run.sh describes. */
#include "kernel/resolve/resolve.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct machine *machine; /* kept, since it takes long to load */
	char *text = fuzz_text(data, size);
	struct error error = { "", "" };
	event_list events = { 0 };

	if (!machine)
		machine = machine_new("machine");
	if (resolve_events(machine, text, &events, &error))
		REQUIRE(error.cause[0] && !events.len);
	else
		REQUIRE(events.len);
	VEC_EACH(event, events)
		REQUIRE(event->info.name[0] && memchr(event->info.name, 0, EVENT_NAME_SIZE));
	VEC_FREE(events);
	free(text);
	return 0;
}
