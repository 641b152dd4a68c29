/* The kinds of loss, their sizes and their words, for everything that reports them. */
#pragma once

#include <stdint.h>

#include "base/alloc.h"
#include "model/model.h"

struct loss {
	const char *key;     /* in the export */
	const char *noun;    /* what `count` counts, in the singular */
	const char *fate;    /* what follows the noun, whether singular or plural */
	const char *outcome; /* what that means for the figures, or NULL */
	uint64_t count;
	uint64_t whole; /* what was measured, the loss included; 0 if that is not known */
	/* Where the loss is measured in time, `whole` is too: */
	const char *time_noun;
	uint64_t time_ns;
	bool of_samples;
	const char *lack; /* tells it from another of the same noun, where its fate has no room */
};

typedef VEC(struct loss) loss_list;

struct loss_text {
	char text[256];
};

/* What the run told, and the records that this model has rejected. */
struct losses losses_of(const struct model *model);

/* Every kind, in the order of the export. The caller frees the list. */
loss_list losses_list(const struct model *model);

/* Only the kinds that occurred, the largest share first. The caller frees the list. */
loss_list losses_suffered(const struct model *model);

/* Likewise, only the kinds that make the shares in a table of samples less sure. */
loss_list losses_of_samples(const struct model *model);

/* The part of loss->whole that was lost. */
uint64_t loss_size(const struct loss *loss);

/* From 0 to 1. A loss of unknown size counts as 1. */
double loss_share(const struct loss *loss);

enum loss_detail {
	LOSS_AMOUNT,   /* 2.00% of readings */
	LOSS_CLAUSE,   /* ... could not be taken in time */
	LOSS_SENTENCE, /* ... (3 of 150); the next row holds their counts */
};

struct loss_text loss_describe(const struct loss *loss, enum loss_detail detail);
