/* Writes the values of keys as people know them. */
#pragma once

#include "base/intern.h"
#include "kernel/host/cgroup.h"
#include "kernel/split/field_form.h"
#include "kernel/split/split_plan.h"

/* What the keys of one split share. Set `root`, which is borrowed, on a zeroed one. */
struct value_names {
	const char *root;
	bool shows_addresses; /* the kernel's too, which are otherwise numbered */
	bool has_devices;
	VEC(struct device_name {
		uint64_t number; /* as the kernel packs it */
		char name[32];
	}) devices;
	struct cgroup_names cgroups;
	struct intern pointers; /* the kernel's, numbered as they appear */
};

void value_names_free(struct value_names *names);

/* For one key. Set the first two on a zeroed one, and then call value_printer_prepare(). */
struct value_printer {
	struct field_form form;    /* owned */
	struct value_names *names; /* borrowed */
	/* To tell apart the values that would read the same. */
	struct intern values, texts;
	VEC(uint32_t) value_ordinals, text_uses;
};

/* Loads all that printing would have to wait for. */
void value_printer_prepare(struct value_printer *printer);
void value_printer_print(struct value_printer *printer, struct split_value value, char *to,
			 size_t size);
void value_printer_free(struct value_printer *printer);
