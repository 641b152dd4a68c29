/* Where a replay stands in its recording, and the ways in which it can move. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "stream/record.h"

enum landmark {
	LANDMARK_STEP, /* a reading that ends an interval of the view */
	LANDMARK_EDGE, /* a window opens or closes */
	LANDMARKS,
};

enum window_edge_kind {
	WINDOW_EDGE_OPENING,
	WINDOW_EDGE_CLOSING,
	WINDOW_EDGE_UNFINISHED,
	WINDOW_EDGE_SEVERAL, /* windows of --in have closed since the reading before */
};

struct window_edge {
	enum window_edge_kind kind;
	char name[WINDOW_NAME_SIZE]; /* untrusted; empty for several */
	uint64_t start_ns;
};

enum soundness {
	RECORDING_COMPLETE,
	RECORDING_INCOMPLETE,
	RECORDING_DAMAGED,
};

struct playback {
	uint64_t position_ns, length_ns;
	struct window_edge edge; /* the latest, if there has been one */
	bool has_causes;         /* anywhere in the recording */
	enum soundness soundness;
	struct error flaw; /* unless it is complete */
};
