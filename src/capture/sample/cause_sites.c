#include "capture/sample/cause_sites.h"

#include <string.h>
#include <uthash.h>

#include "base/clock.h"
#include "base/text.h"
#include "kernel/symbol/unwind.h"
#include "stream/stack_table.h"

enum {
	USER_FRAMES = 24,
	/* Near the limit, only sites with nothing but a cause are added, and there is room for all
	 * those. */
	DETAILED_SITES = SITES_MAX - SUBJECTS * CAUSES * 8,
};

struct known_site {
	UT_hash_handle hh;
	struct site_key key;
	uint32_t number;
	VEC(uint32_t) user_frames; /* for the migrations that follow a switch here */
	bool in_exec;
};

/* Innermost first, so the kernel's frames come before the user's. */
struct hit_stack {
	struct stack_frame frames[ENGINE_KERNEL_FRAMES + USER_FRAMES];
	size_t depth;
};

static struct known_site *find_site(const struct cause_sites *sites, const struct site_key *key)
{
	struct known_site *site;

	/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it has no padding */
	HASH_FIND(hh, sites->known, key, sizeof(*key), site);
	return site;
}

static uint32_t number_frame(const struct cause_sites *sites, const struct stack_frame *frame)
{
	return stack_table_frame(sites->stream, frame->function, frame->path, frame->source,
				 frame->in_kernel);
}

static bool has_kernel_frame(const struct stack_frame *frames, size_t depth, const char *part)
{
	for (size_t i = 0; i < depth && frames[i].in_kernel; i++)
		if (strstr(frames[i].function, part))
			return true;
	return false;
}

/* `last_switch` may be NULL. Its user stack follows the frames. */
static uint32_t add_site(struct cause_sites *sites, const struct site_key *key,
			 const struct stack_frame *frames, size_t depth,
			 const struct known_site *last_switch)
{
	struct record_site record = { { .type = RECORD_SITE, .time_ns = stream_now(sites->stream) },
				      .key = *key };
	struct known_site *site = alloc_array(1, sizeof(*site));
	struct numbered_stack stack = { .depth = (uint32_t)depth };

	for (size_t i = 0; i < depth; i++) {
		stack.frames[i] = number_frame(sites, &frames[i]);
		if (!frames[i].in_kernel)
			*VEC_PUSH(site->user_frames) = stack.frames[i];
	}
	for (size_t i = 0; last_switch && i < last_switch->user_frames.len; i++)
		stack.frames[stack.depth++] = last_switch->user_frames.at[i];
	site->key = *key;
	site->in_exec = has_kernel_frame(frames, depth, "execve");
	site->number = (uint32_t)sites->numbered.len;
	*VEC_PUSH(sites->numbered) = site;
	(void)VEC_PUSH(sites->unsent);
	HASH_ADD(hh, sites->known, key, sizeof(site->key), site);
	stack_table_put(sites->stream, QUEUE_ESSENTIAL, &record.head, sizeof(record), &record.stack,
			&stack);
	return site->number;
}

static uint32_t number_of(struct cause_sites *sites, const struct site_key *key,
			  const struct stack_frame *frames, size_t depth,
			  const struct known_site *last_switch)
{
	const struct known_site *site = find_site(sites, key);

	if (site)
		return site->number;
	if (sites->numbered.len < DETAILED_SITES)
		return add_site(sites, key, frames, depth, last_switch);
	const struct site_key only_cause = { .subject = key->subject,
					     .cause = key->cause,
					     .flags = key->flags };

	site = find_site(sites, &only_cause);
	return site ? site->number : add_site(sites, &only_cause, frames, 0, NULL);
}

uint32_t cause_sites_place_unknown(struct cause_sites *sites, enum subject subject)
{
	const struct site_key key = { .subject = (uint16_t)subject, .flags = SITE_MODELESS };

	return number_of(sites, &key, NULL, 0, NULL);
}

/* Leaves out those of the tracing itself. */
static void add_kernel_frames(struct hit_stack *stack, const struct engine_hit *hit)
{
	for (size_t i = 0; i < ENGINE_KERNEL_FRAMES && hit->kernel[i]; i++) {
		struct stack_frame *frame = &stack->frames[stack->depth++];

		*frame = symbolizer_kernel_frame(hit->kernel[i] - 1);
		if (strstr(frame->function, "bpf_trace_") ||
		    text_starts_with(frame->function, "__traceiter_"))
			stack->depth = 0;
	}
}

/* `stack` holds only the kernel's frames so far. */
static enum cause cause_of(const struct engine_hit *hit, const struct hit_stack *stack,
			   bool in_exec)
{
	const char *functions[ENGINE_KERNEL_FRAMES];

	if (!hit->cause_in_stack)
		return hit->cause;
	for (size_t i = 0; i < stack->depth; i++)
		functions[i] = stack->frames[i].function;
	return hit->subject == SUBJECT_MIGRATIONS
		       ? cause_of_migration(functions, stack->depth, in_exec)
		       : cause_of_wait(functions, stack->depth);
}

/* The site is the innermost frame of the program's own, if every hit of this kind shares it. */
static size_t choose_site(const struct engine_hit *hit, const struct unwind_frame *frames,
			  size_t depth)
{
	for (size_t i = 0; i < depth; i++)
		if (frames[i].address - hit->code < hit->code_size)
			return frames[i].stack_depth < hit->alike_size ? i : 0;
	return 0;
}

/* Also gives `key` its place. */
static void add_user_frames(struct cause_sites *sites, struct hit_stack *stack,
			    const struct engine_hit *hit, struct site_key *key)
{
	const struct unwind_thread thread = {
		.pid = hit->pid,
		.time_ns = hit->time_ns,
		.registers = { hit->registers.ip, hit->registers.sp, hit->registers.frame_pointer,
			       hit->registers.link },
		.stack = hit->stack,
		.stack_size = hit->stack_size,
		.in_clone = key->cause == CAUSE_CHILD &&
			    has_kernel_frame(stack->frames, stack->depth, "clone"),
	};
	struct unwind_frame unwound[USER_FRAMES];
	struct stack_frame *named = &stack->frames[stack->depth];
	const size_t depth = unwind(&sites->symbolizer, &thread, unwound, USER_FRAMES);
	const size_t site = choose_site(hit, unwound, depth);

	if (!depth)
		return;
	for (size_t i = 0; i < depth; i++) {
		const struct user_address at = { hit->pid, unwound[i].address, hit->time_ns };

		named[i] = symbolizer_user_frame(&sites->symbolizer, at, FRAME_WITH_SOURCE);
	}
	stack->depth += depth;
	struct stack_frame place = named[site];

	if (site && !*place.function && *named[site - 1].function)
		TEXT_FORMAT(place.function, "(caller of %s)", named[site - 1].function);
	key->frame = number_frame(sites, &place);
}

uint32_t cause_sites_place_hit(struct cause_sites *sites, const struct engine_hit *hit)
{
	const struct known_site *origin = hit->origin ? sites->numbered.at[hit->origin - 1] : NULL;
	const struct known_site *last_switch =
		origin && origin->key.subject == SUBJECT_SWITCHES ? origin : NULL;
	struct site_key key = {
		.subject = (uint16_t)hit->subject,
		.flags = (uint16_t)((hit->major ? SITE_MAJOR : 0) |
				    (hit->in_kernel ? SITE_KERNEL : 0)),
	};
	struct hit_stack stack;

	stack.depth = 0;
	add_kernel_frames(&stack, hit);
	key.cause = (uint16_t)cause_of(hit, &stack, origin && origin->in_exec);
	TEXT_COPY(key.detail, hit->detail);
	add_user_frames(sites, &stack, hit, &key);
	if (last_switch)
		key.frame = last_switch->key.frame;
	return number_of(sites, &key, stack.frames, stack.depth, last_switch);
}

uint32_t cause_sites_place_fault(struct cause_sites *sites, pid_t pid, uint64_t ip,
				 uint64_t address, uint64_t time_ns)
{
	struct site_key key = { .subject = SUBJECT_FAULTS, .flags = SITE_MODELESS };
	const struct stack_frame frame = symbolizer_user_frame(
		&sites->symbolizer, (struct user_address){ pid, ip, time_ns }, FRAME_WITH_SOURCE);
	struct address_spaces *spaces = &sites->symbolizer.spaces;
	const struct mapping *mapping = address_spaces_find(spaces, pid, address, time_ns);

	/* The fault that grows a stack comes before the record of the larger one. */
	if (!mapping &&
	    (mapping = address_spaces_find(spaces, pid, address, time_ns + NS_PER_MS)) &&
	    !text_equal(mapping->path, "[stack]"))
		mapping = NULL;
	if (mapping) {
		key.cause = mapping->inode                         ? CAUSE_FILE
			    : text_equal(mapping->path, "[stack]") ? CAUSE_STACK
								   : CAUSE_ANONYMOUS;
		if (!text_equal(mapping->path, "//anon"))
			TEXT_COPY(key.detail, basename(mapping->path));
	}
	key.frame = number_frame(sites, &frame);
	return number_of(sites, &key, &frame, *frame.path ? 1 : 0, NULL);
}

void cause_sites_send_hits(struct cause_sites *sites, enum queue_priority priority)
{
	struct record head = { .type = RECORD_CAUSES, .time_ns = stream_now(sites->stream) };
	VEC(struct site_hits) hits = { 0 };

	for (size_t site = 0; site < sites->unsent.len; site++)
		if (sites->unsent.at[site])
			*VEC_PUSH(hits) = (struct site_hits){ (uint32_t)site,
							      .hits = sites->unsent.at[site] };
	if (hits.len && stream_put(sites->stream, priority, &head, sizeof(head), hits.at,
				   hits.len * sizeof(*hits.at)))
		memset(sites->unsent.at, 0, sites->unsent.len * sizeof(*sites->unsent.at));
	VEC_FREE(hits);
}

void cause_sites_free(struct cause_sites *sites)
{
	HASH_CLEAR(hh, sites->known);
	VEC_EACH(site, sites->numbered) {
		VEC_FREE((*site)->user_frames);
		free(*site);
	}
	VEC_FREE(sites->numbered);
	symbolizer_free(&sites->symbolizer);
	VEC_FREE(sites->unsent);
}
