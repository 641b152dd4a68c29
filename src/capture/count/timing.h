/*
 * The source that tells where the time went. It owns the ledger, cuts time at the edges of control
 * windows, and leaves the measuring to a provider.
 */
#pragma once

#include "stream/source.h"
#include "stream/time_ledger.h"

/* The first member of a provider's own struct. The collector's thread calls its operations. */
struct time_provider {
	/* From now on it adds to the ledger. It fills in the record's flags and note. */
	void (*begin)(struct time_provider *provider, struct time_ledger *ledger,
		      struct record_timing *record);
	/* Adds all time up to now. A wait that is going on is cut here, or else is CULPRIT_NOT_YET.
	 */
	void (*read)(struct time_provider *provider, bool cut);
	/* The gate has moved. It may be NULL. */
	void (*gate)(struct time_provider *provider, bool open);
	/* These are as in struct source_ops, and may be NULL too. `stop` comes before the last
	 * read. */
	void (*watch)(struct time_provider *provider, struct loop *loop);
	void (*exited)(struct time_provider *provider, pid_t pid);
	void (*stop)(struct time_provider *provider);
	void (*free)(struct time_provider *provider);
	uint64_t edge_ns; /* of the latest edge. A window and the gate may both ask for a cut there
			   */
};

/* Takes over the provider. Any thread may call it. */
struct source *timing_new(struct time_provider *provider, const struct stream *stream);
