/*
 * The one error convention: a function returns 0 or -errno, and on failure fills in an error
 * that tells the user the cause and the remedy. Both may quote untrusted text.
 */
#pragma once

#include <errno.h>

struct error {
	char cause[512];
	char remedy[512]; /* empty when there is nothing to suggest */
};

void error_describe(struct error *error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
void error_advise(struct error *error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Sets the cause, clears the remedy and yields -code. `code` must not be errno itself. */
#define error_set(error, code, ...) (error_describe((error), __VA_ARGS__), -(code))

/* For bad input that needs no quoting. */
static inline int error_refuse(struct error *error, const char *cause, const char *remedy)
{
	error_describe(error, "%s", cause);
	error_advise(error, "%s", remedy);
	return -EINVAL;
}

/* Sets the cause to the text followed by strerror(errno), and returns -errno. */
int error_from_errno(struct error *error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
