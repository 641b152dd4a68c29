/* Plain descriptions of what a machine offers. src/kernel fills them in; views only read them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "base/error.h"
#include "event/event.h"

struct catalog_entry {
	char *name;    /* as -e takes it */
	char *family;  /* "software", "hardware", "cache", "tool", a PMU, or a tracepoint system */
	char *meaning; /* one line; empty for tracepoints, which meaning_of() describes */
	const char *alias; /* or NULL */
	enum event_kind kind;
	enum status status; /* what opening it would give; tracepoints are not tried */
	bool is_vendor;     /* libpfm names it */
};

/* Entries of one family are adjacent. */
struct catalog {
	VEC(struct catalog_entry) entries;
	struct error tracepoints; /* why there are none; an empty cause when there are */
	struct error vendor;      /* likewise, once they have been asked for */
};

/* What libpfm says of a vendor event. */
struct vendor_description {
	char model[128];          /* "Intel Skylake" */
	char meaning[1024];       /* of the event, whatever its unit masks */
	char masks_meaning[1024]; /* of those that it has; may be empty, as may the next two */
	char other_masks[640];
	char modifiers[256];
	uint64_t config, config1;
	bool is_uncore;
};

struct tracepoint_field {
	char name[64];
	char type[64];
	uint32_t offset, size;
	bool is_signed;
	bool common; /* every tracepoint has it */
};

/* A name that the kernel prints for a value of a field. */
struct tracepoint_value {
	size_t field; /* its position */
	char name[96], number[24];
	bool is_partial; /* the field may have other bits set beside it */
};

struct tracepoint_format {
	uint32_t id;
	VEC(struct tracepoint_field) fields;
	VEC(struct tracepoint_value) values;
	char pair[EVENT_NAME_SIZE]; /* its exit, if it is an entry, and the like; or empty */
};

void catalog_free(struct catalog *catalog);
void tracepoint_format_free(struct tracepoint_format *format);
