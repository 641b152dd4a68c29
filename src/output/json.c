#include "output/json.h"

#include <string.h>

#include "base/number.h"

static void put_key(buffer *to, const char *key)
{
	if (to->len && !strchr("{[\n", to->at[to->len - 1]))
		buffer_put(to, ",");
	if (!key)
		return;
	buffer_put(to, "\"");
	buffer_put_json(to, key);
	buffer_put(to, "\":");
}

void put_raw(buffer *to, const char *key, const char *json)
{
	put_key(to, key);
	buffer_put(to, json);
}

void put_number(buffer *to, const char *key, uint64_t number)
{
	put_raw(to, key, number_plain(number).text);
}

void put_number_if(buffer *to, const char *key, bool known, uint64_t number)
{
	put_raw(to, key, known ? number_plain(number).text : "null");
}

void put_bool(buffer *to, const char *key, bool truth)
{
	put_raw(to, key, truth ? "true" : "false");
}

void put_text(buffer *to, const char *key, const char *text)
{
	put_raw(to, key, text ? "\"" : "null");
	if (!text)
		return;
	buffer_put_json(to, text);
	buffer_put(to, "\"");
}

void put_window_values(struct report *report, const struct record_window *window)
{
	for (size_t id = 0; id < RECORD_ITEMS(window, counts); id++) {
		const struct model_event *event = &report->model->events.at[id];
		const struct value value = model_interpret(&event->info, window->counts[id]);
		const char *key = report_key(report, id);
		const bool partial = event->added_ns > window->start_ns || event->info.removed;

		if (*key && !partial)
			put_number_if(&report->buffer, key, status_has_value(value.status),
				      value.number);
	}
}
