/* The page of the Functions view that shows who calls one function, as a tree. */
#pragma once

#include "model/stack/ranking.h"
#include "ui/widgets/list.h"

/* A zeroed one is closed. Free with VEC_FREE(list.rows). */
struct callers_page {
	bool open;
	struct list list;
	/* The function, as text, since its row lasts for only one draw. */
	char function[FRAME_TEXT_MAX + 1], path[FRAME_TEXT_MAX + 1], comm[16];
	bool kernel;
};

void callers_page_open(struct callers_page *callers, const struct hot_function *row);

/* `ranking` is the answer to `query`. */
void callers_page_draw(struct callers_page *callers, const struct model *model,
		       struct profile_query query, const struct ranking *ranking, struct area area);
