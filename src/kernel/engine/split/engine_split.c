/* Loads and attaches the programs of a split. */
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "kernel/engine/libbpf.h"
#include "kernel/engine/split/engine_split_private.h"
#include "kernel/perf/perf.h"
#include "kernel/split/syscall_arguments.h"

_Static_assert((int)SPLIT_KEYS == SPLIT_KEYS_MAX && (int)SPLIT_ROWS == SPLIT_ROWS_MAX &&
		       (int)SPLIT_SUBJECTS == SPLIT_SUBJECTS_MAX &&
		       (int)SPLIT_SCRATCHES <= HIT_SCRATCHES,
	       "the records state the programs' limits");

/* For each hook: the program that takes its hits, and one more that it may need. */
static const char *const program_names[][2] = {
	[HOOK_TRACEPOINT] = { "on_point" },
	[HOOK_SAMPLE] = { "on_sample" },
	[HOOK_SWITCH] = { "on_sched_switch" },
	[HOOK_LANE] = { "on_sched_switch", "on_sched_process_exit" },
	[HOOK_SYSCALL] = { "on_sys_exit", "on_sys_enter" },
};

static enum split_hook hook_of(const struct event *event)
{
	if (event->info.kind == EVENT_TRACEPOINT)
		return HOOK_TRACEPOINT;
	if (event_is(event, PERF_COUNT_SW_CONTEXT_SWITCHES) && !event->attr.exclude_kernel)
		return HOOK_SWITCH;
	return event->info.kind == EVENT_SOFTWARE && !event->info.nanoseconds ? HOOK_SAMPLE
									      : HOOK_LANE;
}

static bool has_source(const struct split_config *config, enum split_source source)
{
	for (size_t key = 0; key < SPLIT_KEYS; key++)
		if (config->keys[key].source == source)
			return true;
	return false;
}

static bool reads_arguments(const struct split_config *config)
{
	return has_source(config, SPLIT_PATH) || has_source(config, SPLIT_FD);
}

/* NULL if it needs no such program. */
static const char *program_name(const struct split_config *config, size_t which)
{
	return config->hook == HOOK_SYSCALL && which && !reads_arguments(config)
		       ? NULL
		       : program_names[config->hook][which];
}

static struct split_config config_of(const struct split_layout *layout, enum split_hook hook)
{
	struct split_config config = { .sum = layout->sum, .weight = layout->weight, .hook = hook };

	memcpy(config.keys, layout->keys, sizeof(config.keys));
	config.record_size = layout->sum.source || layout->weight.source ? layout->record_size : 0;
	for (size_t key = 0; key < SPLIT_KEYS; key++)
		if (layout->keys[key].size)
			config.record_size = layout->record_size;
	return config;
}

static struct split_load *find_load(struct engine_split *split, const struct split_config *config)
{
	const bool shares = config->hook == HOOK_TRACEPOINT && !config->is_filtered;

	VEC_EACH(load, split->loads)
		if (shares && load->targets.len < ENGINE_EVENT_LANES &&
		    !memcmp(&load->config, config, offsetof(struct split_config, subjects)) &&
		    load->config.at_switch == config->at_switch && !load->config.is_filtered &&
		    load->config.counts_lane == config->counts_lane)
			return load;
	struct split_load *load = VEC_PUSH(split->loads);

	load->config = *config;
	load->config.rows_limit = split_plan_rows_limit(split->plan);
	return load;
}

static int add_event(struct engine_split *split, const struct split_target *target,
		     struct error *error)
{
	struct engine *engine = split->engine;
	const size_t lane = engine_lane_of(engine, target->id);
	const bool has_lane = lane < engine->config.event_lanes;
	const struct event_info *asked =
		target->id < engine->events.len ? &engine->events.at[target->id].info : NULL;
	struct split_config config = config_of(&target->layout, hook_of(&target->event));

	config.at_switch = text_equal(target->event.info.canonical, "sched:sched_switch");
	config.is_filtered = config.hook == HOOK_TRACEPOINT &&
			     (target->event.filter[0] || target->event.info.modes) &&
			     !(has_lane && engine_state(engine)->tallied[TALLY_SWITCH] >> lane & 1);
	config.counts_lane = has_lane && engine->config.lane_kinds[lane] == LANE_ADDED &&
			     !(engine->split_lanes >> lane & 1);
	if (asked && !status_has_value(asked->status)) {
		error_describe(error, "%s cannot be split, since it is %s: %s", asked->name,
			       status_name(asked->status), asked->note);
		error_advise(error, "Leave it out. `evtop list` shows what can be counted here.");
		return -ENOTSUP;
	}
	if (!has_lane && (config.is_filtered || config.hook == HOOK_LANE)) {
		error_describe(error, "%s cannot be split, since it is not counted by task",
			       target->event.info.name);
		if (event_is_software(&target->event))
			error_advise(error,
				     "At most %d events are, of which %d can be added later.",
				     ENGINE_EVENT_LANES, ENGINE_SPARE_LANES);
		else
			error_advise(
				error,
				"That takes a counter of its own. Name it first, or count fewer hardware events.");
		return -ENOTSUP;
	}
	struct split_load *load = find_load(split, &config);

	if (config.counts_lane)
		engine->split_lanes |= UINT64_C(1) << lane;
	if (has_lane)
		engine->lanes[lane].splits++;
	load->config.lanes[load->config.subjects++] = (uint8_t)lane;
	*VEC_PUSH(load->targets) = target;
	return 0;
}

static void add_syscalls(struct engine_split *split)
{
	const struct split_target *target = split->plan->targets.at;
	const struct engine_config *engine_config = &split->engine->config;
	struct split_load *load = VEC_PUSH(split->loads);

	load->config = config_of(&target->layout, HOOK_SYSCALL);
	load->config.rows_limit = split_plan_rows_limit(split->plan);
	*VEC_PUSH(load->targets) = target;
	VEC_EACH(number, split->plan->syscalls) {
		const uint32_t row = *number < ENGINE_SYSCALLS
					     ? engine_config->syscall_rows[*number]
					     : engine_config->foreign_row;
		struct split_call call = syscall_arguments_find((uint32_t)*number);

		call.flags |= CALL_IS_SPLIT;
		if (row)
			load->config.calls[row - 1] = call;
	}
}

static struct bpf_map *own_map(const struct split_load *load, const char *name)
{
	return libbpf.bpf_object__find_map_by_name(load->object, name);
}

static void size_maps(const struct engine *engine, struct split_load *load)
{
	const struct split_config *config = &load->config;
	const uint32_t site_scratches = has_source(config, SPLIT_SITE) ? SPLIT_SCRATCHES : 1;

	load->memory_size = offsetof(struct split_memory, text);
	for (size_t key = 0; key < SPLIT_KEYS; key++)
		if (split_source_has_bytes(config->keys[key].source))
			load->memory_size = sizeof(struct split_memory);
	libbpf.bpf_map__set_value_size(own_map(load, "split_memory"), (uint32_t)load->memory_size);
	libbpf.bpf_map__set_max_entries(own_map(load, "scratches"), site_scratches);
	libbpf.bpf_map__set_max_entries(own_map(load, "mapping_searches"), site_scratches);
	libbpf.bpf_map__set_max_entries(own_map(load, "call_entries"),
					reads_arguments(config) ? engine->config.slots : 1);
	libbpf.bpf_map__set_max_entries(own_map(load, "lane_marks"),
					config->hook == HOOK_LANE ? engine->config.slots : 1);
}

static int program_fd(const struct split_load *load, const char *name)
{
	return libbpf.bpf_program__fd(libbpf.bpf_object__find_program_by_name(load->object, name));
}

static int load_programs(const struct engine *engine, struct split_load *load, struct error *error)
{
	const struct split_config *config = &load->config;
	static const char *const own[] = { "scratches", "mapping_searches" };
	const bool flushes = config->is_filtered || config->hook == HOOK_LANE;
	const char *const wanted[] = { program_name(config, 0), program_name(config, 1),
				       flushes ? "flush" : NULL };
	struct engine_config shared = engine->config;
	int types, code;

	if (!(load->object = engine_open_split_object(&shared, &types)))
		return engine_explain_failure(-errno, error);
	for (struct bpf_program *program = NULL;
	     (program = libbpf.bpf_object__next_program(load->object, program));)
		libbpf.bpf_program__set_autoload(program, false);
	for (size_t i = 0; i < ARRAY_LEN(wanted); i++)
		if (wanted[i])
			libbpf.bpf_program__set_autoload(
				libbpf.bpf_object__find_program_by_name(load->object, wanted[i]),
				true);
	size_maps(engine, load);
	if (!(code = engine_share_maps(engine, load->object, own, ARRAY_LEN(own))) &&
	    !(code = libbpf.bpf_map__set_initial_value(own_map(load, ".rodata"), &shared,
						       sizeof(shared))) &&
	    !(code = libbpf.bpf_map__set_initial_value(own_map(load, ".rodata.split"), config,
						       sizeof(*config))))
		code = libbpf.bpf_object__load(load->object);
	file_close(&types);
	if (code)
		return engine_explain_failure(code, error);
	void *memory = mmap(NULL, load->memory_size, PROT_READ | PROT_WRITE, MAP_SHARED,
			    libbpf.bpf_map__fd(own_map(load, "split_memory")), 0);

	if (memory == MAP_FAILED)
		return error_from_errno(error, "cannot map the memory of a split");
	load->memory = memory;
	load->program = program_fd(load, wanted[0]);
	load->flush = flushes ? program_fd(load, "flush") : -1;
	return 0;
}

/* The program runs on every CPU, and its event need not count for that. */
static int attach_tracepoint(struct engine_split *split, const struct split_load *load,
			     size_t subject)
{
	const struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					      .config =
						      load->targets.at[subject]->event.attr.config,
					      .disabled = 1 };
	int fd = perf_open(&attr, (struct perf_place){ -1, sched_getcpu() }, -1);

	if (fd < 0)
		return fd;
	*VEC_PUSH(split->slow_fds) = fd;
	if ((fd = libbpf_link_to_event(load->program, fd, subject)) < 0)
		return fd;
	*VEC_PUSH(split->slow_fds) = fd;
	return 0;
}

static int attach_sampler(struct engine_split *split, const struct split_load *load, int cpu)
{
	const struct perf_event_attr *asked = &load->targets.at[0]->event.attr;
	const struct perf_event_attr attr = { .type = asked->type,
					      .config = asked->config,
					      .exclude_user = asked->exclude_user,
					      .exclude_kernel = asked->exclude_kernel,
					      .sample_period = 1 };
	struct split_sampler sampler = { cpu, perf_open(&attr, (struct perf_place){ -1, cpu }, -1),
					 -1 };

	if (sampler.event < 0)
		return sampler.event == -ENODEV ? 0 : sampler.event; /* offline */
	sampler.link = libbpf_link_to_event(load->program, sampler.event, 0);
	*VEC_PUSH(split->samplers) = sampler;
	return sampler.link < 0 ? sampler.link : 0;
}

static int attach_hooks(struct engine_split *split, const struct split_load *load)
{
	for (size_t i = 0; i < ARRAY_LEN(*program_names) && program_name(&load->config, i); i++) {
		const int fd = libbpf.bpf_raw_tracepoint_open(
			NULL, program_fd(load, program_name(&load->config, i)));

		if (fd < 0)
			return fd;
		*VEC_PUSH(split->fds) = fd;
	}
	return 0;
}

/* A lane that has been counting since before the split starts from where it stands. */
static void mark_lanes(const struct engine *engine, const struct split_load *load)
{
	const int marks = libbpf.bpf_map__fd(own_map(load, "lane_marks"));

	for (uint32_t slot = 0; slot < engine->tasks.count && slot < engine_state(engine)->used;
	     slot++) {
		const struct engine_task *task = engine_at(&engine->tasks, slot);
		const uint64_t mark[] = { __atomic_load_n(&task->birth_ns, __ATOMIC_RELAXED) + 1,
					  __atomic_load_n(
						  &task->lanes[load->config.lanes[0]].published,
						  __ATOMIC_RELAXED) };

		libbpf.bpf_map_update_elem(marks, &slot, mark, BPF_ANY);
	}
}

static int attach(struct engine_split *split, const struct split_load *load, struct error *error)
{
	const enum split_hook hook = load->config.hook;
	int code = 0;

	if (hook == HOOK_LANE)
		mark_lanes(split->engine, load);
	if (hook != HOOK_TRACEPOINT && hook != HOOK_SAMPLE)
		code = attach_hooks(split, load);
	for (size_t i = 0; hook == HOOK_TRACEPOINT && i < load->targets.len && !code; i++)
		code = attach_tracepoint(split, load, i);
	for (size_t i = 0; hook == HOOK_SAMPLE && i < split->engine->cpus.len && !code; i++)
		code = attach_sampler(split, load, split->engine->cpus.at[i]);
	return code ? error_set(error, -code, "cannot attach the program that splits %s: %s",
				split->plan->info.name, strerror(-code))
		    : 0;
}

int engine_split_open(struct engine_split **opened, struct engine *engine,
		      const struct split_plan *plan, struct error *error)
{
	struct engine_split *split = alloc_array(1, sizeof(*split));
	int code = 0;

	split->engine = engine;
	split->plan = plan;
	if (plan->of_syscalls)
		add_syscalls(split);
	for (size_t i = 0; !plan->of_syscalls && i < plan->targets.len && !code; i++)
		code = add_event(split, &plan->targets.at[i], error);
	if (!code && split->loads.len > ENGINE_SPLIT_LOADS_MAX) {
		error_describe(
			error,
			"the events of %s have those keys in %zu different places, and one --by can have %d",
			plan->info.name, split->loads.len, ENGINE_SPLIT_LOADS_MAX);
		error_advise(error, "Name fewer events.");
		code = -E2BIG;
	}
	for (size_t i = 0; i < split->loads.len && !code; i++)
		if (!(code = load_programs(engine, &split->loads.at[i], error)))
			code = attach(split, &split->loads.at[i], error);
	if (code)
		engine_split_free(split);
	else
		*opened = split;
	return code;
}

void engine_split_flush(struct engine_split *split)
{
	VEC_EACH(load, split->loads)
		if (load->flush >= 0)
			engine_run_on_visited(split->engine, load->flush, &load->departures);
}

uint64_t engine_split_nested_hits(const struct engine_split *split)
{
	uint64_t hits = 0;

	VEC_EACH(load, split->loads)
		if (load->config.hook == HOOK_TRACEPOINT)
			hits += engine_skipped_runs_of(load->program);
	return hits;
}

static void close_samplers(struct engine_split *split, int cpu)
{
	VEC_EACH(sampler, split->samplers) {
		if (cpu >= 0 && sampler->cpu != cpu)
			continue;
		file_close(&sampler->link);
		file_close(&sampler->event);
	}
}

/* The events of a whole CPU do not survive its going offline. */
void engine_split_add_cpu(struct engine_split *split, int cpu)
{
	close_samplers(split, cpu);
	VEC_EACH(load, split->loads)
		if (load->config.hook == HOOK_SAMPLE && ids_contain(&split->engine->cpus, cpu))
			attach_sampler(split, load, cpu);
}

void engine_split_free(struct engine_split *split)
{
	close_samplers(split, -1);
	VEC_EACH(fd, split->fds)
		close(*fd);
	VEC_EACH(load, split->loads) {
		if (load->memory)
			munmap(load->memory, load->memory_size);
		libbpf.bpf_object__close(load->object);
		for (size_t i = 0; i < load->config.subjects; i++)
			if (load->config.lanes[i] < split->engine->config.event_lanes)
				split->engine->lanes[load->config.lanes[i]].splits--;
		VEC_FREE(load->targets);
		VEC_FREE(load->rows);
		VEC_FREE(load->others);
	}
	perf_close_in_background(split->slow_fds.at, split->slow_fds.len);
	VEC_FREE(split->loads);
	VEC_FREE(split->fds);
	VEC_FREE(split->slow_fds);
	VEC_FREE(split->samplers);
	free(split);
}
