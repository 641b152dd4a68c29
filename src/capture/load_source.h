/* The source of RECORD_LOAD. It reads the machine's load at the start, and at each refresh. */
#pragma once

#include "stream/source.h"
#include "stream/stream.h"

struct source *load_source_new(const struct stream *stream);
