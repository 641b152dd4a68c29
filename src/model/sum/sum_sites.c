/* Adds up causes. Each run numbers its own frames and sites, so they are matched by their text. */
#include <string.h>

#include "base/text.h"
#include "model/sum/sum_parts.h"

/* A site's kernel frames are those of any one of its hits, so they do not tell sites apart. */
struct site_name {
	struct site_info info;
	uint64_t user_frames; /* a hash of their texts */
};

static void name_site(struct site_name *name, const struct model *run,
		      const struct cause_site *site)
{
	const struct frame_numbers stack = site_stack(&run->why, site);

	memset(name, 0, sizeof(*name));
	memcpy(&name->info, &site->info, SITE_INFO_SIZE);
	for (size_t i = 0; i < stack.len; i++) {
		const struct frame_text frame = frames_text(&run->frames, stack.at[i]);
		const char *const texts[] = { frame.function, frame.path, frame.source };

		for (size_t text = 0; !frame.kernel && text < ARRAY_LEN(texts); text++)
			name->user_frames = text_hash(name->user_frames, texts[text]);
	}
}

static uint32_t number_frame(struct run_sum *sum, struct frame_text frame)
{
	struct frame_table *table = &sum->model.frames;
	const uint32_t key[] = {
		intern_add(&table->texts, frame.function, strlen(frame.function)),
		intern_add(&table->texts, frame.path, strlen(frame.path)),
		intern_add(&table->texts, frame.source, strlen(frame.source)),
		frame.kernel,
		frame.inlined,
	};
	const uint32_t position = intern_add(&sum->frames, key, sizeof(key));

	if (position == table->frames.len)
		*VEC_PUSH(table->frames) = (struct stored_frame){ .function = key[0],
								  .path = key[1],
								  .source = key[2],
								  .kernel = frame.kernel,
								  .inlined = frame.inlined };
	return position + 1;
}

/* Returns its position. `site` lends a new one its stack. */
static uint32_t find_site(const struct addition *addition, const struct site_name *name,
			  const struct cause_site *site)
{
	const struct frame_numbers stack = site_stack(&addition->run->why, site);
	struct run_sum *sum = addition->sum;
	struct site_table *why = &sum->model.why;
	const uint32_t position = intern_add(&sum->site_keys, name, sizeof(*name));

	if (position < why->sites.len)
		return position;
	*VEC_PUSH(why->sites) = (struct cause_site){
		.info = name->info,
		.place = intern_add(&why->places, &name->info, SITE_INFO_SIZE),
		.first_frame = (uint32_t)why->stacked.len,
		.depth = site->depth,
		.first_caller = site->first_caller,
		.stack_size = site->stack_size,
	};
	for (size_t i = 0; i < stack.len; i++)
		*VEC_PUSH(why->stacked) =
			number_frame(sum, frames_text(&addition->run->frames, stack.at[i]));
	return position;
}

/* Past the limit, a new site keeps its cause and loses its place, as in a single run. */
static uint32_t number_site(const struct addition *addition, const struct cause_site *site)
{
	const struct run_sum *sum = addition->sum;
	struct site_name name;
	uint32_t position;

	name_site(&name, addition->run, site);
	if (sum->model.why.sites.len < SITES_MAX ||
	    intern_find(&sum->site_keys, &name, sizeof(name), &position))
		return find_site(addition, &name, site);
	memset(&name, 0, sizeof(name));
	name.info.subject = site->info.subject;
	name.info.cause = site->info.cause;
	name.info.flags = site->info.flags | SITE_LOST;
	return find_site(addition, &name, &(struct cause_site){ 0 });
}

void sum_sites(struct addition *addition)
{
	const struct site_table *from = &addition->run->why;
	struct site_table *to = &addition->sum->model.why;

	to->asked |= from->asked;
	if (*from->note)
		TEXT_COPY(to->note, from->note);
	for (size_t i = 0; i < from->sites.len; i++) {
		const uint32_t position = number_site(addition, &from->sites.at[i]);

		to->sites.at[position].hits += from->sites.at[i].hits;
		addition->sites[i + 1] = position + 1;
	}
}
