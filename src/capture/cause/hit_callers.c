#include "capture/cause/hit_callers.h"

#include <string.h>
#include <sys/param.h>

#include "kernel/symbol/unwind/unwind.h"

enum {
	SITE_REACH = 16, /* frames among which the site is looked for */
	/* How many callers of the site are told apart. A program waits in few places, but it
	 * takes faults and is preempted everywhere. */
	CALLERS_OF_WAIT = 8,
	CALLERS_OF_OTHERS = 3,
};

struct unwound {
	struct engine_word words[ENGINE_WORDS_MAX];
	size_t word_count;
	struct unwound_frame {
		struct hit_caller caller;
		enum code_owner owner;
		size_t words; /* how many it took to get there */
	} frames[HIT_CALLERS_MAX];
	size_t depth;
};

/* The program's own text is told by its addresses, since its path may be anything. */
static enum code_owner owner_of_mapping(const struct engine_hit *hit, const struct mapping *mapping,
					uint64_t address)
{
	return code_owner_of_object(mapping->path, address - hit->code < hit->code_size);
}

static struct unwound_frame name_frame(struct frame_names *names, const struct engine_hit *hit,
				       uint64_t address, enum code_owner of_object)
{
	/* Unpacking the C library's debug file would hold up every route behind this one. */
	const struct named_code code =
		frame_names_find(names, (struct user_address){ hit->pid, address, hit->time_ns },
				 of_object == OWNER_C_LIBRARY ? FRAMES_PLAIN : FRAMES_WITH_LINES);

	return (struct unwound_frame){ .caller = { address, code },
				       .owner = MIN(of_object, (enum code_owner)code.owner) };
}

/* As the engine's routes have it: generated code that is in no file goes by its address. */
static uint64_t offset_in_file(const struct mapping *mapping, uint64_t address)
{
	return !mapping->inode && mapping_is_anonymous(mapping)
		       ? address
		       : address - mapping->start + mapping->offset;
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
		.file_offset = mapping ? offset_in_file(mapping, word->value) : 0,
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
static bool unwind_hit(struct frame_names *names, const struct engine_hit *hit, size_t callers,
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
	struct symbolizer *symbolizer = names->symbolizer;
	struct unwinder unwinder = unwind_start(symbolizer, &thread);
	struct unwind_frame frame;
	size_t wanted = SITE_REACH;
	bool has_site = false;

	while (unwound->depth < wanted && unwound->word_count + 2 <= ENGINE_WORDS_MAX &&
	       unwind_next(&unwinder, &frame)) {
		const struct mapping *mapping = address_spaces_find(&symbolizer->spaces, hit->pid,
								    frame.address, hit->time_ns);
		struct unwound_frame *added = &unwound->frames[unwound->depth++];

		add_word(unwound, &frame.frame_pointer, NULL);
		add_word(unwound, &frame.return_address, mapping);
		*added = name_frame(names, hit, frame.address,
				    owner_of_mapping(hit, mapping, frame.address));
		added->words = unwound->word_count;
		if (!has_site && added->owner == OWNER_PROGRAM)
			wanted = unwound->depth + callers;
		has_site |= added->owner == OWNER_PROGRAM;
	}
	drop_outer_c_library(unwound, !unwinder.next.address);
	return unwinder.unmapped;
}

struct hit_callers hit_callers_find(struct frame_names *names, struct engine *engine,
				    const struct engine_hit *hit)
{
	_Static_assert(SITE_REACH + CALLERS_OF_WAIT <= HIT_CALLERS_MAX, "they all fit");
	const size_t told_apart = hit->left_by_choice ? CALLERS_OF_WAIT : CALLERS_OF_OTHERS;
	struct unwound unwound = { 0 };
	struct hit_callers callers = { 0 };

	if (!hit->registers.ip)
		return callers;
	callers.doubtful = unwind_hit(names, hit, told_apart, &unwound);
	const size_t shared =
		engine_route_hit(engine, hit, unwound.words, unwound.word_count, callers.doubtful);

	while (callers.depth < unwound.depth && unwound.frames[callers.depth].words <= shared) {
		callers.at[callers.depth] = unwound.frames[callers.depth].caller;
		callers.depth++;
	}
	callers.site = choose_site(&unwound, callers.depth);
	callers.depth = MIN(callers.depth, callers.site + 1 + told_apart);
	return callers;
}
