/* Turns the raw records of tracepoints into text, by the formats that the kernel publishes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernel/resolve/tracefs.h"

/* Set `tracefs`, which is borrowed, on a zeroed one. */
struct tracepoint_decoder {
	struct tracefs *tracefs;
	struct tep_handle *parser;
};

struct raw_record {
	const void *bytes;
	size_t size;
};

/* Learns the format of SYSTEM:NAME. Returns its id, or -errno. */
int tracepoint_decoder_learn(struct tracepoint_decoder *decoder, const char *name,
			     struct error *error);
void tracepoint_decoder_free(struct tracepoint_decoder *decoder);

/* The id of the record's tracepoint, or -1 if that was not learnt. */
int tracepoint_decoder_id(const struct tracepoint_decoder *decoder, struct raw_record record);
bool tracepoint_decoder_field(const struct tracepoint_decoder *decoder, struct raw_record record,
			      const char *name, uint64_t *value);

/*
 * Writes the record as its print format says, or else field by field. The text may hold any byte,
 * and ends in "..." if it was cut.
 */
void tracepoint_decoder_print(const struct tracepoint_decoder *decoder, struct raw_record record,
			      char *to, size_t size);

/*
 * Whether a print format has one of two things that libtraceevent parses and then gets wrong. It
 * divides without looking, so a field that is 0 would end evtop with SIGFPE. And a conversion that
 * it lacks, such as %c, leaves its argument to the next one, so that all later values stand under
 * the wrong names.
 */
bool tracepoint_decode_misprints(const char *format);
