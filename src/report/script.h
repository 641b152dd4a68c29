/* Each sample in the layout of perf script, which flame graph tools and profile viewers read. */
#pragma once

#include "report/report.h"

enum script_field {
	FIELD_COMM = 1 << 0,
	FIELD_PID = 1 << 1,
	FIELD_TID = 1 << 2,
	FIELD_CPU = 1 << 3,
	FIELD_TIME = 1 << 4,
	FIELD_PERIOD = 1 << 5,
	FIELD_EVENT = 1 << 6,
	FIELD_TRACE = 1 << 7,
	FIELD_IP = 1 << 8,
	FIELD_SYM = 1 << 9,
	FIELD_SYMOFF = 1 << 10,
	FIELD_DSO = 1 << 11,
};

struct script_style {
	unsigned added, removed; /* enum script_field bits, over each event's default ones */
	uint64_t from_ns, to_ns; /* by the kernel's clock, as times are printed */
	uint64_t most_frames;
	bool no_chains, no_inlined, nanoseconds, relative;
	bool header, only_header;
};

/* It is not among report_format_at(), and its request needs a script_style. */
extern const struct report_format report_script;
