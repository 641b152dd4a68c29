/* Finds events by their names and by what they mean. */
#pragma once

#include "event/meaning.h"

struct event_match {
	const struct catalog_entry *entry; /* borrowed */
	size_t rank, family_rank;          /* lower is better */
	size_t family;                     /* the position of the family's first entry */
};

typedef VEC(struct event_match) event_match_list;

/*
 * The entries that answer to every word of the query, or all for an empty one. Those of one family
 * are adjacent, and the likeliest come first. The caller frees the list.
 */
event_match_list event_search(const struct catalog *catalog, const char *query);

/* The entry's own meaning, or else meaning_of()'s. */
struct meaning event_search_meaning(const struct catalog_entry *entry);
