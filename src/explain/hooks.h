/* Puts into words where the running kernel holds an event's hooks. */
#pragma once

#include "explain/explain.h"

struct hook_phrase {
	char text[256];
};

/*
 * "fires in blk_mq_start_request", for a list; empty if it is not known. With a glob, only the
 * functions that match it are named, and it is empty if none does.
 */
struct hook_phrase hooks_phrase(const struct hook_index *index, const char *event,
				const char *function_glob);

/* One line for below a drawn call path, with the kernel's own word if that is known. */
struct hook_phrase hooks_label_drawing(const struct hook_index *index, const char *event);

/* A sentence or two on a tracepoint, or on why the kernel does not tell. `brief` names fewer. */
void hooks_write_tracepoint(struct page *page, const struct explain_subject *subject, size_t indent,
			    bool brief);

/* The section on a software event: its hooks, beside those of its nearest tracepoints. */
void hooks_write_software(struct page *page, const struct explain_subject *subject);

/* Says so if the kernel holds the event elsewhere than the drawn path of `software` has it. */
void hooks_write_disagreement(struct page *page, const struct hook_index *index, const char *event,
			      const char *software);
