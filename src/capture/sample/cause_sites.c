#include "capture/sample/cause_sites.h"

#include <string.h>
#include <uthash.h>

#include "base/clock.h"
#include "base/text.h"
#include "kernel/symbol/unwind.h"

enum {
	USER_FRAMES = 24,
	STACK_TEXT_SIZE = 8192,
	/* Near the limit, only sites with nothing but a cause are added, and there is room for all
	 * those. */
	DETAILED_SITES = SITES_MAX - SUBJECTS * CAUSES * 8,
};

struct known_site {
	UT_hash_handle hh;
	struct site_info info;
	uint32_t number;
	char *user_stack; /* as text, for the migrations that follow a switch here */
	bool in_exec;
};

/* Innermost first, so the kernel's frames come before the user's. */
struct hit_stack {
	struct stack_frame frames[ENGINE_KERNEL_FRAMES + USER_FRAMES];
	size_t depth;
};

static struct known_site *find_site(const struct cause_sites *sites, const struct site_info *info)
{
	struct known_site *site;

	/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it has no padding */
	HASH_FIND(hh, sites->known, info, sizeof(*info), site);
	return site;
}

/* Pads with zeroes, since every byte of a site_info is part of its key. */
static void set_text(char *to, size_t size, const char *from)
{
	memset(to, 0, size);
	text_copy(to, size, from);
}

static void set_place(struct site_info *info, const struct stack_frame *frame)
{
	set_text(info->function, sizeof(info->function), frame->function);
	set_text(info->source, sizeof(info->source), frame->source);
	set_text(info->object, sizeof(info->object), basename(frame->path));
}

/* Names are made safe here, since a tab or a newline in one would break the lines up. */
static void write_stack(char *text, size_t size, const struct stack_frame *frames, size_t depth)
{
	for (size_t i = 0; i < depth; i++) {
		const struct stack_frame *frame = &frames[i];
		struct site_info place;

		set_place(&place, frame);
		if (frame->in_kernel)
			text_append(text, size, "k %s\n", *frame->function ? frame->function : "?");
		else
			text_append(text, size, "u %s\t%s\t%s\n", TEXT_SAFE(place.function),
				    TEXT_SAFE(place.source), TEXT_SAFE(place.object));
	}
}

static bool has_kernel_frame(const struct stack_frame *frames, size_t depth, const char *part)
{
	for (size_t i = 0; i < depth && frames[i].in_kernel; i++)
		if (strstr(frames[i].function, part))
			return true;
	return false;
}

/* `last_switch` may be NULL. Its user stack follows the frames. */
static uint32_t add_site(struct cause_sites *sites, const struct site_info *info,
			 const struct stack_frame *frames, size_t depth,
			 const struct known_site *last_switch)
{
	struct record_site record = { { .type = RECORD_SITE, .time_ns = stream_now(sites->stream) },
				      *info };
	struct known_site *site = alloc_array(1, sizeof(*site));
	char text[STACK_TEXT_SIZE] = "";

	write_stack(text, sizeof(text), frames, depth);
	if (last_switch)
		TEXT_APPEND(text, "%s", last_switch->user_stack);
	site->info = *info;
	site->user_stack = alloc_string(strstr(text, "\nu ") ? strstr(text, "\nu ") + 1 : "");
	site->in_exec = has_kernel_frame(frames, depth, "execve");
	site->number = (uint32_t)sites->numbered.len;
	*VEC_PUSH(sites->numbered) = site;
	(void)VEC_PUSH(sites->unsent);
	HASH_ADD(hh, sites->known, info, sizeof(site->info), site);
	stream_put(sites->stream, QUEUE_ESSENTIAL, &record.head, sizeof(record), text,
		   (strlen(text) / 8 + 1) * 8);
	return site->number;
}

static uint32_t number_of(struct cause_sites *sites, const struct site_info *info,
			  const struct stack_frame *frames, size_t depth,
			  const struct known_site *last_switch)
{
	const struct known_site *site = find_site(sites, info);

	if (site)
		return site->number;
	if (sites->numbered.len < DETAILED_SITES)
		return add_site(sites, info, frames, depth, last_switch);
	const struct site_info only_cause = { .subject = info->subject,
					      .cause = info->cause,
					      .flags = info->flags };

	site = find_site(sites, &only_cause);
	return site ? site->number : add_site(sites, &only_cause, frames, 0, NULL);
}

uint32_t cause_sites_place_unknown(struct cause_sites *sites, enum subject subject)
{
	const struct site_info info = { .subject = subject, .flags = SITE_MODELESS };

	return number_of(sites, &info, NULL, 0, NULL);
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

/* Also gives `info` its place. */
static void add_user_frames(struct cause_sites *sites, struct hit_stack *stack,
			    const struct engine_hit *hit, struct site_info *info)
{
	const struct unwind_thread thread = {
		.pid = hit->pid,
		.time_ns = hit->time_ns,
		.registers = { hit->registers.ip, hit->registers.sp, hit->registers.frame_pointer,
			       hit->registers.link },
		.stack = hit->stack,
		.stack_size = hit->stack_size,
		.in_clone = info->cause == CAUSE_CHILD &&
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
	set_place(info, &named[site]);
	if (site && !*named[site].function && *named[site - 1].function)
		TEXT_FORMAT(info->function, "(caller of %s)", named[site - 1].function);
}

uint32_t cause_sites_place_hit(struct cause_sites *sites, const struct engine_hit *hit)
{
	const struct known_site *origin = hit->origin ? sites->numbered.at[hit->origin - 1] : NULL;
	const struct known_site *last_switch =
		origin && origin->info.subject == SUBJECT_SWITCHES ? origin : NULL;
	struct site_info info = {
		.subject = hit->subject,
		.flags = (uint16_t)((hit->major ? SITE_MAJOR : 0) |
				    (hit->in_kernel ? SITE_KERNEL : 0)),
	};
	struct hit_stack stack;

	stack.depth = 0;
	add_kernel_frames(&stack, hit);
	info.cause = (uint16_t)cause_of(hit, &stack, origin && origin->in_exec);
	TEXT_COPY(info.detail, hit->detail);
	add_user_frames(sites, &stack, hit, &info);
	if (last_switch) {
		memcpy(info.function, last_switch->info.function, sizeof(info.function));
		memcpy(info.source, last_switch->info.source, sizeof(info.source));
		memcpy(info.object, last_switch->info.object, sizeof(info.object));
	}
	return number_of(sites, &info, stack.frames, stack.depth, last_switch);
}

uint32_t cause_sites_place_fault(struct cause_sites *sites, pid_t pid, uint64_t ip,
				 uint64_t address, uint64_t time_ns)
{
	struct site_info info = { .subject = SUBJECT_FAULTS, .flags = SITE_MODELESS };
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
		info.cause = mapping->inode                         ? CAUSE_FILE
			     : text_equal(mapping->path, "[stack]") ? CAUSE_STACK
								    : CAUSE_ANONYMOUS;
		if (!text_equal(mapping->path, "//anon"))
			TEXT_COPY(info.detail, basename(mapping->path));
	}
	set_place(&info, &frame);
	return number_of(sites, &info, &frame, *frame.path ? 1 : 0, NULL);
}

void cause_sites_send_hits(struct cause_sites *sites, enum queue_priority priority)
{
	struct record head = { .type = RECORD_CAUSES, .time_ns = stream_now(sites->stream) };
	VEC(struct site_hits) hits = { 0 };

	for (size_t site = 0; site < sites->unsent.len; site++)
		if (sites->unsent.at[site])
			*VEC_PUSH(hits) = (struct site_hits){ site, sites->unsent.at[site] };
	if (hits.len && stream_put(sites->stream, priority, &head, sizeof(head), hits.at,
				   hits.len * sizeof(*hits.at)))
		memset(sites->unsent.at, 0, sites->unsent.len * sizeof(*sites->unsent.at));
	VEC_FREE(hits);
}

void cause_sites_free(struct cause_sites *sites)
{
	HASH_CLEAR(hh, sites->known);
	VEC_EACH(site, sites->numbered) {
		free((*site)->user_stack);
		free(*site);
	}
	VEC_FREE(sites->numbered);
	symbolizer_free(&sites->symbolizer);
	VEC_FREE(sites->unsent);
}
