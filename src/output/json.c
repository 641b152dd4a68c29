#include "output/json.h"

#include <assert.h>

#include "base/number.h"
#include "base/text.h"

static void put_escaped(buffer *to, const char *text)
{
	char safe[BUFFER_SAFE_SIZE];
	const char *plain = text;

	while (*plain >= ' ' && *plain <= '~' && *plain != '"' && *plain != '\\')
		plain++;
	if (!*plain) {
		buffer_put(to, text);
		return;
	}
	for (const char *at = text_safe(safe, sizeof(safe), text, false); *at; at++) {
		if (*at == '"' || *at == '\\')
			*VEC_PUSH(*to) = '\\';
		*VEC_PUSH(*to) = *at;
	}
}

static void begin_value(struct json *json, const char *key)
{
	if (json->needs_comma)
		buffer_put(json->to, json->spaced ? ", " : ",");
	json->needs_comma = true;
	if (key) {
		buffer_put(json->to, "\"");
		put_escaped(json->to, key);
		buffer_put(json->to, json->spaced ? "\" : " : "\":");
	} else if (json->depth && json->open[json->depth - 1] == JSON_ARRAY_OF_LINES) {
		buffer_put(json->to, "\n");
	}
}

static void put_literal(struct json *json, const char *key, const char *literal)
{
	begin_value(json, key);
	buffer_put(json->to, literal);
}

void json_open(struct json *json, const char *key, enum json_container container)
{
	assert(json->depth < JSON_DEPTH_MAX);
	put_literal(json, key, container == JSON_OBJECT ? "{" : "[");
	json->open[json->depth++] = container;
	json->needs_comma = false;
}

void json_close(struct json *json)
{
	static const char *const endings[] = {
		[JSON_OBJECT] = "}",
		[JSON_ARRAY] = "]",
		[JSON_ARRAY_OF_LINES] = "\n]",
	};

	assert(json->depth);
	buffer_put(json->to, endings[json->open[--json->depth]]);
	json->needs_comma = true;
}

void json_finish(struct json *json)
{
	while (json->depth)
		json_close(json);
	buffer_put(json->to, "\n");
	json->needs_comma = false;
}

void json_number(struct json *json, const char *key, uint64_t number)
{
	put_literal(json, key, number_plain(number).text);
}

void json_number_if(struct json *json, const char *key, bool known, uint64_t number)
{
	put_literal(json, key, known ? number_plain(number).text : "null");
}

void json_decimal(struct json *json, const char *key, const char *digits)
{
	put_literal(json, key, digits);
}

void json_boolean(struct json *json, const char *key, bool truth)
{
	put_literal(json, key, truth ? "true" : "false");
}

void json_text(struct json *json, const char *key, const char *text)
{
	if (text)
		json_joined(json, key, (const char *const[]){ text, NULL });
	else
		put_literal(json, key, "null");
}

void json_joined(struct json *json, const char *key, const char *const texts[])
{
	put_literal(json, key, "\"");
	for (; *texts; texts++)
		put_escaped(json->to, *texts);
	buffer_put(json->to, "\"");
}
