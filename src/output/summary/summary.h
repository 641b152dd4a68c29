/* What the live view leaves behind on the terminal: the run on one screen, for a person to read. */
#pragma once

#include "base/buffer.h"
#include "model/model.h"

enum {
	SUMMARY_LINES =
		22, /* which leaves room for the command that was typed, and the next prompt */
	SUMMARY_WIDTH = 79,
};

void summary_write(buffer *to, const struct model *model, bool with_losses);
