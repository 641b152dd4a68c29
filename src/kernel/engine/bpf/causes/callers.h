/*
 * Hashes where a hit is in its program, and who called there. The same code hashes alike in every
 * process, wherever it was loaded.
 *
 * A stack is full of old return addresses, and only unwinding tells them from the callers. That is
 * left to evtop, which answers with a route. Until it has, every word that points to code is
 * hashed: that may split the hits of one caller, but never joins those of two.
 *
 * Linux 6.1 allows eight calls within each other, and the deepest here has seven.
 */
#pragma once

#include "kernel/engine/bpf/causes/mappings.h"

enum {
	RANGES_KEPT = 8,
	SCAN_WORDS = 64,       /* at a time, since the verifier follows each turn of a loop */
	STACK_PAGE = 4096,     /* no page is smaller */
	NEAR_STACK_WORDS = 64, /* most routes lie within these, which one read can fetch */
	USER_ADDRESS_BITS = 56,
	ARM64_ADDRESS_BITS = 48, /* above these, a return address may have a signature */
};

/* Addresses that are all of one file's code, all generated code, or no code at all. */
struct code_range {
	__u64 start, size;
	__u64 file;   /* a hash; 0 if there is none */
	__u64 offset; /* of `start` in that file */
	__u64 is_code;
};

/* One for each CPU and context. engine.bpf.c says why that is enough. */
struct hit_scratch {
	__u64 hash; /* of the callers so far */
	__u64 key;  /* of the route's next step */
	__u64 vdso, stack_start;
	__u64 space; /* a hash of the process and the version of its mappings that `ranges` are of
		      */
	__u32 near_words; /* how many of the stack's have been read */
	__u32 range_count;
	struct code_range ranges[RANGES_KEPT]; /* the latest that were looked up */
	struct hit_snapshot snapshot;
	char spare[STACK_PAGE]; /* the verifier cannot tell that a copy ends within the snapshot */
};

MAP(scratches, PERCPU_ARRAY, 0, 4, sizeof(struct hit_scratch), HIT_SCRATCHES);
SHARED_ARRAY(hit_routes, __u64, 1);

/* Returns the index of the new range. */
GLOBAL(add_range, __u32 index, __u64 address)
{
	struct hit_scratch *scratch = element(&scratches, index);
	struct mapping_search *search = element(&mapping_searches, index);

	if (!scratch || !search)
		return 0;
	const __u32 place = scratch->range_count++ % RANGES_KEPT;
	struct code_range *range = &scratch->ranges[place];
	const bool found = search_mapping(search, index, address);

	*range = (struct code_range){ .start = search->first,
				      .size = search->last - search->first + 1 };
	if (!found || !(MAPPING_FIELD(search, vm_flags) & MAPPING_EXECUTABLE))
		return place;
	range->is_code = true;
	range->start = MAPPING_FIELD(search, vm_start);
	range->size = MAPPING_FIELD(search, vm_end) - range->start;
	if (range->start == scratch->vdso) {
		range->file = range->size;
	} else if (MAPPING_FIELD(search, vm_file)) {
		range->file = hash_mapped_file(search);
		range->offset = MAPPING_FIELD(search, vm_pgoff) << config.page_shift;
	}
	return place;
}

static __always_inline const struct code_range *find_range(const struct hit_scratch *scratch,
							   __u32 index, __u64 address)
{
	__u64 place = 0;

	while (place < RANGES_KEPT && place < scratch->range_count &&
	       address - scratch->ranges[place].start >= scratch->ranges[place].size)
		place++;
	if (place == RANGES_KEPT || place == scratch->range_count)
		place = (__u64)add_range(index, address);
	barrier_var(place);
	return &scratch->ranges[place % RANGES_KEPT];
}

enum address_kind {
	ADDRESS_OF_DATA,
	ADDRESS_OF_GENERATED_CODE,
	ADDRESS_IN_FILE,
};

/* Adds an address to the hash and to the key, unless it is of data. */
static __always_inline enum address_kind mix_address(struct hit_scratch *scratch, __u32 index,
						     __u64 word, __u64 position)
{
	const struct hit *hit = &scratch->snapshot.hit;
	const __u64 address = is_x86() ? word : word & ((1ULL << ARM64_ADDRESS_BITS) - 1);
	__u64 file = 0, offset = address - hit->code + hit->program;

	if (address - hit->code >= hit->code_size) {
		const struct code_range *range = find_range(scratch, index, address);

		if (!range->is_code)
			return ADDRESS_OF_DATA;
		if (!range->file) {
			scratch->hash = hit_mix(hit_mix(scratch->hash + position, (__u64)hit->pid),
						address);
			scratch->key = hit_mix(scratch->key, address);
			return ADDRESS_OF_GENERATED_CODE;
		}
		file = range->file;
		offset = address - range->start + range->offset;
	}
	scratch->hash = hit_mix(hit_mix(scratch->hash + position, file), offset);
	scratch->key = hit_mix(scratch->key, offset);
	return ADDRESS_IN_FILE;
}

/* The same for a loop, in which the verifier would check it at each turn. */
GLOBAL(mix_scanned_word, __u32 index, __u64 address, __u64 position)
{
	struct hit_scratch *scratch = element(&scratches, index);

	return scratch ? mix_address(scratch, index, address, position) : ADDRESS_OF_DATA;
}

/* The word that a step names. One that cannot be read is 0. */
static __always_inline __u64 word_of_step(struct hit_scratch *scratch, __u32 step)
{
	struct hit_snapshot *snapshot = &scratch->snapshot;
	__u64 word;

	if (step == STEP_FRAME_POINTER)
		return snapshot->hit.frame_pointer;
	if (step == STEP_LINK)
		return snapshot->hit.link;
	if (snapshot->stack_size < (step + 1) * sizeof(word))
		snapshot->stack_size = (step + 1) * sizeof(word);
	if (step < scratch->near_words)
		return snapshot->stack[step % NEAR_STACK_WORDS];
	bpf_probe_read_user(&word, sizeof(word),
			    (const void *)(snapshot->hit.sp + step * sizeof(word)));
	return word;
}

enum route_progress {
	ROUTE_UNKNOWN,
	ROUTE_GOES_ON,
	ROUTE_ENDED,
};

static __always_inline bool find_step(__u64 key, __u16 *step)
{
	for (__u32 probe = 0; probe < ROUTE_PROBES; probe++) {
		const __u64 *place = element(&hit_routes, route_index(key, probe));
		const __u64 entry = place ? ONCE(*place) : 0;

		*step = (__u16)entry;
		if (entry == route_entry(key, *step))
			return true;
	}
	return false;
}

GLOBAL(take_step, __u32 index)
{
	struct hit_scratch *scratch = element(&scratches, index);
	__u16 step;

	if (!scratch || !find_step(scratch->key, &step))
		return ROUTE_UNKNOWN;
	if (step == STEP_END)
		return ROUTE_ENDED;
	struct hit *hit = &scratch->snapshot.hit;
	const __u64 word = word_of_step(scratch, step & ~STEP_IS_FRAME_POINTER);

	hit->steps[hit->step_count++ % HIT_STEPS] = step;
	if (!(step & STEP_IS_FRAME_POINTER))
		return mix_address(scratch, index, word, step) != ADDRESS_OF_DATA ? ROUTE_GOES_ON
										  : ROUTE_ENDED;
	scratch->hash = hit_mix(scratch->hash + step, word - hit->sp);
	scratch->key = hit_mix(scratch->key, word - hit->sp);
	return ROUTE_GOES_ON;
}

/* Returns whether evtop has given one for these callers. */
static __always_inline bool follow_route(struct hit_scratch *scratch, __u32 index)
{
	long progress = ROUTE_GOES_ON;
	const __u64 sp = scratch->snapshot.hit.sp;
	/* Up to the end of the page, where the stack may end. */
	__u64 size = STACK_PAGE - sp % STACK_PAGE;

	barrier_var(size);
	if (size > NEAR_STACK_WORDS * sizeof(__u64))
		size = NEAR_STACK_WORDS * sizeof(__u64);
	bpf_probe_read_user(scratch->snapshot.stack, (__u32)size, (const void *)sp);
	scratch->near_words = (__u32)(size / sizeof(__u64));
	for (__u32 step = 0; step < HIT_STEPS && progress == ROUTE_GOES_ON; step++)
		progress = take_step(index);
	return progress != ROUTE_UNKNOWN;
}

/* Copies `stack_size` bytes, a page at a time since one that was never touched cannot be read. */
GLOBAL(copy_stack, __u32 index)
{
	struct hit_scratch *scratch = element(&scratches, index);

	if (!scratch)
		return 0;
	struct hit_snapshot *snapshot = &scratch->snapshot;

	for (__u32 page = 0; page <= HIT_STACK_BYTES / STACK_PAGE; page++) {
		const __u64 skipped = ONCE(snapshot->hit.sp) % STACK_PAGE;
		__u64 from = page ? page * STACK_PAGE - skipped : 0;
		__u64 size = page ? STACK_PAGE : STACK_PAGE - skipped;

		if (from >= snapshot->stack_size)
			break;
		if (size > snapshot->stack_size - from)
			size = snapshot->stack_size - from;
		barrier_var(from);
		barrier_var(size);
		if (from <= HIT_STACK_BYTES && size <= STACK_PAGE)
			bpf_probe_read_user((char *)snapshot->stack + from, (__u32)size,
					    (const void *)(snapshot->hit.sp + from));
	}
	return 0;
}

GLOBAL(scan_words, __u32 index, __u32 first)
{
	struct hit_scratch *scratch = element(&scratches, index);

	if (!scratch || first > HIT_STACK_BYTES / sizeof(__u64) - SCAN_WORDS)
		return 0;
	const struct hit_snapshot *snapshot = &scratch->snapshot;
	const __u64 *words = &snapshot->stack[first];

	for (__u32 i = 0; i < SCAN_WORDS && (first + i) * sizeof(__u64) < snapshot->stack_size; i++)
		if (words[i] >= STACK_PAGE && !(words[i] >> USER_ADDRESS_BITS) &&
		    words[i] - snapshot->hit.sp >= HIT_STACK_BYTES)
			mix_scanned_word(index, words[i], first + i);
	return 0;
}

static __always_inline void scan_stack(struct hit_scratch *scratch, __u32 index)
{
	struct mapping_search *search = element(&mapping_searches, index);

	if (!search)
		return;
	struct hit_snapshot *snapshot = &scratch->snapshot;
	const __u64 sp = snapshot->hit.sp;
	/* Above the start of the first thread's stack lie only its arguments and environment. */
	__u64 size = scratch->stack_start - sp;

	if (size > HIT_STACK_BYTES && search_mapping(search, index, sp))
		size = MAPPING_FIELD(search, vm_end) - sp;
	snapshot->stack_size = size < HIT_STACK_BYTES ? (__u32)size : HIT_STACK_BYTES;
	copy_stack(index);
	if (snapshot->hit.link)
		mix_scanned_word(index, snapshot->hit.link, STEP_LINK);
	for (__u32 first = 0; first < HIT_STACK_BYTES / sizeof(__u64) &&
			      first * sizeof(__u64) < snapshot->stack_size;
	     first += SCAN_WORDS)
		scan_words(index, first);
}

/* Sets the scratch's hash. A hit that is one of many in its class costs only this. */
GLOBAL(hash_callers, __u32 index)
{
	struct hit_scratch *scratch = element(&scratches, index);

	if (!scratch)
		return 0;
	struct hit *hit = &scratch->snapshot.hit;

	if (!hit->ip)
		return 0;
	const long kind =
		hit->code_size ? mix_address(scratch, index, hit->ip, 0) : ADDRESS_OF_DATA;

	if (kind == ADDRESS_OF_DATA)
		scratch->hash = hit_mix((__u64)hit->pid, hit->ip);
	if (kind == ADDRESS_OF_DATA || !hit->sp)
		return 0;
	const __u64 place = scratch->hash;

	/* evtop tells more callers apart for a wait, so that has routes of its own. */
	scratch->key = hit->route =
		hit_mix(place, hit->cause.kind == HIT_WAIT || hit->cause.kind == HIT_YIELD);
	hit->callers = CALLERS_ROUTED;
	if (follow_route(scratch, index))
		return 0;
	hit->callers = CALLERS_SCANNED;
	scratch->hash = ~place;
	scan_stack(scratch, index);
	return 0;
}

/* Readies the scratch for addresses of the running task. Returns NULL if that has no memory. */
static __always_inline struct mapping_search *enter_program(struct hit_scratch *scratch,
							    __u32 index)
{
	const struct mm_struct *memory = bpf_get_current_task_btf()->mm;
	struct hit *hit = &scratch->snapshot.hit;

	if (!memory)
		return NULL;
	hit->code = memory->start_code;
	hit->code_size = memory->end_code - hit->code;
	hit->program = hash_program(memory);
	scratch->vdso = (__u64)memory->context.vdso;
	scratch->stack_start = memory->start_stack;
	const __u64 version = version_of_mappings(memory);
	const __u64 space = hit_mix(hit_mix(hit_mix(hit->program, (__u64)hit->pid), version),
				    scratch->stack_start);

	/* Tasks that evtop cannot see all have the id 0. */
	if (!version || !hit->pid || space != scratch->space)
		scratch->range_count = 0;
	scratch->space = space;
	return begin_searches(index, memory);
}

/* For a task that has memory. */
static __always_inline void read_user_registers(struct hit *hit, const void *registers)
{
	enum {
		X86_VFORK = 58
	};

	hit->ip = REGISTER(registers, ip, pc);
	hit->sp = REGISTER(registers, sp, sp);
	hit->frame_pointer = REGISTER(registers, bp, regs[29]);
	/* The child of vfork overwrites the stack, so on x86 the return address waits in rdi. */
	if (!is_x86() || REGISTER(registers, orig_ax, syscallno) == X86_VFORK)
		hit->link = REGISTER(registers, di, regs[30]);
}
