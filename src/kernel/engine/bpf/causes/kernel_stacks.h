/*
 * Hashes the kernel's stack. Unwinding it costs more than all else that a switch does here, so each
 * CPU remembers where the return addresses of a wait lay. A later wait that has the same words in
 * those places has the same stack.
 */
#pragma once

#include "kernel/engine/bpf/maps.h"

enum {
	KNOWN_STACKS = 512,
	KERNEL_STACK_WORDS = 256, /* a deeper stack is unwound each time */
	HOOK_FRAMES = 3,          /* at most so many lie below the hook's arguments */
};

struct known_stack {
	__u64 hash;  /* of its frames */
	__u64 check; /* of the words at `places` */
	__u8 places[HIT_KERNEL_FRAMES];
};

/* For a switch, which does not nest. */
struct kernel_stacks {
	__u64 words[KERNEL_STACK_WORDS]; /* from the hook's arguments to the user's registers */
	__u64 frames[32];                /* HIT_KERNEL_FRAMES of them, from index 1 */
	__u64 missing;                   /* how many of those have not been found */
	__u8 places[32];
	struct known_stack known[KNOWN_STACKS];
};

MAP(kernel_stacks, PERCPU_ARRAY, 0, 4, sizeof(struct kernel_stacks), 1);

static __always_inline void fetch_kernel_stack(void *context, struct hit_cause *cause)
{
	/* The helper zeroes what it does not fill. */
	if (!cause->kernel[0])
		bpf_get_stack(context, cause->kernel, sizeof(cause->kernel), 0);
}

static __always_inline __u64 hash_kernel_stack(void *context, struct hit_cause *cause)
{
	__u64 hash = 0;

	fetch_kernel_stack(context, cause);
	for (__u32 i = 0; i < HIT_KERNEL_FRAMES; i++)
		hash = hit_mix(hash, cause->kernel[i]);
	return hash;
}

static __always_inline __u64 one_if_zero(__u64 value)
{
	return 1 + top_bit_mask(value | -value);
}

/* Looks for the frames among the words, outermost first. Returns whether it found them. */
GLOBAL(find_kernel_frames, __u32 word_count)
{
	struct kernel_stacks *stacks = element(&kernel_stacks, 0);
	__u64 depth = HIT_KERNEL_FRAMES;

	if (!stacks)
		return false;
	for (__u32 i = 1; i <= HIT_KERNEL_FRAMES; i++)
		depth -= one_if_zero(stacks->frames[i]);
	stacks->missing = depth;
	stacks->frames[0] = ~0ULL;
	__builtin_memset(stacks->places, 0, sizeof(stacks->places));
	for (__u32 i = 0; i < KERNEL_STACK_WORDS && i < word_count; i++) {
		const __u64 place = loaded(word_count - 1 - i) % KERNEL_STACK_WORDS;
		const __u64 frame = ONCE(stacks->missing) % 32;
		const __u64 found = one_if_zero(stacks->words[place] ^ stacks->frames[frame]);

		stacks->places[frame] = (__u8)(place * found);
		stacks->missing -= found;
	}
	return depth > HOOK_FRAMES && stacks->missing <= HOOK_FRAMES;
}

/* A place of 0 stands for no frame, and that word is 0. */
static __always_inline __u64 hash_places(const struct kernel_stacks *stacks, const __u8 *places)
{
	__u64 hash = 0;

	for (__u32 i = 0; i < HIT_KERNEL_FRAMES; i++)
		hash = (hash << 7 | hash >> 57) + stacks->words[places[i]];
	return hash;
}

/* As hash_kernel_stack(), for the task that is leaving the CPU in that syscall. `top` is its user
 * registers. */
static __always_inline __u64 hash_stack_of_wait(void *context, struct hit_cause *cause,
						const char *top, __u64 call)
{
	struct kernel_stacks *stacks = element(&kernel_stacks, 0);
	__u64 size = loaded((__u64)(top - (const char *)context));

	if (!stacks || size > sizeof(stacks->words))
		return hash_kernel_stack(context, cause);
	struct known_stack *known = &stacks->known[hit_mix(call, size << 16) % KNOWN_STACKS];

	bpf_probe_read_kernel(stacks->words, (__u32)size, context);
	stacks->words[0] = 0;
	if (known->check && known->check == hash_places(stacks, known->places) + size)
		return known->hash;
	const __u64 hash = hash_kernel_stack(context, cause);

	__builtin_memcpy(&stacks->frames[1], cause->kernel, sizeof(cause->kernel));
	if (find_kernel_frames((__u32)(size / sizeof(__u64)))) {
		__builtin_memcpy(known->places, &stacks->places[1], sizeof(known->places));
		known->check = hash_places(stacks, known->places) + size;
		known->hash = hash;
	}
	return hash;
}
