#include "report/script.h"

#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "base/clock.h"
#include "base/text.h"
#include "function/function_text.h"
#include "report/pass.h"

/* The widths of perf's columns. */
enum {
	COMM_WIDTH = 16,
	ID_WIDTH = 5,
	CPU_WIDTH = 3,
	SECONDS_WIDTH = 5,
	PERIOD_WIDTH = 10,
	ADDRESS_WIDTH = 16,
};

enum {
	FIELDS_OF_PLACE = FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO
};

/* Where a text is in script.escaped. Its length is 0 until it has been needed. */
struct span_of_text {
	size_t start, length;
};

typedef VEC(struct span_of_text) span_list;

struct script {
	VEC(unsigned) fields; /* by sampled event */
	size_t name_width;    /* of the longest event */
	/* A name is escaped once, since most lines repeat a few of them. */
	buffer escaped;
	span_list functions, paths; /* by their numbers in the frame table */
	bool begun;
	uint64_t first_ns;
};

static void take_event(struct report *report)
{
	const struct model *model = report->model;
	const struct script_style *style = report->request->script;
	struct script *script = report->state;
	const struct sampled_event *event = &model->profile.events.at[script->fields.len];
	const struct event_info *info = report_sampled_info(report, event);
	const bool tracepoint = info && info->kind == EVENT_TRACEPOINT;
	unsigned fields = FIELD_COMM | FIELD_TID | FIELD_TIME | FIELD_EVENT | FIELD_TRACE;

	if (tracepoint || model->run.kind > TARGET_THREADS ||
	    model->layout.flags & LAYOUT_SAMPLE_CPU)
		fields |= FIELD_CPU;
	if (!tracepoint)
		fields |= FIELD_PERIOD;
	if (!tracepoint || (event->chains && !style->no_chains))
		fields |= FIELDS_OF_PLACE;
	*VEC_PUSH(script->fields) = (fields & ~style->removed) | style->added;
	script->name_width = MAX(script->name_width, strlen(event->name));
}

static void write_header(struct report *report)
{
	const struct model *model = report->model;
	const time_t started = model->run.started;
	buffer *to = &report->buffer;
	struct tm local;
	char date[64];

	buffer_put(to, "# ========\n");
	if (localtime_r(&started, &local) && strftime(date, sizeof(date), "%a %b %e %T %Y", &local))
		buffer_printf(to, "# captured on    : %s\n", date);
	if (model->run.kind == TARGET_COMMAND)
		buffer_printf(to, "# cmdline : %s\n", TEXT_SAFE(model->run.target));
	VEC_EACH(event, model->profile.events) {
		buffer_printf(to, "# event : name = %s, %s = %s\n", TEXT_SAFE(event->name),
			      event->frequency ? "sample_freq" : "sample_period",
			      number_plain(event->frequency | event->period).text);
		report_spill(report);
	}
	if (*model->profile.note)
		buffer_printf(to, "# note : %s\n", TEXT_SAFE(model->profile.note));
	buffer_printf(to, "# clock : %s\n# ========\n#\n",
		      model->monotonic_ns ? "CLOCK_MONOTONIC" : "since the run began");
}

static void begin(struct report *report, uint64_t time_ns)
{
	const struct script_style *style = report->request->script;
	struct script *script = report->state;

	if (script->begun)
		return;
	script->begun = true;
	script->first_ns = time_ns;
	if (style->header || style->only_header)
		write_header(report);
}

/* At least `width` characters, which is at most 20. printf() would take most of the time. */
static inline void put_number(buffer *to, uint64_t value, unsigned base, size_t width, char fill)
{
	char text[20], *const end = text + sizeof(text), *at = end;

	do
		*--at = "0123456789abcdef"[value % base];
	while (value /= base);
	while (at > end - width)
		*--at = fill;
	buffer_put_bytes(to, at, (size_t)(end - at));
}

/* Readers take a line that starts with # for a comment, and one with a space for a frame. */
static void put_comm(buffer *to, const struct record_sample *sample, bool aligned)
{
	const char *comm = sample->comm;
	char text[4 * sizeof(sample->comm)];
	size_t start = 0;

	if (*comm == '#' || *comm == ' ') {
		TEXT_FORMAT(text, "\\x%02x", (unsigned char)*comm++);
		start = strlen(text);
	}
	if (*sample->comm)
		text_safe(text + start, sizeof(text) - start, comm, false);
	else
		TEXT_FORMAT(text, ":%d", sample->tid);
	buffer_right(to, text, aligned ? COMM_WIDTH : 0);
	buffer_put(to, " ");
}

static void put_ids(buffer *to, const struct record_sample *sample, unsigned fields)
{
	const struct number pid = number_signed((uint64_t)sample->pid, true),
			    tid = number_signed((uint64_t)sample->tid, true);

	buffer_right(to, fields & FIELD_PID ? pid.text : tid.text, ID_WIDTH);
	if (fields & FIELD_PID && fields & FIELD_TID) {
		buffer_put(to, "/");
		buffer_left(to, tid.text, ID_WIDTH);
	}
	buffer_put(to, " ");
}

static void put_time(buffer *to, uint64_t ns, bool nanoseconds)
{
	put_number(to, ns / NS_PER_S, 10, SECONDS_WIDTH, ' ');
	buffer_put(to, ".");
	put_number(to, ns % NS_PER_S / (nanoseconds ? 1 : NS_PER_US), 10, nanoseconds ? 9 : 6, '0');
	buffer_put(to, ": ");
}

/* Readers drop a function that starts with a parenthesis, and split the path off at a space. */
static void escape(buffer *to, struct frame_text frame, bool path)
{
	if (path)
		buffer_put_safe(
			to, text_equal(frame.path, "[kernel]") ? "[kernel.kallsyms]" : frame.path,
			" ");
	else if (text_equal(frame.function, FRAME_OF_HOOKS))
		buffer_put(to, "[evtop_hooks]");
	else if (text_equal(frame.path, "[jit]")) /* perf takes these from the map as they are */
		buffer_put_safe(to, frame.function, "");
	else
		buffer_put_safe(to, function_text_plain(frame.function).text, "");
}

static void put_name(struct report *report, uint32_t frame, bool path)
{
	const struct frame_table *frames = &report->model->frames;
	const struct stored_frame *stored = &frames->frames.at[frame - 1];
	/* What stands for a missing path depends on the mode. */
	const size_t key = path ? 2 * (size_t)stored->path + stored->kernel : stored->function;
	struct script *script = report->state;
	span_list *spans = path ? &script->paths : &script->functions;
	struct span_of_text *span;

	if (key >= spans->len)
		VEC_RESIZE(*spans, key + 1);
	span = &spans->at[key];
	if (!span->length) {
		span->start = script->escaped.len;
		escape(&script->escaped, profile_frame(frames, frame), path);
		span->length = script->escaped.len - span->start;
	}
	buffer_put_bytes(&report->buffer, script->escaped.at + span->start, span->length);
}

/* Readers need a word where the address goes, even if the recording has none. */
static void put_place(struct report *report, uint32_t frame, struct frame_address place,
		      unsigned fields)
{
	buffer *to = &report->buffer;

	if (place.has_address)
		put_number(to, place.address, 16, ADDRESS_WIDTH, ' ');
	else
		buffer_right(to, "unknown", ADDRESS_WIDTH);
	if (fields & FIELD_SYM) {
		buffer_put_bytes(to, " ", 1);
		put_name(report, frame, false);
	}
	if (fields & FIELD_SYM && fields & FIELD_SYMOFF && place.has_offset) {
		buffer_put_bytes(to, "+0x", 3);
		put_number(to, place.offset, 16, 0, ' ');
	}
	if (report->model->frames.frames.at[frame - 1].inlined) {
		buffer_put(to, " (inlined)");
	} else if (fields & FIELD_DSO) {
		buffer_put_bytes(to, " (", 2);
		put_name(report, frame, true);
		buffer_put_bytes(to, ")", 1);
	}
}

static void put_chain(struct report *report, const struct record_sample *sample, unsigned fields)
{
	const struct script_style *style = report->request->script;
	const struct frame_table *frames = &report->model->frames;
	const struct frame_numbers stack = frames_stack(frames, sample->stack);
	uint64_t depth = 0;

	for (size_t i = 0; i < stack.len && depth < style->most_frames; i++) {
		const bool inlined = frames->frames.at[stack.at[i] - 1].inlined;

		if (inlined && style->no_inlined)
			continue;
		buffer_put_bytes(&report->buffer, "\n\t", 2);
		put_place(report, stack.at[i], frames_address(frames, sample->stack, i), fields);
		depth += !inlined;
	}
	buffer_put(&report->buffer, "\n");
}

/* Unlike those of a chain, this address is the one in memory. */
static void put_sampled_place(struct report *report, const struct record_sample *sample,
			      unsigned fields)
{
	const struct frame_table *frames = &report->model->frames;
	struct frame_address place = frames_address(frames, sample->stack, 0);

	place.address = sample->address;
	place.has_address = true;
	buffer_put(&report->buffer, " ");
	put_place(report, frames_own(frames, frames_stack(frames, sample->stack)), place, fields);
}

static void write_sample(struct report *report, const struct record_sample *sample,
			 uint64_t time_ns)
{
	const struct script_style *style = report->request->script;
	const struct script *script = report->state;
	const struct sampled_event *event = &report->model->profile.events.at[sample->event];
	const unsigned fields = script->fields.at[sample->event];
	const bool chain = event->chains && !style->no_chains && fields & FIELD_IP;
	buffer *to = &report->buffer;

	if (fields & FIELD_COMM)
		put_comm(to, sample, !chain);
	if (fields & (FIELD_PID | FIELD_TID))
		put_ids(to, sample, fields);
	if (fields & FIELD_CPU && sample->cpu >= 0) {
		buffer_put(to, "[");
		put_number(to, (uint64_t)sample->cpu, 10, CPU_WIDTH, '0');
		buffer_put(to, "] ");
	}
	if (fields & FIELD_TIME)
		put_time(to, time_ns - (style->relative ? MIN(time_ns, script->first_ns) : 0),
			 style->nanoseconds);
	if (fields & FIELD_PERIOD) {
		put_number(to, sample->period, 10, PERIOD_WIDTH, ' ');
		buffer_put(to, " ");
	}
	if (fields & FIELD_EVENT) {
		buffer_pad_to(to, to->len + script->name_width - strlen(event->name));
		buffer_put_safe(to, event->name, " ");
		buffer_put(to, ": ");
	}
	if (fields & FIELD_TRACE && profile_sample_fields(sample))
		buffer_put_safe(to, profile_sample_fields(sample), "");
	if (chain)
		put_chain(report, sample, fields);
	else if (fields & FIELD_IP)
		put_sampled_place(report, sample, fields);
	buffer_put(to, "\n");
}

static void take(struct report *report, const struct record *record)
{
	const struct script_style *style = report->request->script;
	const struct script *script = report->state;
	const struct record_sample *sample = report_sample(report, record);
	const uint64_t time_ns = report->model->monotonic_ns + record->time_ns;

	if (script->fields.len < report->model->profile.events.len)
		take_event(report);
	if (!sample || time_ns < style->from_ns || time_ns > style->to_ns || style->only_header)
		return;
	begin(report, time_ns);
	write_sample(report, sample, time_ns);
}

static int finish(struct report *report, struct error *error)
{
	const struct profile *profile = &report->model->profile;
	const int code = report_need_samples(report, "print", error);

	if (code)
		return code;
	begin(report, 0);
	for (size_t event = 0; event < profile->events.len; event++)
		if (report->picked.at[event] && !report->request->script->no_chains)
			report_warn_of_cut_chains(report, event);
	return 0;
}

static void forget(void *state)
{
	struct script *script = state;

	VEC_FREE(script->fields);
	VEC_FREE(script->escaped);
	VEC_FREE(script->functions);
	VEC_FREE(script->paths);
}

const struct report_format report_script = {
	.name = "script",
	.state_size = sizeof(struct script),
	.take = take,
	.finish = finish,
	.free = forget,
};
