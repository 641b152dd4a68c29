#include "capture/sample/hit_callers.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "kernel/symbol/unwind/unwind.h"

enum {
	SITE_REACH = 16, /* frames among which the site is looked for */
	/* How many callers of the site are told apart. A program waits in few places, but it
	 * takes faults and is preempted everywhere. */
	CALLERS_OF_WAIT = 8,
	CALLERS_OF_OTHERS = 3,
};

/* Whose code a frame is in. The site is the innermost frame of the highest rank. */
enum owner {
	OWNER_C_LIBRARY,
	OWNER_SYSTEM,
	OWNER_PROGRAM, /* its executable, or a library that was not installed with the system */
};

struct unwound {
	struct engine_word words[ENGINE_WORDS_MAX];
	size_t word_count;
	struct unwound_frame {
		uint64_t address;
		enum owner owner;
		size_t words; /* how many it took to get there */
	} frames[HIT_CALLERS_MAX];
	size_t depth;
};

static enum owner owner_of(const struct engine_hit *hit, const struct mapping *mapping,
			   uint64_t address)
{
	static const char *const c_library[] = { "libc.so", "libc-2.", "libpthread", "ld-",
						 "[vdso]" };

	if (address - hit->code < hit->code_size)
		return OWNER_PROGRAM;
	for (size_t i = 0; i < ARRAY_LEN(c_library); i++)
		if (text_starts_with(basename(mapping->path), c_library[i]))
			return OWNER_C_LIBRARY;
	return !mapping->inode || text_starts_with(mapping->path, "/usr/lib") ||
			       text_starts_with(mapping->path, "/lib")
		       ? OWNER_SYSTEM
		       : OWNER_PROGRAM;
}

static size_t choose_site(const struct unwound *unwound, size_t depth)
{
	size_t site = 0;

	for (size_t i = 0; i < MIN(depth, SITE_REACH); i++)
		if (unwound->frames[i].owner > unwound->frames[site].owner)
			site = i;
	return site;
}

/* `mapping` is NULL for a frame pointer. */
static void add_word(struct unwound *unwound, const struct unwind_word *word,
		     const struct mapping *mapping)
{
	if (word->place == UNWIND_UNUSED)
		return;
	unwound->words[unwound->word_count++] = (struct engine_word){
		.place = word->place == UNWIND_ON_STACK  ? WORD_ON_STACK
			 : word->place == UNWIND_IN_LINK ? WORD_IN_LINK
							 : WORD_IN_FRAME_POINTER,
		.offset = word->offset,
		.is_frame_pointer = !mapping,
		.value = word->value,
		.file_offset = mapping ? word->value - mapping->start + mapping->offset : 0,
	};
}

static bool is_in_clone(const struct engine_hit *hit)
{
	for (size_t i = 0; i < hit->kernel_depth; i++)
		if (strstr(hit->kernel[i], "clone"))
			return true;
	return false;
}

/* The C library's calls of main, or of a thread's function, would be dear to hash and tell nothing.
 */
static void drop_outer_c_library(struct unwound *unwound, bool reached_end)
{
	const size_t site = choose_site(unwound, unwound->depth);
	size_t depth = unwound->depth;

	/* The outermost frame is _start, which lies in the executable. */
	if (reached_end && depth > site + 2 && unwound->frames[depth - 2].owner == OWNER_C_LIBRARY)
		depth--;
	while (depth > site + 1 && unwound->frames[site].owner != OWNER_C_LIBRARY &&
	       unwound->frames[depth - 1].owner == OWNER_C_LIBRARY)
		depth--;
	unwound->depth = depth;
	unwound->word_count = depth ? unwound->frames[depth - 1].words : 0;
}

/* Returns whether it stopped for want of a mapping. */
static bool unwind_hit(struct symbolizer *symbolizer, const struct engine_hit *hit, size_t callers,
		       struct unwound *unwound)
{
	const struct unwind_thread thread = {
		.pid = hit->pid,
		.time_ns = hit->time_ns,
		.registers = { hit->registers.ip, hit->registers.sp, hit->registers.frame_pointer,
			       hit->registers.link },
		.stack = hit->stack,
		.stack_size = hit->stack_size,
		.in_clone = is_in_clone(hit),
	};
	struct unwinder unwinder = unwind_start(symbolizer, &thread);
	struct unwind_frame frame;
	size_t wanted = SITE_REACH;
	bool has_site = false;

	while (unwound->depth < wanted && unwound->word_count + 2 <= ENGINE_WORDS_MAX &&
	       unwind_next(&unwinder, &frame)) {
		const struct mapping *mapping = address_spaces_find(&symbolizer->spaces, hit->pid,
								    frame.address, hit->time_ns);
		const enum owner owner = owner_of(hit, mapping, frame.address);

		add_word(unwound, &frame.frame_pointer, NULL);
		add_word(unwound, &frame.return_address, mapping);
		unwound->frames[unwound->depth++] =
			(struct unwound_frame){ frame.address, owner, unwound->word_count };
		if (!has_site && owner == OWNER_PROGRAM)
			wanted = unwound->depth + callers;
		has_site |= owner == OWNER_PROGRAM;
	}
	drop_outer_c_library(unwound, !unwinder.next.address);
	return unwinder.unmapped;
}

struct hit_callers hit_callers_find(struct symbolizer *symbolizer, struct engine *engine,
				    const struct engine_hit *hit)
{
	_Static_assert(SITE_REACH + CALLERS_OF_WAIT <= HIT_CALLERS_MAX, "they all fit");
	const size_t told_apart = hit->left_by_choice ? CALLERS_OF_WAIT : CALLERS_OF_OTHERS;
	struct unwound unwound = { 0 };
	struct hit_callers callers = { 0 };

	if (!hit->registers.ip)
		return callers;
	callers.doubtful = unwind_hit(symbolizer, hit, told_apart, &unwound);
	const size_t shared =
		engine_route_hit(engine, hit, unwound.words, unwound.word_count, callers.doubtful);

	while (callers.depth < unwound.depth && unwound.frames[callers.depth].words <= shared) {
		callers.addresses[callers.depth] = unwound.frames[callers.depth].address;
		callers.in_c_library[callers.depth] =
			unwound.frames[callers.depth].owner == OWNER_C_LIBRARY;
		callers.depth++;
	}
	callers.site = choose_site(&unwound, callers.depth);
	callers.depth = MIN(callers.depth, callers.site + 1 + told_apart);
	return callers;
}
