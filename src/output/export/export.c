#include "output/export/export.h"

#include "base/text.h"
#include "model/losses.h"
#include "model/metric.h"
#include "model/overhead.h"
#include "model/topdown_share.h"
#include "output/export/export_parts.h"

static struct key *make_keys(const struct model *model)
{
	struct key *keys = alloc_array(model->events.len, sizeof(*keys));

	for (size_t id = 0; id < model->events.len; id++)
		keys[id] = export_key(model, id);
	return keys;
}

static void add_reading(json_object *to, struct value value)
{
	add_text(to, "status", status_name(value.status));
	add_value(to, "value", value);
	add_number(to, "enabled_ns", value.enabled_ns);
	add_number(to, "running_ns", value.running_ns);
}

static void add_cpus(json_object *to, const struct model *model, const struct model_event *event)
{
	json_object *cpus = add_child(to, "per_cpu", json_object_new_array());

	add_number(to, "per_cpu_since_ns", event->added_ns);
	for (size_t cell = 0; cell < event->cells.len; cell++) {
		json_object *cpu;

		if (!model_cell_exists(model, event, cell))
			continue;
		cpu = append_object(cpus);
		add_number(cpu, "cpu",
			   (uint64_t)model->slots.at[event->info.slot_first + cell].cpu);
		add_reading(cpu, model_cell_value(event, cell, SPAN_RUN));
	}
}

static void add_parts(json_object *to, const struct model *model, size_t id)
{
	json_object *parts = NULL;

	VEC_EACH(event, model->events) {
		json_object *part;

		if (event->info.role != ROLE_PART || event->info.parent != id)
			continue;
		if (!parts)
			parts = add_child(to, "parts", json_object_new_array());
		part = append_object(parts);
		add_text(part, "name", event->info.name);
		add_reading(part, model_value(event, SPAN_RUN));
	}
}

static void add_topdown(json_object *to, const struct model *model, size_t id)
{
	struct value *values = alloc_array(model->events.len, sizeof(*values));
	const struct metric_basis basis = { model, values, model_span_ns(model, SPAN_RUN), false };
	struct metric metric;

	for (size_t other = 0; other < model->events.len; other++)
		values[other] = model_value(&model->events.at[other], SPAN_RUN);
	if (metric_compute(&basis, id, &metric) && metric.topdown) {
		json_object *share = add_child(to, "topdown", json_object_new_object());

		add_text(share, "category", metric.topdown);
		add_child(share, "percent", json_object_new_double(metric.value));
	}
	free(values);
}

static void add_event(json_object *to, const struct export_context *context, size_t id)
{
	const struct model *model = context->model;
	const struct model_event *event = &model->events.at[id];
	const struct model_event *by_cpu = model_by_cpu(model, event);
	const struct event_info *info = &event->info;
	struct value whole;
	const bool has_whole = model_whole(event, &whole);

	add_text(to, "name", info->name);
	add_text(to, "key", context->keys[id].text);
	add_reading(to, model_value(event, SPAN_RUN));
	add_number_if(to, "whole_run", has_whole, whole.number);
	add_text(to, "source", event_source_name(info->source));
	add_text(to, "note", model_note(model, event).text);
	add_text(to, "unit", info->nanoseconds ? "ns" : info->unit);
	if (info->scale > 0)
		add_child(to, "scale", json_object_new_double(info->scale));
	if (info->cgroup[0])
		add_text(to, "cgroup", info->cgroup);
	add_number(to, "added_ns", event->added_ns);
	add_bool(to, "removed", info->removed);
	add_number_if(to, "removed_ns", info->removed, event->removed_ns);
	if (by_cpu && info->kind != EVENT_TOOL)
		add_cpus(to, model, by_cpu);
	add_parts(to, model, id);
	if (topdown_event_of(info->canonical) != TOPDOWN_EVENTS)
		add_topdown(to, model, id);
}

static void add_run(json_object *to, const struct model *model)
{
	static const char *const kinds[] = {
		[TARGET_COMMAND] = "command", [TARGET_PROCESSES] = "processes",
		[TARGET_THREADS] = "threads", [TARGET_CPUS] = "cpus",
		[TARGET_SYSTEM] = "system",   [TARGET_OWN] = "own",
	};
	const struct end_info *end = &model->end;

	add_number(to, "format", EXPORT_FORMAT);
	add_bool(to, "complete", model->ended);
	add_bool(to, "narrowed", model->run.narrowed);
	add_text(to, "target_kind", kinds[model->run.kind]);
	add_text(to, "target", model->run.target);
	add_child(to, "started", json_object_new_int64(model->run.started));
	add_number(to, "elapsed_ns", model_span_ns(model, SPAN_RUN));
	add_number(to, "delay_ns", model->delay_ns);
	add_number(to, "open_ns", model->spans[SPAN_RUN].open_to_ns);
	add_number_if(to, "exit_status", end->reaped,
		      end->signal ? 128 + (uint64_t)end->signal : (uint64_t)end->exit_code);
	add_number_if(to, "signal", end->reaped && end->signal, (uint64_t)end->signal);
	add_text(to, "signal_name", model_signal_name(model).text);
	add_number_if(to, "user_ns", end->reaped, end->user_ns);
	add_number_if(to, "system_ns", end->reaped, end->system_ns);
}

static void add_machine(json_object *root, const struct machine_info *machine)
{
	json_object *to =
		add_child(root, "machine", machine->cpus ? json_object_new_object() : NULL);

	if (!to)
		return;
	add_text(to, "kernel", machine->kernel);
	add_text(to, "architecture", machine->architecture);
	add_text_or_null(to, "cpu", machine->cpu);
	add_number(to, "cpus", machine->cpus);
}

static void add_losses(json_object *root, const struct model *model)
{
	json_object *counts = add_child(root, "lost", json_object_new_object());
	json_object *sizes = add_child(root, "loss_sizes", json_object_new_object());
	loss_list losses = losses_list(model);

	VEC_EACH(loss, losses) {
		json_object *size;

		add_number(counts, loss->key, loss->count);
		if (!loss->count)
			continue;
		size = add_child(sizes, loss->key, json_object_new_object());
		add_number_if(size, "size", loss->whole, loss_size(loss));
		add_number_if(size, "of", loss->whole, loss->whole);
		add_text(size, "unit", loss->time_noun ? "ns" : "");
		add_text(size, "text", loss_describe(loss, LOSS_SENTENCE).text);
	}
	VEC_FREE(losses);
}

static void add_overhead(json_object *root, const struct model *model)
{
	const struct overhead overhead = overhead_of(model);
	json_object *to =
		add_child(root, "overhead", overhead.cpu_ns ? json_object_new_object() : NULL);

	if (!to)
		return;
	add_number(to, "estimate_ns", overhead.cpu_ns);
	add_number_if(to, "target_cpu_ns", overhead.of_cpu_time, overhead.of_ns);
}

/* What the causes and the splits of several runs add up to. */
static void add_sums(json_object *to, const struct model_event *event)
{
	struct value whole;
	const bool has_whole = model_whole(event, &whole);

	add_value(to, "sum", model_value(event, SPAN_RUN));
	add_text(to, "sum_status", status_name(model_value(event, SPAN_RUN).status));
	add_number_if(to, "whole_run_sum", has_whole, whole.number);
}

json_object *export_make_with(const struct model *model, const struct model *sum,
			      const judgement_list *judgements)
{
	const struct export_context last = { model, make_keys(model) };
	const struct export_context all = { sum ?: model, make_keys(sum ?: model) };
	json_object *root = json_object_new_object(), *list;

	add_run(root, model);
	add_number(root, "runs", sum ? sum->runs : 1);
	add_machine(root, &model->machine);
	list = add_child(root, "events", json_object_new_array());
	for (size_t id = 0; id < model->events.len; id++) {
		if (!last.keys[id].text[0])
			continue;
		json_object *event = append_object(list);

		add_event(event, &last, id);
		if (sum)
			add_sums(event, &sum->events.at[id]);
	}
	export_time(root, &all);
	export_windows(root, &all);
	export_tasks(root, &last);
	export_causes(root, &all);
	export_splits(root, &all);
	export_budgets(root, judgements);
	add_losses(root, all.model);
	add_overhead(root, all.model);
	free(last.keys);
	free(all.keys);
	return root;
}

json_object *export_make(const struct model *model)
{
	return export_make_with(model, NULL, NULL);
}

void export_print(json_object *root, FILE *out)
{
	const char *text = json_object_to_json_string_ext(
		root,
		JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE);

	if (!text)
		alloc_give_up();
	fprintf(out, "%s\n", text);
	json_object_put(root);
}

void export_write(const struct model *model, FILE *out)
{
	export_print(export_make(model), out);
}
