/* The events that the name being typed may stand for, listed above the prompt. */
#pragma once

#include "explain/event_search.h"
#include "model/model.h"
#include "ui/widgets/pen.h"

/* A zeroed one is empty. Free with VEC_FREE(candidates). */
struct completion {
	event_match_list candidates;
	bool by_name;  /* they start with what was typed; otherwise a search found them */
	size_t chosen; /* plus one; 0 for none */
};

/* `typed` is a list as -e takes it, whose last item is the one to complete. */
void completion_find(struct completion *completion, const struct catalog *catalog,
		     const char *typed);

/* Types as much as all the candidates have in common. Returns false if that adds nothing. */
bool completion_extend(const struct completion *completion, char *typed, size_t size);

/* Chooses the next candidate in the direction of `step`, and types it. */
void completion_choose(struct completion *completion, int step, char *typed, size_t size);

/* Takes its lines off the bottom of the area. */
void completion_draw(const struct completion *completion, const struct model *model,
		     struct area *area);
