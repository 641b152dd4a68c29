/* The keys of --by that an event or syscalls have. */
#pragma once

#include "event/event.h"
#include "event/split_key.h"
#include "kernel/resolve/resolve.h"
#include "kernel/split/field_form.h"

/* Both append to a list that the caller frees, also after a failure. */
int split_keys_of_event(struct machine *machine, const struct event_info *event,
			split_key_list *keys, struct error *error);
void split_keys_of_syscalls(split_key_list *keys);

struct split_subject_keys {
	const struct event_info *event;    /* NULL for syscalls */
	const struct field_source *fields; /* NULL unless it is a tracepoint */
};

/* Says why a key does not apply, or which there are. The caller frees form->expression. */
int split_keys_find(struct split_subject_keys subject, const char *name, struct field_form *form,
		    struct error *error);
/* Likewise, for a key of which `use`, such as "--sum", needs a quantity. */
int split_keys_find_quantity(struct split_subject_keys subject, const char *name, const char *use,
			     struct field_form *form, struct error *error);
