#include "compare/document.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "output/export/export.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define REMEDY "Give the file that --export-json or evtop record wrote."

static int check_export(json_object *root, const char *name, struct error *error)
{
	const long double format = document_number_or_zero(root, "format");

	if (format > (int)EXPORT_FORMAT) {
		error_describe(error,
			       "'%s' is an export in format %Lg, and this evtop reads format %d",
			       name, format, EXPORT_FORMAT);
		error_advise(error, "Read it with a newer evtop.");
		return -ENOTSUP;
	}
	if (format == (int)EXPORT_FORMAT &&
	    json_object_is_type(document_member(root, "events"), json_type_array) &&
	    document_member(root, "elapsed_ns"))
		return 0;
	error_describe(error, "'%s' is not the export of a run: it is %s", name,
		       document_member(root, "changes")         ? "the result of a comparison"
		       : document_member(root, "counter-value") ? "what -j prints"
		       : document_member(root, "type") ? "what report --format jsonl prints"
						       : "some other JSON");
	error_advise(error, REMEDY);
	return -EINVAL;
}

static size_t line_at(const char *text, size_t offset)
{
	size_t line = 1;

	for (size_t i = 0; i < offset; i++)
		line += text[i] == '\n';
	return line;
}

int document_parse(json_object **parsed, const char *name, const char *text, size_t size,
		   struct error *error)
{
	const size_t mark = strlen(BYTE_ORDER_MARK);
	const size_t start = size >= mark && memcmp(text, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
	json_tokener *tokener = json_tokener_new();
	int code = -EBADMSG;

	if (!tokener)
		alloc_give_up();
	json_object *root = json_tokener_parse_ex(tokener, text + start, (int)(size - start));
	const enum json_tokener_error fault = json_tokener_get_error(tokener);
	const size_t end = start + json_tokener_get_parse_end(tokener);

	json_tokener_free(tokener);
	if (fault == json_tokener_continue) {
		error_describe(error, "'%s' ends in the middle of its JSON", name);
		error_advise(error, "Copy it again, or export the run again.");
	} else if (fault) {
		error_describe(error, "'%s' is not valid JSON: %s on line %zu", name,
			       json_tokener_error_desc(fault), line_at(text, end));
		error_advise(error, REMEDY);
	} else if (!(code = check_export(root, name, error)) && end < size) {
		code = error_set(error, EBADMSG, "'%s' goes on after its export, on line %zu", name,
				 line_at(text, end));
		error_advise(error, "Keep each export in a file of its own.");
	}
	if (code)
		json_object_put(root);
	else
		*parsed = root;
	return code;
}

json_object *document_member(json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

const char *document_as_text(json_object *value)
{
	return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "";
}

const char *document_text(json_object *object, const char *key)
{
	return document_as_text(document_member(object, key));
}

bool document_is_true(json_object *object, const char *key)
{
	json_object *value = document_member(object, key);

	return json_object_is_type(value, json_type_boolean) && json_object_get_boolean(value);
}

/* Tools such as jq write large integers back with an exponent. */
bool document_as_number(json_object *value, long double *number)
{
	const double rough = json_object_get_double(value);

	if (json_object_is_type(value, json_type_int))
		*number = rough < 0 ? (long double)json_object_get_int64(value)
				    : (long double)json_object_get_uint64(value);
	else if (json_object_is_type(value, json_type_double) && fabs(rough) <= (double)UINT64_MAX)
		*number = rough;
	else
		return false;
	return true;
}

bool document_number(json_object *object, const char *key, long double *number)
{
	return document_as_number(document_member(object, key), number);
}

long double document_number_or_zero(json_object *object, const char *key)
{
	long double number = 0;

	document_number(object, key, &number);
	return number;
}

size_t document_length(json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

json_object *document_item(json_object *array, size_t index)
{
	return index < document_length(array) ? json_object_array_get_idx(array, index) : NULL;
}
