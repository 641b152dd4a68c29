/* The places where causes were seen, and how often. A zeroed table is empty. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "event/cause.h"
#include "model/stack/frames.h"
#include "stream/record.h"

/* One cause at one place in a program. All of its text is untrusted, and any may be empty. */
struct site_info {
	enum subject subject;
	enum cause cause;
	uint16_t flags;     /* enum site_flag */
	char detail[64];    /* who preempted, or which file */
	char function[128]; /* the program's own, where one was found */
	char source[96];    /* "worker.c:88" */
	char object[64];    /* the file that the function is in */
};

/* Without the padding at its end. */
#define SITE_INFO_SIZE                                                                             \
	(offsetof(struct site_info, object) + sizeof(((struct site_info *)0)->object))

/* Sites with the same `info` are one place, reached by different callers. */
struct cause_site {
	struct site_info info;
	uint32_t place;              /* numbered from 0 */
	uint32_t first_frame, depth; /* use site_stack() */
	uint32_t first_caller;       /* in that stack; use site_callers() */
	uint32_t stack_size; /* its depth, with a frame that has long names counted as several */
	uint64_t hits;
};

struct awaited_use {
	uint32_t frame, site;
	bool is_place; /* otherwise it is in the site's stack */
};

struct site_table {
	bool asked; /* causes are being gathered */
	uint64_t since_ns;
	char note[EVENT_NOTE_SIZE];
	VEC(struct cause_site) sites;
	struct intern places;
	VEC(uint32_t) stacked; /* each site keeps its stack, which the frame table may forget */
	VEC(struct awaited_use) awaited; /* the uses of frames that have no name yet */
	uint64_t frames[SUBJECTS];       /* about how many the stacks hold */
	uint64_t explained[SUBJECTS];    /* how many events each of them may be listed for */
};

/* Gives a table that was copied by assignment its own memory. */
void sites_unshare(struct site_table *table);
void sites_free(struct site_table *table);

/* The kernel's frames of one hit, and the user's that all its hits share. It may be empty. */
struct frame_numbers site_stack(const struct site_table *table, const struct cause_site *site);
/* The part of that which lies beyond the site's own frame. */
struct frame_numbers site_callers(const struct site_table *table, const struct cause_site *site);

struct site_losses {
	uint64_t hits;
	uint64_t sites;  /* hits that lost their site and kept their cause */
	uint64_t causes; /* and those that lost both */
};

struct site_losses sites_losses(const struct site_table *table);

/* Untrusted. */
struct site_text {
	char text[sizeof(struct site_info)];
};

/* The function and its source line, or else the file that it is in: "queue_pop  worker.c:88". */
struct site_text site_place(const struct site_info *site);
/* The same for any frame. */
struct site_text site_frame_place(struct frame_text frame);
/* What else is known: "by kworker/0:1", "libc.so.6, minor, user mode". May be empty. */
struct site_text site_circumstances(const struct site_info *site);
