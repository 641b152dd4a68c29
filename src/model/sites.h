/* The places where causes were seen, and how often. A zeroed table is empty. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "event/cause.h"
#include "stream/record.h"

enum {
	SITE_STACK_MAX = 16384 /* bytes of a stack that are kept */
};

struct cause_site {
	struct site_info info;
	char *stack; /* read it with site_next_frame() */
	uint64_t hits;
};

struct site_table {
	bool asked; /* causes are being gathered */
	uint64_t since_ns;
	char note[EVENT_NOTE_SIZE];
	VEC(struct cause_site) sites;
	uint64_t frames[SUBJECTS];    /* about how many the stacks hold */
	uint64_t explained[SUBJECTS]; /* how many events each of them may be listed for */
};

/* Gives a table that was copied by assignment its own memory. */
void sites_unshare(struct site_table *table);
void sites_free(struct site_table *table);

/* All of its text is untrusted, and any may be empty. */
struct site_frame {
	bool kernel;
	char function[256], source[128], object[128];
};

/* Reads the frame at *cursor, which starts as a site's stack, and moves on. False at the end. */
bool site_next_frame(const char **cursor, struct site_frame *frame);

/* Untrusted. */
struct site_text {
	char text[sizeof(struct site_info)];
};

/* The function and its source line, or else the file that it is in: "queue_pop  worker.c:88". */
struct site_text site_place(const struct site_info *site);
/* What else is known: "by kworker/0:1", "libc.so.6, minor, user mode". May be empty. */
struct site_text site_circumstances(const struct site_info *site);
