/* Measures what an empty control window holds, so that the figure can stand beside real ones. */
#pragma once

#include "event/event.h"
#include "stream/stream.h"

/*
 * A thread of evtop acts as the client, over real pipes and with the same events, and the medians
 * go to the stream. Nothing is told if that cannot be done.
 * With `reads_threads`, an edge also reads the time of that thread from /proc.
 */
void calibrate(const event_list *events, bool reads_threads, const struct stream *stream);
