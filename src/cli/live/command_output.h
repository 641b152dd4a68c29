/*
 * Keeps what a command writes to the terminal while the live view has it. The command writes to a
 * pipe, which a process of its own copies into a file with no name. So a full disk or a limit on
 * file size fails no write of the command's, and it gets no SIGPIPE even if evtop is killed.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

struct command_output_loss {
	uint64_t bytes; /* at the end, which the file did not take */
	int failure;    /* errno */
};

struct command_output {
	int pipe;                        /* for the command */
	int file;                        /* use pread() */
	int link;                        /* to the copier, which ends with the pipe's last writer */
	struct command_output_loss loss; /* as of command_output_sync() */
};

#define COMMAND_OUTPUT_CLOSED ((struct command_output){ .pipe = -1, .file = -1, .link = -1 })

/* Call after self_prepare(), and before any thread starts. */
int command_output_open(struct command_output *output, struct error *error);

/* These accept one that is closed. */

/* Returns once all that has been written so far is in the file, or counted as lost. */
void command_output_sync(struct command_output *output);
/* Copies the file to standard output, and tells of any loss. */
void command_output_print(const struct command_output *output);
void command_output_close(struct command_output *output);
