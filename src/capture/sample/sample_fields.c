#include "capture/sample/sample_fields.h"

#include <string.h>
#include <sys/param.h>

size_t sample_fields_print(struct sample_fields *fields, const struct profile_plan *plan,
			   size_t event, struct raw_record raw, char to[SAMPLE_FIELDS_SIZE])
{
	struct error ignored; /* the text then says that the format is unknown */
	size_t length, size;

	if (!fields->learnt.len) {
		fields->tracefs.root = "";
		fields->decoder.tracefs = &fields->tracefs;
		VEC_RESIZE(fields->learnt, plan->sampled.len);
	}
	if (!fields->learnt.at[event])
		tracepoint_decoder_learn(&fields->decoder,
					 plan->sampled.at[event].parts.at[0].info.canonical,
					 &ignored);
	fields->learnt.at[event] = true;
	tracepoint_decoder_print(&fields->decoder, raw, to, SAMPLE_FIELDS_SIZE);
	length = strlen(to);
	size = roundup(length + 1, sizeof(uint64_t));
	memset(to + length, 0, size - length);
	return size;
}

void sample_fields_free(struct sample_fields *fields)
{
	if (!fields->learnt.len)
		return;
	tracepoint_decoder_free(&fields->decoder);
	tracefs_release(&fields->tracefs);
	VEC_FREE(fields->learnt);
}
