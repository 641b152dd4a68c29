/*
 * A recording is a head and then blocks, each holding whole records, deflated and checksummed.
 * docs/recording-format.md describes it to the byte, and layout.c keeps it from changing.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "stream/record.h"

#define RECORDING_DEFAULT_PATH "evtop.data"

/* The odd bytes give away a copy that was made in text mode. */
#define RECORDING_MAGIC                                                                            \
	"\x89"                                                                                     \
	"evtop\r\n"

enum {
	RECORDING_FORMAT = 2,      /* that is written; every earlier one is read too */
	BLOCK_SIZE_MAX = 64 << 20, /* packed or not; so it is also the limit of a record */
};

struct file_head {
	char magic[8];
	uint32_t format;
	uint32_t crc; /* of the fields above */
};

struct block_head {
	uint64_t offset; /* where this head is in the file */
	uint32_t packed_size, size;
	uint32_t packed_crc;
	uint32_t crc; /* of the fields above, so that a damaged size is not mistaken for a cut */
};

uint32_t format_crc(const void *bytes, size_t size);
#define HEAD_CRC(head) format_crc((head), sizeof(*(head)) - sizeof((head)->crc))

/* Whether a record of a possible size starts there, where `left` bytes of its block remain. */
bool format_fits(const struct record *record, size_t left);

/* Whether this release knows that type of record. */
bool format_knows(uint16_t type);

/* Ends each of the record's strings of fixed size, and zeroes what follows the end. */
void format_scrub(struct record *record);

/* Whether it is a recording, of whatever format. It is opened only if it is a regular file. */
bool format_is_recording_at(const char *path);
bool format_is_perf_data_at(const char *path);

/* Fails, saying what the file is instead, unless this release can read it. */
int format_identify(const char *name, const void *start, size_t size, struct error *error);
