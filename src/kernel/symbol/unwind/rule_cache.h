/* Finds the unwind rule for an address of a process, and remembers those of recent addresses. */
#pragma once

#include "kernel/symbol/symbolizer.h"
#include "kernel/symbol/unwind/unwind_rule.h"

enum {
	RULE_CACHE_SIZE = 1 << 12
};

/* For a caller that asks in order of time. A zeroed one is empty. */
struct rule_cache {
	struct known_rule {
		uint64_t address, changes; /* the symbolizer's, when it was asked */
		pid_t pid;
		bool is_return;
		struct unwind_rule rule;
	} known[RULE_CACHE_SIZE];
};

/* `cache` may be NULL. Returns false if nothing was mapped there. */
bool rule_cache_find(struct rule_cache *cache, struct symbolizer *symbolizer,
		     struct user_address at, bool is_return, struct unwind_rule *rule);
