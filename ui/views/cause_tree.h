/* The page of the Why view for counts: events open into causes, those into sites, and stacks. */
#pragma once

#include "ui/ui.h"
#include "ui/widgets/toggled.h"

/* A zeroed one is ready. */
struct cause_tree {
	struct list list;
	toggled_rows toggled; /* events start open, and the rest folded */
	size_t shared;        /* 1 + the event that the selection last agreed on with ui->event */
};

void cause_tree_draw(struct ui *ui, struct cause_tree *view, const struct model *model,
		     struct area area);
bool cause_tree_act(struct cause_tree *view, int action);
void cause_tree_free(struct cause_tree *view);
