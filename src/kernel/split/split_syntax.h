/* The text after --by: KEY[:log2][,KEY[:log2]...] */
#pragma once

#include "base/error.h"
#include "stream/split_records.h"

struct split_terms {
	size_t count;
	struct split_term {
		char typed[SPLIT_NAME_SIZE];
		char name[SPLIT_NAME_SIZE];
		bool is_log2;
	} at[SPLIT_KEYS_MAX];
};

int split_syntax_parse(const char *text, struct split_terms *terms, struct error *error);
