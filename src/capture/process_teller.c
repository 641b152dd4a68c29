#include "capture/process_teller.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "kernel/host/user.h"

void process_teller_name_user(struct process_teller *teller, uid_t uid, struct process_texts *texts)
{
	const uint32_t number = intern_add(&teller->uids, &uid, sizeof(uid));

	if (number == teller->user_names.len) {
		user_print(uid, texts->user, sizeof(texts->user));
		*VEC_PUSH(teller->user_names) = alloc_string(texts->user);
	}
	TEXT_COPY(texts->user, teller->user_names.at[number]);
}

void process_teller_join(const char *arguments, size_t size, struct process_texts *texts)
{
	char *line = texts->command_line;
	const bool is_cut = size >= sizeof(texts->command_line) || (size && arguments[size - 1]);
	size_t length =
		is_cut ? MIN(size, sizeof(texts->command_line) - sizeof(PROCESS_CUT)) : size;

	/* Not inside a character of UTF-8, which has up to three bytes after its first. */
	for (int step = 0; step < 3 && length < size && (arguments[length] & 0xc0) == 0x80; step++)
		length--;
	/* A program that has rewritten its title pads it. */
	while (length && (!arguments[length - 1] || arguments[length - 1] == ' '))
		length--;
	for (size_t i = 0; i < length; i++)
		line[i] = (char)(arguments[i] ? arguments[i] : ' ');
	text_copy(line + length, sizeof(texts->command_line) - length, is_cut ? PROCESS_CUT : "");
}

bool process_teller_put(const struct process_teller *teller, struct record_process *record,
			const struct process_texts *texts)
{
	const uint64_t run_birth_ns = (teller->stream->start_ns ?: clock_now()) + clock_suspended();
	char text[sizeof(*texts) + 8] = "", *end = text;

	end = stpcpy(end, texts->user) + 1;
	end = stpcpy(end, texts->cgroup) + 1;
	end = stpcpy(end, texts->command_line) + 1;
	record->head.type = RECORD_PROCESS;
	record->start_ns = (int64_t)(record->birth_ns - run_birth_ns);
	return stream_put(teller->stream, QUEUE_DROPPABLE, &record->head, sizeof(*record), text,
			  ((size_t)(end - text) + 7) / 8 * 8);
}

void process_teller_free(struct process_teller *teller)
{
	intern_free(&teller->uids);
	VEC_EACH(name, teller->user_names)
		free(*name);
	VEC_FREE(teller->user_names);
}
