#include "capture/sample/cause_sites.h"

#include <string.h>
#include <uthash.h>

#include "base/clock.h"
#include "base/text.h"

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
	char *user_stack;
	bool in_exec;
};

struct stack_text {
	char text[STACK_TEXT_SIZE];
};

static struct known_site *find_site(const struct cause_sites *sites, const struct site_info *info)
{
	struct known_site *site;

	/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it has no padding */
	HASH_FIND(hh, sites->known, info, sizeof(*info), site);
	return site;
}

/* Every byte of `info` is part of the key, so its text must be followed by zeroes only. */
static uint32_t number_of(struct cause_sites *sites, struct site_info info, const char *stack)
{
	struct known_site *site = find_site(sites, &info);
	struct stack_text padded = { "" };

	if (!site && sites->untold.len >= DETAILED_SITES) {
		info = (struct site_info){ .subject = info.subject,
					   .cause = info.cause,
					   .flags = info.flags };
		stack = "";
		site = find_site(sites, &info);
	}
	if (site)
		return site->number;
	struct record_site record = { { .type = RECORD_SITE, .time_ns = stream_now(sites->stream) },
				      info };

	site = alloc_array(1, sizeof(*site));
	site->info = info;
	site->user_stack = alloc_string(strstr(stack, "\nu ") ? strstr(stack, "\nu ") + 1 : "");
	site->in_exec = strstr(stack, "execve") != NULL;
	*VEC_PUSH(sites->numbered) = site;
	site->number = (uint32_t)sites->untold.len;
	(void)VEC_PUSH(sites->untold);
	HASH_ADD(hh, sites->known, info, sizeof(info), site);
	TEXT_COPY(padded.text, stack);
	stream_put(sites->stream, QUEUE_ESSENTIAL, &record.head, sizeof(record), padded.text,
		   (strlen(padded.text) / 8 + 1) * 8);
	return site->number;
}

uint32_t cause_sites_place_unknown(struct cause_sites *sites, enum subject subject)
{
	return number_of(sites, (struct site_info){ .subject = subject, .flags = SITE_MODELESS },
			 "");
}

static const struct code_location *location_at(struct cause_sites *sites, pid_t pid,
					       uint64_t address, uint64_t time_ns)
{
	const struct mapping *mapping = address_spaces_find(&sites->spaces, pid, address, time_ns);

	return mapping ? dwarf_cache_find(&sites->dwarf, mapping, pid, address) : NULL;
}

static void place_site(struct site_info *info, const struct code_location *location)
{
	memcpy(info->function, location->function, sizeof(info->function));
	memcpy(info->source, location->source, sizeof(info->source));
	memcpy(info->object, location->object, sizeof(info->object));
}

/* Made safe here, since a tab or a newline in a name would break the lines up. */
static void add_user_frame(struct stack_text *stack, const struct code_location *location)
{
	TEXT_APPEND(stack->text, "u %s\t%s\t%s\n", TEXT_SAFE(location->function),
		    TEXT_SAFE(location->source), TEXT_SAFE(location->object));
}

static bool read_stack(const struct engine_hit *hit, uint64_t address, uint64_t *word)
{
	const uint64_t at = address - hit->registers.sp;

	if (at > hit->stack_size || hit->stack_size - at < sizeof(*word))
		return false;
	memcpy(word, hit->stack + at, sizeof(*word));
	return true;
}

/* Steps `frame` to its caller. Sets *depth to how far down the stack the return address was. */
static bool step_out(const struct engine_hit *hit, const struct code_location *location,
		     struct engine_registers *frame, uint64_t *depth)
{
	const uint64_t base =
		(location->base == BASE_STACK_POINTER ? frame->sp : frame->frame_pointer) +
		(uint64_t)location->base_offset;
	const uint64_t slot = base + (uint64_t)location->return_address.offset;

	if (location->base == BASE_UNKNOWN)
		return false;
	if (location->return_address.where == SAVED_UNTOUCHED && frame->link)
		frame->ip = frame->link;
	else if (location->return_address.where == SAVED_ON_STACK &&
		 read_stack(hit, slot, &frame->ip))
		*depth = slot - hit->registers.sp;
	else
		return false;
	if (location->frame_pointer.where == SAVED_ON_STACK)
		read_stack(hit, base + (uint64_t)location->frame_pointer.offset,
			   &frame->frame_pointer);
	frame->sp = base;
	frame->link = 0;
	frame->ip--; /* into the call, which may be its function's last instruction */
	return true;
}

/* On x86, libc's clone has no unwind table where it waits. It has pushed nothing by then. */
static const struct code_location *bare_frame(void)
{
	static const struct code_location bare = { .base = BASE_STACK_POINTER,
						   .base_offset = 8,
						   .return_address = { SAVED_ON_STACK, -8 } };

	return &bare;
}

/* The site is the innermost frame of the program's own, if every hit of this kind shares it. */
static void walk_user_stack(struct cause_sites *sites, const struct engine_hit *hit,
			    struct site_info *info, struct stack_text *stack)
{
	struct engine_registers frame = hit->registers;
	uint64_t depth = 0;
	const bool cloning =
		info->cause == CAUSE_CHILD && strstr(stack->text, "clone") && !frame.link;
	char callee[sizeof(info->function)] = "";
	bool placed = false;

	for (size_t frames = 0; frames < USER_FRAMES && frame.ip; frames++) {
		const struct code_location *location =
			location_at(sites, hit->pid, frame.ip, hit->time_ns);
		const bool own = frame.ip - hit->code < hit->code_size;

		if (!location)
			break;
		add_user_frame(stack, location);
		if (!frames || (own && !placed && depth < hit->alike_size)) {
			place_site(info, location);
			if (!*location->function && *callee)
				TEXT_FORMAT(info->function, "(caller of %s)", callee);
		}
		placed |= own;
		TEXT_COPY(callee, location->function);
		if (!frames && cloning && location->base == BASE_UNKNOWN)
			location = bare_frame();
		if (!step_out(hit, location, &frame, &depth))
			break;
	}
}

/* Returns how many there are, without those of the tracing itself. */
static size_t name_kernel_frames(struct cause_sites *sites, const struct engine_hit *hit,
				 const char **frames)
{
	size_t count = 0;

	for (size_t i = 0; i < ENGINE_KERNEL_FRAMES && hit->kernel[i]; i++) {
		const char *name = kallsyms_find(&sites->kallsyms, hit->kernel[i] - 1);

		frames[count++] = name ? name : "?";
		if (name && (strstr(name, "bpf_trace_") || text_starts_with(name, "__traceiter_")))
			count = 0;
	}
	return count;
}

static enum cause cause_of(const struct engine_hit *hit, const char *const *frames, size_t count,
			   bool in_exec)
{
	if (!hit->cause_in_stack)
		return hit->cause;
	return hit->subject == SUBJECT_MIGRATIONS ? cause_of_migration(frames, count, in_exec)
						  : cause_of_wait(frames, count);
}

uint32_t cause_sites_place_hit(struct cause_sites *sites, const struct engine_hit *hit)
{
	const struct known_site *there = hit->origin ? sites->numbered.at[hit->origin - 1] : NULL;
	const char *frames[ENGINE_KERNEL_FRAMES];
	const size_t count = name_kernel_frames(sites, hit, frames);
	struct site_info info = {
		.subject = hit->subject,
		.cause = (uint16_t)cause_of(hit, frames, count, there && there->in_exec),
		.flags = (uint16_t)((hit->major ? SITE_MAJOR : 0) |
				    (hit->in_kernel ? SITE_KERNEL : 0)),
	};
	struct stack_text stack = { "" };

	TEXT_COPY(info.detail, hit->detail);
	for (size_t i = 0; i < count; i++)
		TEXT_APPEND(stack.text, "k %s\n", frames[i]);
	walk_user_stack(sites, hit, &info, &stack);
	if (there && there->info.subject == SUBJECT_SWITCHES) {
		TEXT_COPY(info.function, there->info.function);
		TEXT_COPY(info.source, there->info.source);
		TEXT_COPY(info.object, there->info.object);
		TEXT_APPEND(stack.text, "%s", there->user_stack);
	}
	return number_of(sites, info, stack.text);
}

uint32_t cause_sites_place_fault(struct cause_sites *sites, pid_t pid, uint64_t ip,
				 uint64_t address, uint64_t time_ns)
{
	struct site_info info = { .subject = SUBJECT_FAULTS, .flags = SITE_MODELESS };
	const struct mapping *mapping = address_spaces_find(&sites->spaces, pid, address, time_ns);
	struct stack_text stack;
	const struct code_location *location;

	/* The fault that grows a stack comes before the record of the larger one. */
	if (!mapping &&
	    (mapping = address_spaces_find(&sites->spaces, pid, address, time_ns + NS_PER_MS)) &&
	    !text_equal(mapping->path, "[stack]"))
		mapping = NULL;
	if (mapping) {
		info.cause = mapping->inode                         ? CAUSE_FILE
			     : text_equal(mapping->path, "[stack]") ? CAUSE_STACK
								    : CAUSE_ANONYMOUS;
		if (!text_equal(mapping->path, "//anon"))
			TEXT_COPY(info.detail, basename(mapping->path));
	}
	location = location_at(sites, pid, ip, time_ns);
	if (location)
		place_site(&info, location);
	stack.text[0] = '\0';
	if (location && !find_site(sites, &info))
		add_user_frame(&stack, location);
	return number_of(sites, info, stack.text);
}

void cause_sites_tell_hits(struct cause_sites *sites, enum queue_priority priority)
{
	struct record head = { .type = RECORD_CAUSES, .time_ns = stream_now(sites->stream) };
	VEC(struct site_hits) hits = { 0 };

	for (size_t site = 0; site < sites->untold.len; site++)
		if (sites->untold.at[site])
			*VEC_PUSH(hits) = (struct site_hits){ site, sites->untold.at[site] };
	if (hits.len && stream_put(sites->stream, priority, &head, sizeof(head), hits.at,
				   hits.len * sizeof(*hits.at)))
		memset(sites->untold.at, 0, sites->untold.len * sizeof(*sites->untold.at));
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
	address_spaces_free(&sites->spaces);
	dwarf_cache_free(&sites->dwarf);
	kallsyms_free(&sites->kallsyms);
	VEC_FREE(sites->untold);
}
