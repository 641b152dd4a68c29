/* What the parts of the export share. */
#pragma once

#include <json.h>

#include "budget/judgement.h"
#include "model/time/time_split.h"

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
void add_text_or_null(json_object *to, const char *key, const char *text);
/* It is empty for a NULL site. */
void add_stack(json_object *to, const char *key, const struct model *model,
	       const struct cause_site *site);
json_object *add_child(json_object *to, const char *key, json_object *child);
json_object *append_object(json_object *array);

/* "running_ns" */
struct number export_part_key(enum time_part part);
/* A new object with those parts and their total. */
json_object *export_time_parts(const uint64_t parts[TIME_PARTS]);
/* Adds the key "time", which is null unless it was `measured`. Frees the split. */
void export_split(json_object *to, const struct model *model, struct time_split split,
		  bool measured);

/* These add their top-level keys. */
void export_time(json_object *root, const struct export_context *context);
void export_windows(json_object *root, const struct export_context *context);
void export_causes(json_object *root, const struct export_context *context);
void export_splits(json_object *root, const struct export_context *context);
/* `judgements` may be NULL. */
void export_budgets(json_object *root, const judgement_list *judgements);
void export_tasks(json_object *root, const struct export_context *context);
