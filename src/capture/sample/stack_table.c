#include "capture/sample/stack_table.h"

#include <string.h>

#include "base/text.h"

#define OVERFLOW "(too many symbols)"

enum {
	SYMBOL_BYTES_MAX = 64 << 20,
	KERNEL_PID = -2, /* perf gives -1 for a task that is exiting */
};

/* Once there is no room, everything new shares one last symbol. */
static uint32_t number_of(struct stack_table *table, const struct stack_frame *frame)
{
	struct record head = { .type = RECORD_SYMBOL,
			       .flags = frame->in_kernel ? SYMBOL_KERNEL : 0 };
	const uint32_t next = (uint32_t)table->symbols.ends.len;
	char text[2 * STACK_FRAME_TEXT_SIZE + 8] = "";
	uint32_t number;
	size_t size;

	text_copy(text, STACK_FRAME_TEXT_SIZE, frame->function);
	size = strlen(text) + 1;
	text_copy(text + size, STACK_FRAME_TEXT_SIZE, frame->path);
	size += strlen(text + size) + 1;
	if (intern_find(&table->symbols, text, size, &number))
		return number;
	if (table->overflowed)
		return next - 1;
	if (next == SYMBOLS_MAX - 1 || table->symbols.bytes.len > SYMBOL_BYTES_MAX) {
		table->overflowed = true;
		stream_say(
			table->stream, MESSAGE_WARNING,
			"there is no room for more functions, so the rest share the name " OVERFLOW);
		memset(text, 0, sizeof(text));
		TEXT_COPY(text, OVERFLOW);
		size = sizeof(OVERFLOW) + 1;
		head.flags = 0;
	}
	head.time_ns = stream_now(table->stream);
	stream_put(table->stream, QUEUE_ESSENTIAL, &head, sizeof(head), text, (size + 7) / 8 * 8);
	return intern_add(&table->symbols, text, size);
}

static struct numbered_address *cache_slot(struct stack_table *table, pid_t pid, uint64_t address)
{
	const uint64_t mixed = (address + (uint32_t)pid) * UINT64_C(0x9e3779b97f4a7c15);

	return &table->cache[(mixed >> 32) % STACK_TABLE_CACHED];
}

uint32_t stack_table_kernel_symbol(struct stack_table *table, uint64_t address)
{
	struct numbered_address *known = cache_slot(table, KERNEL_PID, address);

	if (known->pid != KERNEL_PID || known->address != address) {
		const struct stack_frame frame = symbolizer_kernel_frame(address);

		*known = (struct numbered_address){ address, 0, KERNEL_PID,
						    1 + number_of(table, &frame) };
	}
	return known->symbol - 1;
}

bool stack_table_user_symbol(struct stack_table *table, struct symbolizer *symbolizer,
			     struct user_address at, bool may_wait, uint32_t *symbol)
{
	struct numbered_address *known = cache_slot(table, at.pid, at.address);

	if (known->symbol && known->pid == at.pid && known->address == at.address &&
	    known->changes == symbolizer->changes) {
		*symbol = known->symbol - 1;
		return true;
	}
	const struct stack_frame frame =
		symbolizer_user_frame(symbolizer, at, FRAME_WITHOUT_SOURCE);

	if (may_wait && frame.generated && !*frame.function)
		return false;
	*symbol = number_of(table, &frame);
	if (!frame.generated)
		*known = (struct numbered_address){ at.address, symbolizer->changes, at.pid,
						    *symbol + 1 };
	return true;
}

void stack_table_free(struct stack_table *table)
{
	intern_free(&table->symbols);
}
