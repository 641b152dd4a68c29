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

static struct known_site *find_site(const struct sleuth *sleuth, const struct site_info *info)
{
	struct known_site *site;

	/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it has no padding */
	HASH_FIND(hh, sleuth->known, info, sizeof(*info), site);
	return site;
}

/* Every byte of `info` is part of the key, so its text must be followed by zeroes only. */
static uint32_t number_of(struct sleuth *sleuth, struct site_info info, const char *stack)
{
	struct known_site *site = find_site(sleuth, &info);
	struct stack_text padded = { "" };

	if (!site && sleuth->untold.len >= DETAILED_SITES) {
		info = (struct site_info){ .subject = info.subject,
					   .cause = info.cause,
					   .flags = info.flags };
		stack = "";
		site = find_site(sleuth, &info);
	}
	if (site)
		return site->number;
	struct record_site record = {
		{ .type = RECORD_SITE, .time_ns = stream_now(sleuth->stream) }, info
	};

	site = alloc_array(1, sizeof(*site));
	site->info = info;
	site->user_stack = alloc_string(strstr(stack, "\nu ") ? strstr(stack, "\nu ") + 1 : "");
	site->in_exec = strstr(stack, "execve") != NULL;
	*VEC_PUSH(sleuth->numbered) = site;
	site->number = (uint32_t)sleuth->untold.len;
	(void)VEC_PUSH(sleuth->untold);
	HASH_ADD(hh, sleuth->known, info, sizeof(info), site);
	TEXT_COPY(padded.text, stack);
	stream_put(sleuth->stream, QUEUE_ESSENTIAL, &record.head, sizeof(record), padded.text,
		   (strlen(padded.text) / 8 + 1) * 8);
	return site->number;
}

uint32_t sleuth_place_unknown(struct sleuth *sleuth, enum subject subject)
{
	return number_of(sleuth, (struct site_info){ .subject = subject, .flags = SITE_MODELESS },
			 "");
}

static const struct spot *spot_at(struct sleuth *sleuth, pid_t pid, uint64_t address,
				  uint64_t time_ns)
{
	const struct mapping *mapping = spaces_find(&sleuth->spaces, pid, address, time_ns);

	return mapping ? symbols_find(&sleuth->symbols, mapping, pid, address) : NULL;
}

static void place_site(struct site_info *info, const struct spot *spot)
{
	memcpy(info->function, spot->function, sizeof(info->function));
	memcpy(info->source, spot->source, sizeof(info->source));
	memcpy(info->object, spot->object, sizeof(info->object));
}

/* Made safe here, since a tab or a newline in a name would break the lines up. */
static void add_user_frame(struct stack_text *stack, const struct spot *spot)
{
	TEXT_APPEND(stack->text, "u %s\t%s\t%s\n", TEXT_SAFE(spot->function),
		    TEXT_SAFE(spot->source), TEXT_SAFE(spot->object));
}

static bool read_stack(const struct why_snapshot *snapshot, uint64_t address, __u64 *word)
{
	const uint64_t at = address - snapshot->hit.sp;

	if (at > snapshot->stack_size || snapshot->stack_size - at < sizeof(*word))
		return false;
	memcpy(word, snapshot->stack + at, sizeof(*word));
	return true;
}

/* Steps `frame` to its caller. Sets *depth to how far down the stack the return address was. */
static bool step_out(const struct why_snapshot *snapshot, const struct spot *spot,
		     struct why_hit *frame, uint64_t *depth)
{
	const uint64_t base =
		(spot->base == BASE_STACK_POINTER ? frame->sp : frame->frame_pointer) +
		(uint64_t)spot->base_offset;
	const uint64_t slot = base + (uint64_t)spot->return_address.offset;

	if (spot->base == BASE_UNKNOWN)
		return false;
	if (spot->return_address.where == SAVED_UNTOUCHED && frame->link)
		frame->ip = frame->link;
	else if (spot->return_address.where == SAVED_ON_STACK &&
		 read_stack(snapshot, slot, &frame->ip))
		*depth = slot - snapshot->hit.sp;
	else
		return false;
	if (spot->frame_pointer.where == SAVED_ON_STACK)
		read_stack(snapshot, base + (uint64_t)spot->frame_pointer.offset,
			   &frame->frame_pointer);
	frame->sp = base;
	frame->link = 0;
	frame->ip--; /* into the call, which may be its function's last instruction */
	return true;
}

/* On x86, libc's clone has no unwind table where it waits. It has pushed nothing by then. */
static const struct spot *bare_frame(void)
{
	static const struct spot bare = { .base = BASE_STACK_POINTER,
					  .base_offset = 8,
					  .return_address = { SAVED_ON_STACK, -8 } };

	return &bare;
}

/* The site is the innermost frame of the program's own, if every hit of this slot shares it. */
static void walk_user_stack(struct sleuth *sleuth, const struct why_snapshot *snapshot,
			    struct site_info *info, struct stack_text *stack)
{
	struct why_hit frame = snapshot->hit;
	uint64_t depth = 0;
	const bool cloning =
		info->cause == CAUSE_CHILD && strstr(stack->text, "clone") && !frame.link;
	char callee[sizeof(info->function)] = "";
	bool placed = false;

	for (size_t frames = 0; frames < USER_FRAMES && frame.ip; frames++) {
		const struct spot *spot = spot_at(sleuth, frame.pid, frame.ip, snapshot->time_ns);
		const bool own = frame.ip - frame.code < frame.code_size;

		if (!spot)
			break;
		add_user_frame(stack, spot);
		if (!frames || (own && !placed && depth < WHY_SCANNED_BYTES)) {
			place_site(info, spot);
			if (!*spot->function && *callee)
				TEXT_FORMAT(info->function, "(caller of %s)", callee);
		}
		placed |= own;
		TEXT_COPY(callee, spot->function);
		if (!frames && cloning && spot->base == BASE_UNKNOWN)
			spot = bare_frame();
		if (!step_out(snapshot, spot, &frame, &depth))
			break;
	}
}

/* Returns how many there are, without those of the tracing itself. */
static size_t name_kernel_frames(struct sleuth *sleuth, const struct why_snapshot *snapshot,
				 const char **frames)
{
	size_t count = 0;

	for (size_t i = 0; i < WHY_KERNEL_FRAMES && snapshot->kernel[i]; i++) {
		const char *name = kallsyms_find(&sleuth->kallsyms, snapshot->kernel[i] - 1);

		frames[count++] = name ? name : "?";
		if (name && (strstr(name, "bpf_trace_") || text_starts_with(name, "__traceiter_")))
			count = 0;
	}
	return count;
}

static enum cause cause_of(const struct why_hit *hit, const char *const *frames, size_t count,
			   bool in_exec)
{
	static const enum cause known[] = {
		[HIT_YIELD] = CAUSE_YIELD,
		[HIT_PREEMPTED] = CAUSE_PREEMPTED,
		[HIT_IDLE] = CAUSE_KERNEL_IDLE,
		[HIT_ANONYMOUS] = CAUSE_FIRST_TOUCH,
		[HIT_FILE] = CAUSE_FILE,
		[HIT_COPY] = CAUSE_COPY_ON_WRITE,
		[HIT_STACK] = CAUSE_STACK,
		[HIT_INVALID] = CAUSE_INVALID,
		[HIT_TOUCH_OR_COPY] = CAUSE_ANONYMOUS,
	};

	if (hit->kind == HIT_WAIT)
		return cause_of_wait(frames, count);
	if (hit->kind == HIT_MOVE)
		return cause_of_migration(frames, count, in_exec);
	if (hit->kind != HIT_FILE && (hit->flags & HIT_MAJOR))
		return CAUSE_SWAP;
	/* Shared anonymous memory is a file inside the kernel. */
	if (hit->kind == HIT_FILE && text_equal(hit->detail, "dev/zero"))
		return CAUSE_FIRST_TOUCH;
	return known[hit->kind];
}

uint32_t sleuth_place_snapshot(struct sleuth *sleuth, const struct why_snapshot *snapshot,
			       uint32_t origin)
{
	const struct why_hit *hit = &snapshot->hit;
	const struct known_site *there = origin ? sleuth->numbered.at[origin - 1] : NULL;
	const char *frames[WHY_KERNEL_FRAMES];
	/* That of a failed fault would be the stack of whatever came next. */
	const size_t count =
		hit->kind == HIT_INVALID ? 0 : name_kernel_frames(sleuth, snapshot, frames);
	struct site_info info = {
		.subject = hit->subject,
		.cause = (uint16_t)cause_of(hit, frames, count, there && there->in_exec),
		.flags = (uint16_t)((hit->flags & HIT_MAJOR ? SITE_MAJOR : 0) |
				    (hit->flags & HIT_IN_KERNEL ? SITE_KERNEL : 0)),
	};
	struct stack_text stack = { "" };

	text_copy(info.detail, sizeof(hit->detail), hit->detail);
	for (size_t i = 0; i < count; i++)
		TEXT_APPEND(stack.text, "k %s\n", frames[i]);
	walk_user_stack(sleuth, snapshot, &info, &stack);
	if (there && there->info.subject == SUBJECT_SWITCHES) {
		TEXT_COPY(info.function, there->info.function);
		TEXT_COPY(info.source, there->info.source);
		TEXT_COPY(info.object, there->info.object);
		TEXT_APPEND(stack.text, "%s", there->user_stack);
	}
	return number_of(sleuth, info, stack.text);
}

uint32_t sleuth_place_fault(struct sleuth *sleuth, pid_t pid, uint64_t ip, uint64_t address,
			    uint64_t time_ns)
{
	struct site_info info = { .subject = SUBJECT_FAULTS, .flags = SITE_MODELESS };
	const struct mapping *mapping = spaces_find(&sleuth->spaces, pid, address, time_ns);
	struct stack_text stack;
	const struct spot *spot;

	/* The fault that grows a stack comes before the record of the larger one. */
	if (!mapping &&
	    (mapping = spaces_find(&sleuth->spaces, pid, address, time_ns + NS_PER_MS)) &&
	    !text_equal(mapping->path, "[stack]"))
		mapping = NULL;
	if (mapping) {
		info.cause = mapping->inode                         ? CAUSE_FILE
			     : text_equal(mapping->path, "[stack]") ? CAUSE_STACK
								    : CAUSE_ANONYMOUS;
		if (!text_equal(mapping->path, "//anon"))
			TEXT_COPY(info.detail, basename(mapping->path));
	}
	spot = spot_at(sleuth, pid, ip, time_ns);
	if (spot)
		place_site(&info, spot);
	stack.text[0] = '\0';
	if (spot && !find_site(sleuth, &info))
		add_user_frame(&stack, spot);
	return number_of(sleuth, info, stack.text);
}

void sleuth_tell_hits(struct sleuth *sleuth, enum queue_priority priority)
{
	struct record head = { .type = RECORD_CAUSES, .time_ns = stream_now(sleuth->stream) };
	VEC(struct site_hits) hits = { 0 };

	for (size_t site = 0; site < sleuth->untold.len; site++)
		if (sleuth->untold.at[site])
			*VEC_PUSH(hits) = (struct site_hits){ site, sleuth->untold.at[site] };
	if (hits.len && stream_put(sleuth->stream, priority, &head, sizeof(head), hits.at,
				   hits.len * sizeof(*hits.at)))
		memset(sleuth->untold.at, 0, sleuth->untold.len * sizeof(*sleuth->untold.at));
	VEC_FREE(hits);
}

void sleuth_free(struct sleuth *sleuth)
{
	HASH_CLEAR(hh, sleuth->known);
	VEC_EACH(site, sleuth->numbered) {
		free((*site)->user_stack);
		free(*site);
	}
	VEC_FREE(sleuth->numbered);
	spaces_free(&sleuth->spaces);
	symbols_free(&sleuth->symbols);
	kallsyms_free(&sleuth->kallsyms);
	VEC_FREE(sleuth->untold);
}
