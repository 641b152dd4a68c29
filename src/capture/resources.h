/*
 * What a run needs of the limits on descriptors, memory and threads. A shortage shows as the
 * failure of whichever step met it, often under another name, so it is told from the run as a
 * whole.
 */
#pragma once

#include "capture/capture.h"

/* Call once all is open: fails unless enough is left for the run itself and for its end. */
int resources_check(const struct capture_options *options, struct error *error);

/*
 * Call once a run that failed to open with `code` has been freed. If a limit is to blame, rewrites
 * the error to name it. Returns the code to pass on.
 */
int resources_explain(const struct capture_options *options, int code, struct error *error);

/* Why pthread_create() returned `failure`. Returns -errno. */
int resources_explain_thread(int failure, struct error *error);
