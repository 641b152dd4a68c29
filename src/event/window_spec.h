/* The syntax of one --in. It looks nothing up on the machine, and accepts any bytes. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/file.h"

enum spec_kind {
	SPEC_SYSCALL,     /* syscall:openat,read* */
	SPEC_FUNCTION,    /* func:app::parse,emit* or func:libc:malloc */
	SPEC_USDT,        /* usdt:[BINARY:]PROVIDER:START..END */
	SPEC_TRACEPOINTS, /* tp:SYSTEM:START..SYSTEM:END */
	SPEC_REGION,      /* region, or region:parse*,emit */
};

struct window_spec {
	enum spec_kind kind;
	char *binary;    /* where the functions or static probes are, or NULL */
	char *provider;  /* of static probes */
	name_list names; /* never empty; for a pair, the start and the end */
};

struct spec_form {
	char start[16]; /* its word, and a colon if more must follow */
	const char *usage;
};

/* How a kind is written. False past the last. */
bool window_spec_form(enum spec_kind kind, struct spec_form *form);

/* Free the result with window_spec_free(), also after a failure. */
int window_spec_parse(const char *text, struct window_spec *spec, struct error *error);
void window_spec_free(struct window_spec *spec);
