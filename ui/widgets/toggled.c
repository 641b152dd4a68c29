#include "ui/widgets/toggled.h"

static uint64_t *find(const toggled_rows *toggled, uint64_t key)
{
	VEC_EACH(listed, *toggled)
		if (*listed == key)
			return listed;
	return NULL;
}

bool toggled_has(const toggled_rows *toggled, uint64_t key)
{
	return find(toggled, key) != NULL;
}

void toggled_flip(toggled_rows *toggled, uint64_t key)
{
	uint64_t *listed = find(toggled, key);

	if (listed)
		*listed = toggled->at[--toggled->len];
	else
		*VEC_PUSH(*toggled) = key;
}
