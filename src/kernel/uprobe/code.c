#include "kernel/uprobe/code.h"

enum {
	NESTED_MAX =
		16 /* symbols within a function, such as its other entries, that are looked past */
};

static int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int compare_ranges(const void *left, const void *right)
{
	const struct code_range *a = left, *b = right;

	return a->start != b->start ? compare_numbers(a->start, b->start)
				    : compare_numbers(a->end, b->end);
}

static int compare_pointers(const void *left, const void *right)
{
	const struct code_pointer *a = left, *b = right;

	return compare_numbers(a->address, b->address);
}

void code_sort(struct code *code)
{
	VEC_SORT(code->symbols, compare_ranges);
	VEC_SORT(code->unwind_entries, compare_ranges);
	VEC_SORT(code->data, compare_ranges);
	VEC_SORT(code->pointers, compare_pointers);
}

void code_free(struct code *code)
{
	VEC_FREE(code->segments);
	VEC_FREE(code->symbols);
	VEC_FREE(code->unwind_entries);
	VEC_FREE(code->data);
	VEC_FREE(code->pointers);
}

static const struct code_segment *segment_at(const struct code *code, uint64_t address)
{
	VEC_EACH(segment, code->segments)
		if (address >= segment->address && address - segment->address < segment->size)
			return segment;
	return NULL;
}

const uint8_t *code_bytes(const struct code *code, uint64_t address, size_t *size)
{
	const struct code_segment *segment = segment_at(code, address);

	*size = segment ? segment->size - (address - segment->address) : 0;
	return segment ? segment->bytes + (address - segment->address) : NULL;
}

bool code_is_executable(const struct code *code, uint64_t address)
{
	const struct code_segment *segment = segment_at(code, address);

	return segment && segment->executable;
}

bool code_number(const struct code *code, uint64_t address, size_t size, uint64_t *number)
{
	size_t left;
	const uint8_t *bytes = code_bytes(code, address, &left);

	*number = 0;
	if (!bytes || left < size)
		return false;
	while (size--)
		*number = *number << 8 | bytes[size];
	return true;
}

/* How many ranges start at or before the address. */
static size_t count_up_to(const code_range_list *ranges, uint64_t address)
{
	size_t low = 0, high = ranges->len;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (ranges->at[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct code_range *code_range_at(const code_range_list *ranges, uint64_t address)
{
	const size_t count = count_up_to(ranges, address);

	for (size_t back = 1; back <= count && back <= NESTED_MAX; back++)
		if (code_range_holds(&ranges->at[count - back], address))
			return &ranges->at[count - back];
	return NULL;
}

uint64_t code_range_after(const code_range_list *ranges, uint64_t address)
{
	const size_t count = count_up_to(ranges, address);

	return count < ranges->len ? ranges->at[count].start : UINT64_MAX;
}

const struct code_range *code_function_at(const struct code *code, uint64_t address)
{
	const struct code_range *symbol = code_range_at(&code->symbols, address);

	return symbol ? symbol : code_range_at(&code->unwind_entries, address);
}

const struct code_pointer *code_pointer_at(const struct code *code, uint64_t address)
{
	const struct code_pointer key = { .address = address };

	return code->pointers.len ? bsearch(&key, code->pointers.at, code->pointers.len,
					    sizeof(key), compare_pointers)
				  : NULL;
}

struct code_frame code_frame_at(const struct code *code, uint64_t address)
{
	return code->frame_at ? code->frame_at(code->context, address) : (struct code_frame){ 0 };
}

bool address_list_has(const address_list *list, uint64_t address)
{
	VEC_EACH(known, *list)
		if (*known == address)
			return true;
	return false;
}

bool address_list_add(address_list *list, uint64_t address)
{
	if (address_list_has(list, address))
		return false;
	*VEC_PUSH(*list) = address;
	return true;
}
