/*
 * Gathers time by its owner, and puts it on the stream as RECORD_TIME. Whoever measures time adds
 * to a ledger. One thread uses it.
 */
#pragma once

#include "base/intern.h"
#include "stream/stream.h"

struct ledger_account {
	struct time_head of;
	uint16_t flags; /* of its record */
	uint64_t parts[TIME_PARTS];
	VEC(struct timed_wait) waits; /* by the number of the key in `keys` */
	struct intern keys;
	size_t late;       /* how many of the first waits the last sending left behind */
	uint64_t since_ns; /* into the run: since when some of those have been left */
	bool told_ongoing;
};

typedef VEC(struct ledger_account) ledger_account_list;

/* An open window that covers the whole target. */
struct ledger_window {
	struct ledger_account account;
	bool nested;
	struct ledger_account *at_cut; /* as it stood when its name began again, or NULL */
};

/* Set `stream` on a zeroed one. */
struct time_ledger {
	const struct stream *stream;
	/*
	 * Sites are named on another thread, so until a wait is sent, its two sites are whatever
	 * this turns into their numbers. It returns false if it cannot yet. It may be NULL.
	 */
	bool (*find_site)(void *context, uint32_t *site);
	void *context;

	ledger_account_list
		accounts; /* of threads and rows, by the number of the key in `owners` */
	struct intern owners;
	ledger_account_list instances; /* that have closed */
	VEC(struct ledger_window) windows;
	uint64_t lost_instances; /* that a full queue kept out for too long */
};

/* These two add to the threads of that name, and to every open window. */
void time_ledger_add_parts(struct time_ledger *ledger, const char *comm,
			   const uint64_t parts[TIME_PARTS], bool is_new_thread);
void time_ledger_add_wait(struct time_ledger *ledger, const char *comm,
			  const struct timed_wait *wait);

/* For a row that the kernel keeps. */
void time_ledger_add_row_wait(struct time_ledger *ledger, enum window_kind kind, const char *name,
			      const struct timed_wait *wait);
/* Drops all that is CULPRIT_NOT_YET, before it is added afresh. */
void time_ledger_forget_ongoing(struct time_ledger *ledger);

/* One instance of a window, whole. */
void time_ledger_add_instance(struct time_ledger *ledger, const struct record_time *record,
			      const struct timed_wait *waits, size_t count);

/* The window of `enable` is not `nested`: it opens and closes whatever the named ones do. */
void time_ledger_open_window(struct time_ledger *ledger, const char *name, uint64_t start_ns,
			     bool nested);
/* Closes the innermost of that sort. Returns false if none is open. */
bool time_ledger_close_window(struct time_ledger *ledger, bool nested, uint16_t flags);

/* What is dropped, or waits for its sites, stays for the next call. An essential call is the last.
 */
void time_ledger_send(struct time_ledger *ledger, enum queue_priority priority);
void time_ledger_free(struct time_ledger *ledger);
