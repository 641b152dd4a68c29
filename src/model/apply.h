/*
 * The handlers that model_apply() has in other files. Each gets a record that is at least as long
 * as its fixed part, and returns as model_apply() does.
 */
#pragma once

#include "model/model.h"

#define TERMINATE(array) ((array)[sizeof(array) - 1] = '\0')

/* In apply_windows.c. */
int apply_gate(struct model *model, const struct record *head);
int apply_window(struct model *model, const struct record *head);
int apply_empty_window(struct model *model, const struct record *head);
int apply_row(struct model *model, const struct record *head);
int apply_overhead(struct model *model, const struct record *head);
int apply_row_note(struct model *model, const struct record *head);
int apply_instance(struct model *model, const struct record *head);

/* In names.c. */
int apply_name(struct model *model, const struct record *head);

/* In frames.c. */
int apply_frame(struct model *model, const struct record *head);
int apply_late_name(struct model *model, const struct record *head);
int apply_instruction(struct model *model, const struct record *head);
int apply_stack(struct model *model, const struct record *head);

/* In sites.c. */
int apply_why(struct model *model, const struct record *head);
int apply_site(struct model *model, const struct record *head);
int apply_causes(struct model *model, const struct record *head);
/* Brings the sites that have that frame up to date. */
void sites_take_late_name(struct model *model, uint32_t frame);

/* In profile.c. */
int apply_sampling(struct model *model, const struct record *head);
int apply_scope(struct model *model, const struct record *head);
int apply_sample(struct model *model, const struct record *head);

/* In splits.c. */
int apply_split(struct model *model, const struct record *head);
int apply_split_row(struct model *model, const struct record *head);
int apply_split_counts(struct model *model, const struct record *head);

/* In apply_time.c. */
int apply_timing(struct model *model, const struct record *head);
int apply_slowest_limit(struct model *model, const struct record *head);
int apply_time(struct model *model, const struct record *head);

/* In processes.c. */
int apply_process(struct model *model, const struct record *head);

/* In apply_task_counts.c. */
int apply_task_counts(struct model *model, const struct record *head);
