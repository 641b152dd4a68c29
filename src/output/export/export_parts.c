#include "output/export/export_parts.h"

#include "base/text.h"

/* One name may be counted twice, in two cgroups say. The second is then "name#2". */
struct key export_key(const struct model *model, size_t id)
{
	const struct event_info *info = &model->events.at[id].info;
	struct key key = { "" };
	size_t uses = 1;

	if (info->role != ROLE_MAIN)
		return key;
	for (size_t other = 0; other < id; other++)
		uses += model->events.at[other].info.role == ROLE_MAIN &&
			text_equal(model->events.at[other].info.name, info->name);
	text_safe(key.text, sizeof(key.text), info->name, false);
	if (uses > 1)
		TEXT_APPEND(key.text, "#%zu", uses);
	return key;
}

void add_number(json_object *to, const char *key, uint64_t number)
{
	json_object_object_add(to, key, json_object_new_uint64(number));
}

void add_number_if(json_object *to, const char *key, bool known, uint64_t number)
{
	json_object_object_add(to, key, known ? json_object_new_uint64(number) : NULL);
}

void add_value(json_object *to, const char *key, struct value value)
{
	add_number_if(to, key, status_has_value(value.status), value.number);
}

void add_bool(json_object *to, const char *key, bool truth)
{
	json_object_object_add(to, key, json_object_new_boolean(truth));
}

/* json-c passes invalid UTF-8 through. */
void add_text(json_object *to, const char *key, const char *text)
{
	char safe[4 * PROCESS_COMMAND_LINE_SIZE]; /* the longest of all texts */

	json_object_object_add(to, key,
			       json_object_new_string(text_safe(safe, sizeof(safe), text, false)));
}

void add_text_or_null(json_object *to, const char *key, const char *text)
{
	if (*text)
		add_text(to, key, text);
	else
		add_child(to, key, NULL);
}

void add_stack(json_object *to, const char *key, const struct model *model,
	       const struct cause_site *site)
{
	const struct frame_numbers frames =
		site ? site_stack(&model->why, site) : (struct frame_numbers){ NULL, 0 };
	json_object *stack = add_child(to, key, json_object_new_array());

	for (size_t i = 0; i < frames.len; i++) {
		const struct frame_text frame = frames_text(&model->frames, frames.at[i]);
		json_object *entry = append_object(stack);

		add_bool(entry, "kernel", frame.kernel);
		add_text_or_null(entry, "function", frame.function);
		if (frame.kernel)
			continue;
		add_text_or_null(entry, "source", frame.source);
		add_text_or_null(entry, "object", frame.object);
		if (frame.inlined)
			add_bool(entry, "inlined", true);
	}
}

json_object *add_child(json_object *to, const char *key, json_object *child)
{
	json_object_object_add(to, key, child);
	return child;
}

json_object *append_object(json_object *array)
{
	json_object *object = json_object_new_object();

	json_object_array_add(array, object);
	return object;
}
