#include "kernel/engine/causes/kernel_names.h"

#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "kernel/engine/engine_private.h"

struct named_address {
	UT_hash_handle hh;
	uint64_t address;
	char name[];
};

/* There are only so many calls in a kernel, so this stays small. */
const char *kernel_names_find(struct kernel_names *names, const struct engine *engine,
			      uint64_t address)
{
	const struct kernel_name *answer = engine_at(&engine->kernel_name, 0);
	struct named_address *named;
	size_t length = 0;

	HASH_FIND(hh, names->known, &address, sizeof(address), named);
	if (named)
		return named->name;
	/* What follows a dot is the compiler's, as in schedule.part.0, and a space a module's. */
	if (!engine_run(engine, PROGRAM_NAME_ADDRESS, -1, address) &&
	    !text_starts_with(answer->text, "0x"))
		length = strcspn(answer->text, ". ");
	named = alloc_array(1, sizeof(*named) + length + 1);
	named->address = address;
	memcpy(named->name, answer->text, length);
	HASH_ADD(hh, names->known, address, sizeof(address), named);
	return named->name;
}

void kernel_names_free(struct kernel_names *names)
{
	HASH_RELEASE(names->known, free);
}
