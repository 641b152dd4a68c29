/* The inside of the engine, which its own files share. */
#pragma once

#include "base/intern.h"
#include "kernel/engine/bpf/shared/engine.h"
#include "kernel/engine/engine.h"

enum engine_program {
	PROGRAM_FLUSH,
	PROGRAM_NOTE_NAMESPACE,
	PROGRAM_BEGIN_CALIBRATION,
	PROGRAM_END_CALIBRATION,
	PROGRAM_SCHED_SWITCH,
	PROGRAM_SCHED_EXIT_TP,
	PROGRAM_SCHED_MIGRATE_TASK,
	PROGRAM_TASK_NEWTASK,
	PROGRAM_SCHED_PROCESS_EXEC,
	PROGRAM_SCHED_PROCESS_EXIT,
	PROGRAM_TASK_RENAME,
	PROGRAM_CGROUP_ATTACH_TASK,
	PROGRAM_SYS_ENTER,
	PROGRAM_SYS_EXIT,
	PROGRAM_PROBE_POINT,
	PROGRAM_START_POINT,
	PROGRAM_END_POINT,
	PROGRAM_SAMPLE,
	PROGRAM_SAMPLED_POINT,
	PROGRAM_NAME_ADDRESS,
	PROGRAM_FAULT,
	PROGRAM_PAGE_FAULT_USER,
	PROGRAM_PAGE_FAULT_KERNEL,
	PROGRAM_SCHED_WAKING,
	PROGRAM_SURVEY,
	/* These follow interrupts. Each end comes before its start, and they are attached in order.
	 */
	PROGRAM_HRTIMER_EXIT,
	PROGRAM_HRTIMER_ENTRY,
	PROGRAM_TIMER_EXIT,
	PROGRAM_TIMER_ENTRY,
	PROGRAM_IRQ_EXIT,
	PROGRAM_IRQ_ENTRY,
	PROGRAM_SOFTIRQ_EXIT,
	PROGRAM_SOFTIRQ_ENTRY,
	PROGRAM_SOFTIRQ_RAISE,
	PROGRAMS,
};

/* The maps that evtop changes by system call. The others are mapped. */
struct engine_map_fds {
	int counters, wanted, free_slots, tag_outputs, snapshots, probe_roles, suspended;
	int process_notes;
};

/* An array map, mapped. */
struct engine_array {
	unsigned char *at;
	size_t size, count; /* of an element, and of elements */
};

/* The last rows hold empty windows, one for each of these. */
enum engine_calibration {
	CALIBRATE_SYSCALL,
	CALIBRATE_FUNCTION,
	CALIBRATE_USDT,
	CALIBRATE_REGION,
	CALIBRATIONS,
};

/* In place of the event of a lane that has none. */
#define LANE_UNUSED UINT64_MAX

struct lane_counter {
	int cpu, fd;
};

struct engine_lane {
	event_list events;   /* its event, then that one's parts; empty if it counts nothing */
	enum lane_kind kind; /* of the event. A lane of counters can stand in for the other kinds */
	bool tallies_exits;
	VEC(struct lane_counter) counters;
	id_set lacking; /* the CPUs whose PMU has no such event */
	enum counter_health health;
	_Atomic unsigned splits; /* how many read it */
};

struct known_task {
	uint32_t version;
	bool told;
	char told_comm[16];
	bool was_dead;  /* when this sweep began */
	bool took_over; /* its former id has had its last task count */
	/* What its lanes of time have reached while it is absent, which it does not publish: */
	uint64_t waited_ns[TIME_LANES];
	bool has_waited;     /* those have grown since it was last read */
	char timed_comm[16]; /* the name under which the ledger has counted it */
	bool timed;
	uint64_t queued_ns; /* as far as it has been told */
};

/* What engine_flush.c knows of the CPUs. */
struct engine_flushes {
	uint64_t counted[ENGINE_CPU_WORDS]; /* a bit for each of engine->cpus */
	uint64_t departures;   /* how often a flush has found that the tasks had left its CPU */
	VEC(uint64_t) left_at; /* by CPU: that number when it last happened there */
	uint64_t signs;        /* that a task may be running unnoticed, as of the last flush */
	bool had_new_signs;
};

struct engine {
	const struct window_plan *plan;
	const struct stream *stream;
	struct engine_config config;
	event_list events;
	/* As records have them. Splits are opened on another thread, which reads these. */
	_Atomic uint64_t lane_events[ENGINE_LANES];
	struct engine_lane lanes[ENGINE_EVENT_LANES];
	size_t events_given_lanes; /* ever: each keeps a column in the model */
	size_t largest_turn;
	id_set cpus;
	struct engine_flushes flushes;
	bool open;
	bool finished; /* the run has ended, so nothing may be dropped */
	struct bpf_object *object;
	struct bpf_object *cause_object; /* the second copy of config.defers_causes, or NULL */
	_Atomic int
		programs[PROGRAMS]; /* descriptors; negative for those that the run does not need */
	struct engine_map_fds maps;
	struct engine_array state, tasks, windows, rows, columns, fine_buckets, instances;
	struct engine_array hit_classes, hit_causes, hit_routes, kernel_name;
	struct engine_array absences, booked_waits, booked_order, wait_lists, slowest, cpu_totals;
	VEC(int) fds;      /* links */
	VEC(int) slow_fds; /* tracepoints, which take long to close */
	id_set tagged_tracepoints;
	struct engine_causes *causes;       /* or NULL */
	struct engine_functions *functions; /* likewise */
	struct process_ring *process_ring;  /* likewise */

	struct time_ledger *ledger; /* NULL until time is told */
	uint32_t rematches;         /* the state's, at the last survey */
	bool side_is_due; /* the side of booked waits that is not in use has yet to be emptied */
	_Atomic uint64_t *class_sites; /* see engine_class_sites.h */
	VEC(uint64_t) slow_marks;      /* by place: the length of the instance that was last told */

	struct intern control_names; /* of control windows, for splits */
	uint64_t split_lanes; /* a bit for each lane that some split has undertaken to count */
	const split_plan_list *splits; /* those that the run starts with */

	bool lists_all; /* a process that ran or was renamed is told, even if it counted nothing */
	bool task_counts;
	uint64_t totals[ENGINE_LANES];              /* of all tasks, as last read */
	uint64_t exited_totals[ENGINE_EVENT_LANES]; /* inside windows or not */
	uint64_t untold[ENGINE_LANES];              /* of task counts that were dropped */
	bool tells_queued;                          /* task counts end with MEASURE_OF_QUEUED */
	bool has_told_lanes;                        /* since they last changed */
	uint64_t listed_ns; /* on clock_since_boot(): when engine_tell_threads() read /proc */
	VEC(struct known_task) known; /* by slot */
	VEC(uint64_t) known_values;   /* by slot, then by lane: as last read */
	VEC(uint64_t) row_marks;      /* by row: count plus unfinished, when it was last told */
	uint64_t instances_seen;
	uint64_t skipped_runs;
	uint64_t window_costs_ns[CALIBRATIONS]; /* what an empty one adds to its thread's time */
	uint64_t exited_tasks, exited_cpu_ns;
	VEC(uint64_t) words; /* room for building a record */
};

static inline void *engine_at(const struct engine_array *array, size_t index)
{
	return array->at + index * array->size;
}

static inline volatile struct engine_state *engine_state(const struct engine *engine)
{
	return engine_at(&engine->state, 0);
}

/* Tells the programs which CPUs count. Call it before any is attached. */
void engine_choose_cpus(struct engine *engine);
/* Finds the tasks that were on a CPU before they were wanted. Interrupts every CPU. */
void engine_find_running(struct engine *engine);
/* Publishes what running tasks have counted so far, and sets the gate. */
void engine_flush(struct engine *engine, bool open);
/*
 * Runs a program on each CPU that a followed task has been on since the last call with these
 * `departures`, which start from 0.
 */
void engine_run_on_visited(const struct engine *engine, int program, uint64_t *departures);
/* Stops the hooks, so that the memory stands still. */
void engine_stop(struct engine *engine);
/* Hands back the slot of a task that is SLOT_DEAD. */
void engine_release_slot(const struct engine *engine, uint32_t slot);
/* How often the kernel skipped a program because it was already running on that CPU. */
uint64_t engine_skipped_runs(const struct engine *engine);
uint64_t engine_skipped_runs_of(int program);

/* Lanes. The first adds to engine->config, and the others need the programs loaded. */
int engine_assign_lanes(struct engine *engine, const struct engine_request *request,
			struct error *error);
/* Tells the programs which lanes are in use, and for what. */
void engine_publish_lanes(const struct engine *engine);
/* config.event_lanes if the event has none. */
size_t engine_lane_of(const struct engine *engine, size_t event);

static inline bool engine_lane_is_hardware(const struct engine_lane *lane)
{
	return lane->events.len && !event_is_software(lane->events.at);
}

int engine_open_counter(struct engine *engine, size_t index, int cpu, struct error *error);
int engine_open_counters(struct engine *engine, int cpu, struct error *error);
/* Interrupts every CPU. */
bool engine_lane_is_crowded_out(const struct engine_lane *lane);
/* Sets the health of the lanes whose counters the programs have failed to read. */
void engine_judge_counters(struct engine *engine);
void engine_close_lane(struct engine *engine, size_t index);
void engine_close_counters(struct engine *engine);

/* Loads the programs for engine->config, and maps their memory. */
int engine_load(struct engine *engine, size_t rows, size_t wanted, struct error *error);
/* With config.defers_causes, loads the programs that find causes and has them take over. */
int engine_load_causes(struct engine *engine, struct error *error);
/* Gives a new object each of the engine's maps that it declares too, but for those that `own`
 * lists. */
int engine_share_maps(const struct engine *engine, const struct bpf_object *object,
		      const char *const *own, size_t own_count);
void engine_unload(struct engine *engine);
/*
 * Fills in config->kernel_types, and sets *types to a descriptor that must stay open until the
 * object is loaded, or to -1. Returns NULL, with errno, if it fails.
 */
struct bpf_object *engine_open_split_object(struct engine_config *config, int *types);
/* Fails likewise. It has no need of the kernel's types. */
struct bpf_object *engine_open_reader_object(void);
/* For the code with which libbpf refused to open or load an object. */
int engine_explain_failure(int code, struct error *error);

bool engine_needs_program(const struct engine *engine, const struct engine_config *config,
			  enum engine_program program);
struct bpf_program *engine_find_program(const struct bpf_object *object,
					enum engine_program program);

/* Runs a program on a CPU, or with -1 on this thread. Returns its result, or -errno. */
int engine_run(const struct engine *engine, enum engine_program program, int cpu,
	       uint64_t argument);

int engine_run_program(int program, int cpu, uint64_t argument);

/* The kernel's name for what the program hooks into. */
const char *engine_hook_name(enum engine_program program);
/* Attaches the program to its hook, if it was loaded. */
int engine_attach_hook(struct engine *engine, enum engine_program program, struct error *error);
/* Returns the link's descriptor or -errno. The program is told the cookie. */
int engine_link_to_event(const struct engine *engine, enum engine_program program, int event,
			 size_t cookie);
/* A program on a tracepoint runs on every CPU, whichever one its event was opened for. */
int engine_attach_to_event(struct engine *engine, const struct perf_event_attr *attr, pid_t tid,
			   enum engine_program program, size_t probe);
int engine_attach_pairs(struct engine *engine, struct error *error);

/* Functions. These do nothing if the plan has none. The first adds to engine->config. */
int engine_plan_functions(struct engine *engine, const struct target *target, struct error *error);
int engine_attach_functions(struct engine *engine, const struct target *target,
			    struct error *error);
/* Whether the probes fire in the calling thread, as they must for an empty function to count. */
void engine_probe_self(struct engine *engine, bool probed);
void engine_call_empty_function(void);
void engine_pass_empty_pair(void);
/* Adds what cannot be seen of that probe, if it is a function. */
void engine_note_function(const struct engine *engine, size_t probe, struct record_row_note *note);
/* Takes the breakpoints out if that is quick, and otherwise leaves it to the next. */
void engine_stop_functions(struct engine *engine);
void engine_free_functions(struct engine *engine);

/* These do nothing unless config.note_ring_bytes is set. */
int engine_open_process_ring(struct engine *engine, struct error *error);
void engine_free_process_ring(struct engine *engine);

void engine_end_causes(struct engine *engine);

/* Time */

static inline bool engine_has_time(const struct engine *engine)
{
	return engine->config.has_time && engine_state(engine)->can_time;
}

/*
 * For a sweep: gives the ledger the waits that have been booked, and those that are going on. After
 * it, a task that was dead before it has none left. Returns false if some had to stay.
 */
bool engine_gather_waits(struct engine *engine);
/* Finds the sleepers that have begun or ceased to match, if there may be any. */
void engine_rematch_sleepers(struct engine *engine);
/* For each step that a task's lanes of time have made. */
void engine_add_time(struct engine *engine, uint32_t slot, const char *comm, const uint64_t *steps);
struct timed_wait engine_read_wait(const struct engine *engine, const struct engine_wait *wait);

/* Puts an instance on the stream, given a value for each lane. Returns false if it was dropped. */
bool engine_tell_instance(struct engine *engine, size_t row, struct record_window *record,
			  const uint64_t *values);

static inline uint64_t engine_into_run(const struct engine *engine, uint64_t time_ns)
{
	return time_ns > engine->stream->start_ns ? time_ns - engine->stream->start_ns : 0;
}

/* Measures empty windows of each kind that the plan has, into the last rows. */
void engine_calibrate(struct engine *engine);

/* Returns whether there were any. Their rows must be told next, to include them. */
bool engine_tell_new_slowest(struct engine *engine);
