#include "kernel/resolve/tracepoint_decode.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel/resolve/trace_libraries.h"
#include "kernel/symbol/kallsyms.h"

#define UNPRINTABLE ((int)TEP_EVENT_FL_FAILED)

static char *name_function(void *context, unsigned long long *address, char **module)
{
	uint64_t start;
	const char *name = kallsyms_symbol(*address, &start);

	(void)context;
	if (!name)
		return NULL;
	*address = start;
	*module = NULL;
	return (char *)name;
}

/* Some records hold only the address of a constant string, which this file spells out. */
static void load_printk_formats(struct tracepoint_decoder *decoder)
{
	char *text = file_read_all("%s/printk_formats", decoder->tracefs->path);

	if (text)
		tep_parse_printk_formats(decoder->parser, text);
	free(text);
}

static int start(struct tracepoint_decoder *decoder, struct error *error)
{
	const int code = tracefs_reach(decoder->tracefs, error);

	if (code)
		return code;
	decoder->parser = tep_alloc();
	if (!decoder->parser)
		return error_set(error, ENOMEM, "cannot start libtraceevent");
	tep_set_page_size(decoder->parser, getpagesize());
	tep_set_function_resolver(decoder->parser, name_function, NULL);
	load_printk_formats(decoder);
	return 0;
}

bool tracepoint_decode_misprints(const char *format)
{
	bool quoted = false;

	for (const char *at = format; *at; at++) {
		if (*at == '\\' && at[1]) {
			at++;
		} else if (*at == '"') {
			quoted = !quoted;
		} else if (quoted && *at == '%') {
			at += 1 + strspn(at + 1, "#-.*0123456789hlLzZ");
			if (!*at || !strchr("%diuoxXps", *at))
				return true;
		} else if (!quoted && (*at == '/' || *at == '%')) {
			const char *divisor = at + 1 + strspn(at + 1, " (");

			if (*divisor < '1' || *divisor > '9')
				return true;
		}
	}
	return false;
}

int tracepoint_decoder_learn(struct tracepoint_decoder *decoder, const char *name,
			     struct error *error)
{
	const int code = decoder->parser ? 0 : start(decoder, error);
	struct tep_event *event;
	const char *format;
	char *text;

	if (code)
		return code;
	event = tracefs_parse(decoder->tracefs, name, decoder->parser, &text);
	format = event ? strstr(text, "\nprint fmt:") : NULL;
	if (format && tracepoint_decode_misprints(format))
		event->flags |= UNPRINTABLE;
	free(text);
	return event ? event->id : error_set(error, EIO, "cannot read the format of %s", name);
}

void tracepoint_decoder_free(struct tracepoint_decoder *decoder)
{
	tep_free(decoder->parser);
	decoder->parser = NULL;
}

static struct tep_record wrap(struct raw_record record)
{
	return (struct tep_record){ .data = (void *)record.bytes, .size = (int)record.size };
}

static struct tep_event *event_of(const struct tracepoint_decoder *decoder,
				  struct raw_record record)
{
	struct tep_record wrapped = wrap(record);

	if (!decoder->parser || !tep_get_events_count(decoder->parser) ||
	    record.size < sizeof(uint64_t))
		return NULL;
	return tep_find_event_by_record(decoder->parser, &wrapped);
}

int tracepoint_decoder_id(const struct tracepoint_decoder *decoder, struct raw_record record)
{
	const struct tep_event *event = event_of(decoder, record);

	return event ? event->id : -1;
}

static bool holds(struct raw_record record, const struct tep_format_field *field)
{
	return (size_t)field->offset + (size_t)field->size <= record.size;
}

bool tracepoint_decoder_field(const struct tracepoint_decoder *decoder, struct raw_record record,
			      const char *name, uint64_t *value)
{
	struct tep_event *event = event_of(decoder, record);
	struct tep_format_field *field = event ? tep_find_field(event, name) : NULL;
	unsigned long long number;

	if (!field || !holds(record, field) || tep_read_number_field(field, record.bytes, &number))
		return false;
	*value = number;
	return true;
}

static void print_fields(struct trace_seq *text, const struct tep_event *event,
			 struct raw_record record)
{
	for (struct tep_format_field *field = event->format.fields; field; field = field->next) {
		if (!holds(record, field))
			continue;
		trace_seq_printf(text, "%s%s=", text->len ? " " : "", field->name);
		tep_print_field_content(text, (void *)record.bytes, (int)record.size, field);
	}
}

static void copy_text(char *to, size_t size, const struct trace_seq *text)
{
	static const char cut[] = "...";
	size_t length = text->len;

	while (length && strchr(" \n", text->buffer[length - 1]))
		length--;
	text_format(to, size, "%.*s", (int)length, text->buffer);
	if (length >= size && size >= sizeof(cut))
		memcpy(to + size - sizeof(cut), cut, sizeof(cut));
}

void tracepoint_decoder_print(const struct tracepoint_decoder *decoder, struct raw_record record,
			      char *to, size_t size)
{
	const struct tep_event *event = event_of(decoder, record);
	struct tep_record wrapped = wrap(record);
	struct trace_seq text;

	if (!event) {
		text_format(to, size, "(%zu bytes of an unknown format)", record.size);
		return;
	}
	trace_seq_init(&text);
	if (!(event->flags & UNPRINTABLE))
		tep_print_event(decoder->parser, &text, &wrapped, "%s", TEP_PRINT_INFO);
	/* Some formats are found wanting only when they are used. */
	if (event->flags & UNPRINTABLE) {
		trace_seq_reset(&text);
		print_fields(&text, event, record);
	}
	copy_text(to, size, &text);
	trace_seq_destroy(&text);
}
