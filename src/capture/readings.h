/* What the collector tells the stream at a tick. */
#pragma once

#include "capture/collector.h"

/* `flags` are enum reading_flag. */
void readings_take(struct collector *collector, uint16_t flags);

/* Tells them only if they have changed. */
void readings_tell_losses(struct collector *collector, enum queue_priority priority);

/* Tells that the latest reading, at which -D opened the gate, is where counting began. */
void readings_end_delay(struct collector *collector);
