#include "capture/cause/cause_sites.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "capture/cause/hit_callers.h"
#include "stream/stack_table.h"

/* As the table fills, new sites lose their callers, and then all but their cause. */
enum {
	SITES_WITH_CALLERS = SITES_MAX * 3 / 4,
	SITES_WITH_PLACES = SITES_MAX - (int)SUBJECTS * CAUSES * 8, /* room for every flag */
	SITE_FRAMES_MAX = 160, /* of the user, with the inlined ones */
};

/* What tells one site from another. Only `depth` of the frames count. */
struct site_identity {
	struct site_key key;
	uint32_t site; /* the position of its own frame */
	uint32_t depth;
	uint32_t frames[SITE_FRAMES_MAX]; /* the user's, innermost first */
};

static size_t size_of(const struct site_identity *site)
{
	return offsetof(struct site_identity, frames) + site->depth * sizeof(*site->frames);
}

/* `hit` gives the kernel's frames, and may be NULL. */
static uint32_t add_site(struct cause_sites *sites, const struct site_identity *site,
			 const struct engine_hit *hit)
{
	struct record_site record = { { .type = RECORD_SITE, .time_ns = stream_now(sites->stream) },
				      .key = site->key };
	struct numbered_stack stack = { .depth = 0 };

	for (size_t i = 0; hit && i < hit->kernel_depth; i++)
		stack.at[stack.depth++].frame =
			stack_table_frame(sites->stream, hit->kernel[i], "[kernel]", "", true);
	for (size_t i = 0; i < site->depth; i++)
		stack.at[stack.depth++].frame = site->frames[i];
	stack_table_put(sites->stream, QUEUE_ESSENTIAL, &record.head, sizeof(record), &record.stack,
			&stack);
	(void)VEC_PUSH(sites->unsent);
	return intern_add(&sites->known, site, size_of(site));
}

static uint32_t number_of(struct cause_sites *sites, struct site_identity site,
			  const struct engine_hit *hit)
{
	const size_t count = sites->unsent.len;
	uint32_t number;

	if (intern_find(&sites->known, &site, size_of(&site), &number))
		return number;
	if (count >= SITES_WITH_CALLERS && site.depth)
		site.depth = site.site + 1;
	if (intern_find(&sites->known, &site, size_of(&site), &number))
		return number;
	if (count >= SITES_WITH_PLACES)
		site = (struct site_identity){ .key = { .subject = site.key.subject,
							.cause = site.key.cause,
							.flags = site.key.flags | SITE_LOST } };
	if (intern_find(&sites->known, &site, size_of(&site), &number))
		return number;
	return add_site(sites, &site, site.key.flags & SITE_LOST ? NULL : hit);
}

/* `to_come` addresses follow, for each of which a frame is kept free. */
static void add_frames(const struct cause_sites *sites, struct site_identity *site,
		       const struct named_code *code, bool is_site, size_t to_come)
{
	const uint32_t *frames = sites->names.frames.at + code->first;
	const bool all_fit = site->depth + code->count + to_come <= SITE_FRAMES_MAX;

	if (is_site) {
		site->site = site->depth + (all_fit ? code->owned : 0);
		site->key.frame = frames[code->owned];
	}
	for (size_t i = 0; i < code->count; i++)
		if (all_fit || i == code->owned)
			site->frames[site->depth++] = frames[i];
}

static void name_site_by_callee(struct cause_sites *sites, const struct engine_hit *hit,
				const struct hit_callers *callers, struct site_identity *site)
{
	struct user_address at = { hit->pid, callers->at[callers->site - 1].address, hit->time_ns };
	const struct stack_frame callee = symbolizer_user_frame(&sites->symbolizer, at);

	at.address = callers->at[callers->site].address;
	struct stack_frame frame = symbolizer_user_frame(&sites->symbolizer, at);

	TEXT_FORMAT(frame.function, "(caller of %s)", callee.function);
	site->key.frame = stack_table_frame(sites->stream, frame.function, frame.path, "", false);
}

static void name_site_by_wrapped(struct cause_sites *sites, struct user_address at,
				 struct site_identity *site)
{
	const struct stack_frame frame = symbolizer_user_frame(&sites->symbolizer, at);
	const struct function_text wrapped = code_owner_wrapped(frame.function);

	if (*wrapped.text)
		site->key.frame =
			stack_table_frame(sites->stream, wrapped.text, frame.path, "", false);
}

static void name_callers(struct cause_sites *sites, const struct engine_hit *hit,
			 const struct hit_callers *callers, struct site_identity *site)
{
	const struct named_code *own = &callers->at[callers->site].code;

	for (size_t i = 0; i < callers->depth; i++)
		add_frames(sites, site, &callers->at[i].code, i == callers->site,
			   callers->depth - 1 - i);
	if (callers->site && !own->has_name && own->count == 1 && !own->generated &&
	    callers->at[callers->site - 1].code.has_name)
		name_site_by_callee(sites, hit, callers, site);
	else if (own->has_name && own->count == 1 && !own->generated && own->owner > OWNER_RUNTIME)
		name_site_by_wrapped(sites,
				     (struct user_address){ hit->pid,
							    callers->at[callers->site].address,
							    hit->time_ns },
				     site);
}

static void copy_place(const struct cause_sites *sites, uint32_t from, struct site_identity *to)
{
	const struct site_key key = to->key;

	memcpy(to, intern_key(&sites->known, from), intern_size(&sites->known, from));
	to->key = (struct site_key){ .subject = key.subject,
				     .cause = key.cause,
				     .flags = key.flags | (to->key.flags & SITE_LOST),
				     .frame = to->key.frame };
}

static void check_kernel_names(struct cause_sites *sites, const struct engine_hit *hit)
{
	if (sites->told_of_nameless_kernel || hit->cause != CAUSE_OTHER || !hit->kernel_depth)
		return;
	for (size_t i = 0; i < hit->kernel_depth; i++)
		if (*hit->kernel[i])
			return;
	sites->told_of_nameless_kernel = true;
	stream_say(sites->stream, MESSAGE_WARNING,
		   "waits and migrations count as 'other', because this kernel does not name its "
		   "functions; that takes CONFIG_KALLSYMS");
}

static uint32_t number_of_cause(struct cause_sites *sites, const struct engine_hit *hit,
				struct site_identity site)
{
	/* An empty route makes one class of all later hits here, whoever their callers are. */
	if (hit->registers.ip)
		engine_route_hit(sites->engine, hit, NULL, 0, false);
	if (site.key.cause != CAUSE_OTHER)
		site.key.flags &= ~(uint32_t)SITE_LOST;
	return number_of(sites, site, NULL);
}

struct engine_site cause_sites_place_hit(struct cause_sites *sites, const struct engine_hit *hit)
{
	const bool cause_lost = hit->site_lost && hit->cause == CAUSE_OTHER;
	struct site_identity site = { .key = {
					      .subject = (uint16_t)hit->subject,
					      .cause = (uint16_t)hit->cause,
					      .flags = (uint16_t)((hit->major ? SITE_MAJOR : 0) |
								  (hit->in_kernel ? SITE_KERNEL
										  : 0) |
								  (hit->site_lost ? SITE_LOST : 0) |
								  (cause_lost ? SITE_MODELESS : 0)),
				      } };

	check_kernel_names(sites, hit);
	if (sites->only_causes)
		return (struct engine_site){ number_of_cause(sites, hit, site), false };
	const struct hit_callers callers = hit_callers_find(&sites->names, sites->engine, hit);

	TEXT_COPY(site.key.detail, hit->detail);
	if (hit->origin)
		copy_place(sites, hit->origin - 1, &site);
	else
		name_callers(sites, hit, &callers, &site);
	return (struct engine_site){ number_of(sites, site, hit), callers.doubtful };
}

/* By the names that the kernel gives to anonymous, System V and POSIX shared memory. */
static bool is_shared_memory(const char *path)
{
	return text_starts_with(path, "/dev/zero (deleted)") || text_starts_with(path, "/SYSV") ||
	       text_starts_with(path, "/dev/shm/") || text_starts_with(path, "/memfd:");
}

static enum cause cause_of_mapping(const struct mapping *mapping)
{
	if (is_shared_memory(mapping->path))
		return CAUSE_SHARED_MEMORY;
	if (mapping->inode)
		return CAUSE_FILE;
	return text_equal(mapping->path, "[stack]") ? CAUSE_STACK : CAUSE_ANONYMOUS;
}

uint32_t cause_sites_place_fault(struct cause_sites *sites, pid_t pid, uint64_t ip,
				 uint64_t address, uint64_t time_ns)
{
	struct site_identity site = { .key = { .subject = SUBJECT_FAULTS,
					       .flags = SITE_MODELESS } };
	const struct named_code code =
		sites->only_causes
			? (struct named_code){ 0 }
			: frame_names_find(&sites->names, (struct user_address){ pid, ip, time_ns },
					   FRAMES_WITH_LINES);
	struct address_spaces *spaces = &sites->symbolizer.spaces;
	const struct mapping *mapping = address_spaces_find(spaces, pid, address, time_ns);

	/* The fault that grows a stack comes before the record of the larger one. */
	if (!mapping &&
	    (mapping = address_spaces_find(spaces, pid, address, time_ns + NS_PER_MS)) &&
	    !text_equal(mapping->path, "[stack]"))
		mapping = NULL;
	if (mapping) {
		site.key.cause = (uint16_t)cause_of_mapping(mapping);
		if (!sites->only_causes && !text_equal(mapping->path, "//anon") &&
		    !text_starts_with(mapping->path, "/dev/zero"))
			TEXT_COPY(site.key.detail, basename(mapping->path));
	}
	if (!sites->only_causes && address_spaces_find(spaces, pid, ip, time_ns))
		add_frames(sites, &site, &code, true, 0);
	return number_of(sites, site, NULL);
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
	intern_free(&sites->known);
	frame_names_free(&sites->names);
	symbolizer_free(&sites->symbolizer);
	VEC_FREE(sites->unsent);
}
