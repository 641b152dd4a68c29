/* Reads the fields of a tracepoint's record. */
#pragma once

#include "kernel/engine/bpf/split/rows.h"

#define WORD_CASE(n)                                                                               \
	case 4 * (n):                                                                              \
		return loaded(((const volatile __u32 *)record)[n]);
#define FOUR_CASES(n) WORD_CASE(n) WORD_CASE((n) + 1) WORD_CASE((n) + 2) WORD_CASE((n) + 3)

enum {
	DIRECT_BYTES = 72
};

/* A helper costs more than all the rest of a hit, but a load needs its offset in the instruction.
 */
static __always_inline __u64 load_word(const void *record, __u32 offset)
{
	switch (offset) {
		FOUR_CASES(2)
		FOUR_CASES(6)
		FOUR_CASES(10)
		FOUR_CASES(14)
	default:
		return 0;
	}
}

static __always_inline __u64 read_number(const void *record,
					 const volatile struct split_field *field)
{
	const __u32 offset = field->offset, size = field->size, first = offset & ~3U;
	const __u32 end = (offset + size + 3) & ~3U, spare_bits = 64 - 8 * size;
	__u64 value = 0;

	if (first >= 8 && end <= DIRECT_BYTES && end <= split.record_size && end - first <= 8) {
		value = load_word(record, first);
		if (end - first == 8)
			value |= load_word(record, first + 4) << 32;
		value >>= 8 * (offset - first);
	} else if (size <= sizeof(value)) {
		bpf_probe_read_kernel(&value, size, (const char *)record + offset);
	}
	value <<= spare_bits % 64;
	return field->is_signed ? (__u64)((__s64)value >> spare_bits % 64)
				: value >> spare_bits % 64;
}

static __always_inline __u64 count_bits(__u64 value, bool is_signed)
{
	const __u64 negative = is_signed ? top_bit_mask(value) : 0;
	__u64 rest = (value ^ negative) - negative, bits = 0;

	for (__u32 step = 32; step; step /= 2) {
		const __u64 shift = top_bit_mask(-(rest >> step)) & step;

		rest >>= shift;
		bits += shift;
	}
	return ((bits + rest) ^ negative) - negative;
}

/* `length` is a string helper's result, for a buffer of SPLIT_TEXT_SIZE + 1. */
static __always_inline __u64 describe_string(long length)
{
	/* Older kernels do not count the NUL of an empty string in user memory. */
	if (length <= 0)
		return length ? BYTES_UNREADABLE : 0;
	return length > SPLIT_TEXT_SIZE ? (SPLIT_TEXT_SIZE - 1) | BYTES_CUT : (__u64)length - 1;
}

/* These three return enum split_bytes_flag. */
static __always_inline __u64 read_user_string(void *to, __u64 from)
{
	return from ? describe_string(
			      bpf_probe_read_user_str(to, SPLIT_TEXT_SIZE + 1, (const void *)from))
		    : BYTES_ABSENT;
}

/* A string that fills its array has no NUL. */
static __always_inline __u64 read_bytes(void *to, const void *from, __u64 size, bool is_string)
{
	const __u64 kept = loaded(size < SPLIT_TEXT_SIZE ? size : SPLIT_TEXT_SIZE);

	if (kept > SPLIT_TEXT_SIZE)
		return BYTES_UNREADABLE;
	if (is_string)
		return describe_string(bpf_probe_read_kernel_str(to, (__u32)kept + 1, from));
	if (bpf_probe_read_kernel(to, (__u32)kept, from))
		return BYTES_UNREADABLE;
	return size > kept ? kept | BYTES_CUT : kept;
}

static __always_inline __u64 read_field(const void *record,
					const volatile struct split_field *field, void *text)
{
	const __u8 source = field->source;

	if (source == SPLIT_ARRAY || source == SPLIT_STRING)
		return read_bytes(text, (const char *)record + field->offset, field->size,
				  source == SPLIT_STRING);
	const __u64 number = read_number(record, field);

	if (source == SPLIT_NUMBER)
		return field->is_log2 ? count_bits(number, field->is_signed) : number;
	if (source == SPLIT_USER_STRING)
		return read_user_string(text, number);
	if (source == SPLIT_KERNEL_STRING)
		return number ? read_bytes(text, (const void *)number, SPLIT_TEXT_SIZE, true)
			      : BYTES_ABSENT;
	const __u64 offset =
		(number & 0xffff) + (field->is_relative ? field->offset + field->size : 0);

	return read_bytes(text, (const char *)record + offset, number >> 16 & 0xffff,
			  source == SPLIT_DYNAMIC_STRING);
}

static __always_inline void read_fields(struct split_hit *hit, const void *record)
{
	EACH_KEY(key)
	{
		const __u8 source = split.keys[key].source;

		if (source == SPLIT_NUMBER ||
		    (source >= SPLIT_ARRAY && source <= SPLIT_USER_STRING))
			hit->values[key] = read_field(record, &split.keys[key], hit->texts[key]);
	}
	if (split.sum.source)
		hit->figures.sum = read_number(record, &split.sum);
	if (split.weight.source)
		hit->figures.count = read_number(record, &split.weight);
}
