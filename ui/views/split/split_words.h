/* What the pages of the Splits view say about a split. All of it is untrusted. */
#pragma once

#include "ui/ui.h"

struct split_phrase {
	char text[EVENT_NAME_SIZE + (SPLIT_KEYS_MAX + 1) * (SPLIT_NAME_SIZE + 8)];
};

/* "by comm, rwbs, sum of bytes", after the name of what is split if `named`. */
struct split_phrase split_words_title(const struct split_info *info, bool named);

/* "since 00:00:03". Nothing before `from_ns` counts. */
struct split_phrase split_words_period(const struct model *model, const struct split *split,
				       uint64_t from_ns);
