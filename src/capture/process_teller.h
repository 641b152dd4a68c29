/* Makes the records of processes from what the kernel says of them. One thread uses it. */
#pragma once

#include <sys/types.h>

#include "base/intern.h"
#include "stream/process_record.h"
#include "stream/stream.h"

/* Zero all but the stream, which it borrows. */
struct process_teller {
	const struct stream *stream;
	struct intern uids;
	VEC(char *) user_names; /* by number in `uids` */
};

struct process_texts {
	char user[PROCESS_USER_SIZE];
	char cgroup[PROCESS_CGROUP_SIZE];
	char command_line[PROCESS_COMMAND_LINE_SIZE];
};

void process_teller_name_user(struct process_teller *teller, uid_t uid,
			      struct process_texts *texts);

/* The arguments were cut if the last lacks its NUL, or if they fill PROCESS_COMMAND_LINE_SIZE.
 */
void process_teller_join(const char *arguments, size_t size, struct process_texts *texts);

/* Fills in the record's type and start. Returns false if it was dropped. */
bool process_teller_put(const struct process_teller *teller, struct record_process *record,
			const struct process_texts *texts);

void process_teller_free(struct process_teller *teller);
