/* The syntax of an event list. It looks nothing up on the machine, and accepts any bytes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "base/error.h"
#include "event/event.h"

enum parsed_form {
	FORM_NAME,       /* cycles, r1a8, tsc */
	FORM_TRACEPOINT, /* sched:sched_switch, sched:* */
	FORM_PMU,        /* msr/tsc/ */
	FORM_BREAKPOINT, /* mem:0x1000/8:w */
	FORM_PFM,        /* skl::INST_RETIRED:ANY_P, or anything that --pfm-events is given */
};

struct term {
	char key[EVENT_NAME_SIZE];
	char value[EVENT_NAME_SIZE]; /* empty for a bare word */
};

typedef VEC(struct term) term_list;

struct parsed_event {
	enum parsed_form form;
	char text[EVENT_NAME_SIZE];  /* as typed */
	char head[EVENT_NAME_SIZE];  /* the name, SYSTEM:NAME, PMU or mem:..., with no modifiers */
	char label[EVENT_NAME_SIZE]; /* from name=, which is not among the terms */
	char spelling[EVENT_NAME_SIZE]; /* all that stands before the terms */
	term_list terms;
	char modifiers[16], group_modifiers[16];
	char after_terms[16]; /* those of its modifiers that follow the last slash */
	bool overlong;  /* SYSTEM:NAME is followed by what are no modifiers, as in libpfm's A:B:c=1
			 */
	uint32_t group; /* counts this list's groups from 1; 0 outside them */
	struct {
		uint64_t address, length;
		uint32_t access; /* HW_BREAKPOINT_ bits */
	} breakpoint;
};

typedef VEC(struct parsed_event) parsed_list;

/* Free the result with parse_free(), also after a failure. */
int parse_events(const char *list, parsed_list *parsed, struct error *error);
/* The same for a list in which every name is libpfm's, whatever it looks like. */
int parse_pfm_events(const char *list, parsed_list *parsed, struct error *error);
void parse_free(parsed_list *parsed);

/* Appends "key=value,word,...". The caller frees the terms, also after a failure. */
int parse_terms(const char *text, term_list *terms, struct error *error);

/* rNNN, in hexadecimal. */
bool parse_raw(const char *name, uint64_t *config);
