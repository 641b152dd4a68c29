#include "recording/format1.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "recording/format.h"

/* What format 1 stored as numbers, in their order. */
static const char *const window_kinds[] = { "control", "syscall", "func", "tp", "region" };
static const char *const causes[] = {
	"other",          "sleep",       "futex",       "pipe",          "socket",
	"disk",           "poll",        "child",       "yield",         "preempted",
	"signal",         "terminal",    "kernel-lock", "moved",         "kernel-idle",
	"voluntary",      "first-touch", "file-backed", "copy-on-write", "stack-growth",
	"invalid-access", "swap",        "anonymous",   "wake-up",       "load-balance",
	"affinity",
};

/* The records that differ from today's. Each type has kept its number. */
struct old_site {
	struct record head;
	uint32_t subject;
	uint16_t cause, flags;
	char detail[64], function[128], source[96], object[64];
	char stack[]; /* a line for each frame: "k NAME", or "u NAME\tSOURCE\tOBJECT" */
};

struct old_bucket {
	uint64_t value; /* any one within it */
	uint64_t count;
};

struct old_symbol {
	struct record head;
	char text[]; /* a function and a path */
};

struct old_sample {
	struct record head;
	uint64_t period, address;
	int32_t pid, tid, cpu;
	uint32_t scope;
	char comm[16];
	uint64_t depth;
	uint32_t symbols[];
};

enum {
	OLD_TYPES = 25,
	/* Each of these lacked the words that now end it. */
	OLD_TASK_SIZE = offsetof(struct task_sample, figures[TASK_WAITED_NS]),
	OLD_HEAD_SIZE = offsetof(struct task_count_head, birth_ns),
	/* Format 1 had each stack in the record that used it, so one number serves them all. */
	ONLY_STACK = 1,
};

/* Its writer kept a site's place and at most 48 frames, and 2^20 symbols. */
_Static_assert((1 << 20) + 49 * SITES_MAX <= FRAMES_MAX, "every recording of format 1 must fit");

struct span_of_text {
	const char *at;
	size_t length;
};

#define FIELD(array) ((struct span_of_text){ (array), strnlen((array), sizeof(array) - 1) })

static void append(struct format1 *format1, const void *bytes, size_t size)
{
	const size_t at = format1->translated.len;

	VEC_RESIZE(format1->translated, at + size);
	memcpy(format1->translated.at + at, bytes, size);
}

/* Pads the record that began at `start`, and sets its size. */
static void finish(struct format1 *format1, size_t start)
{
	const uint32_t size = (uint32_t)roundup(format1->translated.len - start, sizeof(uint64_t));

	VEC_RESIZE(format1->translated, start + size);
	memcpy(format1->translated.at + start + offsetof(struct record, size), &size, sizeof(size));
}

static void put(struct format1 *format1, const void *record, size_t size)
{
	const size_t start = format1->translated.len;

	append(format1, record, size);
	finish(format1, start);
}

static void declare(struct format1 *format1, enum name_list_kind list, const char *const *names,
		    size_t count)
{
	for (uint32_t number = 0; number < count; number++) {
		struct record_name record = { .head.type = RECORD_NAME,
					      .list = list,
					      .number = number };

		TEXT_COPY(record.info.name, names[number]);
		put(format1, &record, sizeof(record));
	}
}

/* Returns its number. */
static uint32_t put_frame(struct format1 *format1, uint64_t time_ns, bool kernel,
			  struct span_of_text function, struct span_of_text path,
			  struct span_of_text source)
{
	const struct record head = { 0, RECORD_FRAME, kernel ? FRAME_KERNEL : 0, time_ns };
	const struct span_of_text texts[] = { function, path, source };
	const size_t start = format1->translated.len;

	append(format1, &head, sizeof(head));
	for (size_t i = 0; i < ARRAY_LEN(texts); i++) {
		append(format1, texts[i].at, texts[i].length);
		append(format1, "", 1);
	}
	finish(format1, start);
	return ++format1->counts.frames;
}

/* Returns its number, which is 0 for an empty one. */
static uint32_t put_stack(struct format1 *format1, uint64_t time_ns, const uint32_t *frames,
			  uint32_t depth)
{
	const struct record_stack record = { { .type = RECORD_STACK, .time_ns = time_ns },
					     ONLY_STACK,
					     depth };
	const size_t start = format1->translated.len;

	if (!depth)
		return 0;
	append(format1, &record, sizeof(record));
	append(format1, frames, depth * sizeof(*frames));
	finish(format1, start);
	return ONLY_STACK;
}

static struct span_of_text take_field(const char **cursor)
{
	const struct span_of_text field = { *cursor, strcspn(*cursor, "\t\n") };

	*cursor += field.length + ((*cursor)[field.length] == '\t');
	return field;
}

static uint32_t put_stack_from_text(struct format1 *format1, uint64_t time_ns, const char *line)
{
	uint32_t frames[STACK_DEPTH_MAX], depth = 0;

	for (const char *end; *line && depth < STACK_DEPTH_MAX; line = end + (*end != '\0')) {
		const bool kernel = text_starts_with(line, "k ");

		end = strchrnul(line, '\n');
		if (!kernel && !text_starts_with(line, "u "))
			continue;
		line += strlen("k ");
		const struct span_of_text function = take_field(&line), source = take_field(&line);

		frames[depth++] =
			put_frame(format1, time_ns, kernel, function, take_field(&line), source);
	}
	return put_stack(format1, time_ns, frames, depth);
}

static bool translate_site(struct format1 *format1, const struct record *head)
{
	const struct old_site *old = (const void *)head;
	struct record_site record = {
		.head = *head,
		.key = { .subject = (uint16_t)MIN(old->subject, UINT16_MAX),
			 .cause = old->cause,
			 .flags = old->flags },
	};

	if (!memchr(old->stack, '\0', RECORD_ITEMS(old, stack)))
		return false;
	memcpy(record.key.detail, old->detail, sizeof(old->detail));
	record.key.frame = put_frame(format1, head->time_ns, false, FIELD(old->function),
				     FIELD(old->object), FIELD(old->source));
	record.stack = put_stack_from_text(format1, head->time_ns, old->stack);
	put(format1, &record, sizeof(record));
	return true;
}

static bool translate_symbol(struct format1 *format1, const struct record *head)
{
	const struct old_symbol *old = (const void *)head;
	const size_t room = RECORD_ITEMS(old, text), split = strnlen(old->text, room) + 1;
	const uint32_t symbol = format1->counts.symbols;

	if (split >= room || !memchr(old->text + split, '\0', room - split))
		return false;
	if (format1->frames.len <= symbol)
		VEC_RESIZE(format1->frames, symbol + 1);
	format1->frames.at[format1->counts.symbols++] =
		put_frame(format1, head->time_ns, head->flags & 1,
			  (struct span_of_text){ old->text, split - 1 },
			  (struct span_of_text){ old->text + split, strlen(old->text + split) },
			  (struct span_of_text){ "", 0 });
	return true;
}

static bool translate_sample(struct format1 *format1, const struct record *head)
{
	const struct old_sample *old = (const void *)head;
	struct record_sample record = { *head,    old->period, old->address, old->pid,
					old->tid, old->cpu,    old->scope,   .event = 0 };
	uint32_t frames[STACK_DEPTH_MAX];

	if (old->depth > STACK_DEPTH_MAX || old->depth > RECORD_ITEMS(old, symbols))
		return false;
	for (size_t i = 0; i < old->depth; i++) {
		if (old->symbols[i] >= format1->counts.symbols)
			return false;
		frames[i] = format1->frames.at[old->symbols[i]];
	}
	memcpy(record.comm, old->comm, sizeof(old->comm));
	record.stack = put_stack(format1, head->time_ns, frames, (uint32_t)old->depth);
	put(format1, &record, sizeof(record));
	return true;
}

/* From `first` on, the record has items of `size` bytes. Zeroes grow the `before` of each to `now`.
 */
static bool grow_items(struct format1 *format1, const struct record *head, size_t first,
		       size_t size, size_t before, size_t now)
{
	const char *bytes = (const char *)head;
	const size_t start = format1->translated.len;

	if (first > head->size || (head->size - first) % size)
		return false;
	append(format1, bytes, first);
	for (size_t at = first; at < head->size; at += size) {
		append(format1, bytes + at, before);
		append(format1, &(struct task_sample){ 0 }, now - before);
		append(format1, bytes + at + before, size - before);
	}
	finish(format1, start);
	return true;
}

static bool translate_tasks(struct format1 *format1, const struct record *head)
{
	return grow_items(format1, head, sizeof(*head), OLD_TASK_SIZE, OLD_TASK_SIZE,
			  sizeof(struct task_sample));
}

static bool translate_task_changes(struct format1 *format1, const struct record *head)
{
	const struct record_task_changes *old = (const void *)head;

	return old->before < head->size &&
	       grow_items(format1, head, sizeof(*old) + TASK_MARKS_SIZE(old->before), OLD_TASK_SIZE,
			  OLD_TASK_SIZE, sizeof(struct task_sample));
}

static bool translate_task_counts(struct format1 *format1, const struct record *head)
{
	const struct record_task_counts *old = (const void *)head;
	const size_t values = old->events * sizeof(uint64_t);

	return old->events < head->size &&
	       grow_items(format1, head, sizeof(*old) + values, OLD_HEAD_SIZE + values,
			  OLD_HEAD_SIZE, sizeof(struct task_count_head));
}

/* There was a bucket for each value below 32, and then 16 for each doubling. The last had no end.
 */
static struct bucket widen(struct old_bucket old)
{
	const uint64_t last = UINT64_C(31) << 39;
	const uint64_t spare = old.value < 32 ? 0 : UINT64_MAX >> __builtin_clzll(old.value) >> 5;

	return old.value >= last
		       ? (struct bucket){ last, UINT64_MAX, old.count }
		       : (struct bucket){ old.value & ~spare, old.value | spare, old.count };
}

static bool translate_row(struct format1 *format1, const struct record *head)
{
	const char *at = (const char *)head + sizeof(struct record_row),
		   *end = (const char *)head + head->size;
	const size_t start = format1->translated.len;

	append(format1, head, sizeof(struct record_row));
	while (at < end) {
		const struct row_column *column = (const void *)at;
		const size_t left = (size_t)(end - at);

		if (left < sizeof(*column) ||
		    column->buckets > (left - sizeof(*column)) / sizeof(struct old_bucket)) {
			format1->translated.len = start;
			return false;
		}
		const struct old_bucket *buckets = (const void *)(column + 1);

		append(format1, column, sizeof(*column));
		for (size_t i = 0; i < column->buckets; i++) {
			const struct bucket bucket = widen(buckets[i]);

			append(format1, &bucket, sizeof(bucket));
		}
		at = (const char *)(buckets + column->buckets);
	}
	finish(format1, start);
	return true;
}

static const struct {
	size_t least_size;
	bool (*translate)(struct format1 *format1, const struct record *head);
} changed[OLD_TYPES] = {
	[RECORD_TASKS] = { sizeof(struct record_tasks), translate_tasks },
	[RECORD_TASK_CHANGES] = { sizeof(struct record_task_changes), translate_task_changes },
	[RECORD_TASK_COUNTS] = { sizeof(struct record_task_counts), translate_task_counts },
	[RECORD_ROW] = { sizeof(struct record_row), translate_row },
	[RECORD_SITE] = { sizeof(struct old_site), translate_site },
	[RECORD_FRAME] = { sizeof(struct old_symbol), translate_symbol },
	[RECORD_SAMPLE] = { sizeof(struct old_sample), translate_sample },
};

static bool translate_record(struct format1 *format1, const struct record *head)
{
	if (head->type >= OLD_TYPES)
		return true;
	if (!changed[head->type].translate)
		append(format1, head, head->size);
	else if (head->size < changed[head->type].least_size ||
		 !changed[head->type].translate(format1, head))
		return false;
	return true;
}

void format1_translate(struct format1 *format1, byte_list *records, bool first_block)
{
	const byte_list old = *records;
	size_t at = 0;

	format1->translated.len = 0;
	if (first_block) {
		declare(format1, NAMES_OF_WINDOW_KINDS, window_kinds, ARRAY_LEN(window_kinds));
		declare(format1, NAMES_OF_CAUSES, causes, ARRAY_LEN(causes));
	}
	while (at < old.len && format_fits((const void *)(old.at + at), old.len - at) &&
	       translate_record(format1, (const void *)(old.at + at)))
		at += ((const struct record *)(const void *)(old.at + at))->size;
	if (at < old.len)
		append(format1, &(struct record){ .size = 0 }, sizeof(struct record));
	*records = format1->translated;
	format1->translated = old;
}

void format1_free(struct format1 *format1)
{
	VEC_FREE(format1->frames);
	VEC_FREE(format1->translated);
}
