/* What the parts of the export share. */
#pragma once

#include <json.h>

#include "model/model.h"

struct key {
	char text[4 * EVENT_NAME_SIZE + 24];
};

struct export_context {
	const struct model *model;
	struct key *keys; /* by event id; empty for an event that is shown under its parent */
};

struct key export_key(const struct model *model, size_t id);

void add_number(json_object *to, const char *key, uint64_t number);
void add_number_if(json_object *to, const char *key, bool known, uint64_t number);
void add_value(json_object *to, const char *key, struct value value);
void add_bool(json_object *to, const char *key, bool truth);
void add_text(json_object *to, const char *key, const char *text);
json_object *add_child(json_object *to, const char *key, json_object *child);
json_object *append_object(json_object *array);

/* These add their top-level keys. */
void export_windows(json_object *root, const struct export_context *context);
void export_causes(json_object *root, const struct export_context *context);
void export_tasks(json_object *root, const struct export_context *context);
