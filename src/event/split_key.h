/* What --by can split an event or syscalls by. src/kernel fills these in; views only read them. */
#pragma once

#include <stdbool.h>

#include "base/alloc.h"

struct split_key {
	char name[64]; /* as --by takes it */
	char type[64]; /* of a field, as the kernel declares it; else empty */
	char meaning[128];
	bool is_field;
	bool is_quantity; /* it can be summed, and takes :log2 */
};

/* The fields in the order of their record, and then the other keys. */
typedef VEC(struct split_key) split_key_list;
