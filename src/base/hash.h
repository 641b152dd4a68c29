/*
 * uthash's tables, whose items have a handle named `hh`, and the loop that it leaves to its users.
 */
#pragma once

#include "base/alloc.h"

#define uthash_malloc(size) alloc_array(1, size)
#include <uthash.h>

/* Empties the table, and hands each item to `release`. */
#define HASH_RELEASE(table, release)                                                               \
	do {                                                                                       \
		__typeof__(table) item_ = (table), next_;                                          \
                                                                                                   \
		HASH_CLEAR(hh, table);                                                             \
		for (; item_; item_ = next_) {                                                     \
			next_ = item_->hh.next;                                                    \
			(release)(item_);                                                          \
		}                                                                                  \
	} while (0)
