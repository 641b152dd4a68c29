/* The stretch of the run that a value covers. */
#pragma once

enum span {
	SPAN_RUN,      /* from the start to the latest reading */
	SPAN_INTERVAL, /* the latest interval of the log */
	SPAN_REFRESH,  /* the latest period of the live view */
	SPANS,
};

enum {
	HISTORY_LENGTH = 120 /* how many refreshes are remembered */
};
