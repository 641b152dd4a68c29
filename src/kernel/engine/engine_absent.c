/* Stands in for the engine in a build with NO_BPF=1. None can be opened, so the rest do nothing. */
#include <errno.h>

#include "kernel/engine/causes/engine_causes.h"
#include "kernel/engine/engine.h"
#include "kernel/engine/engine_processes.h"
#include "kernel/engine/reader/engine_reader.h"
#include "kernel/engine/split/engine_split.h"

int engine_check(struct error *error)
{
	error_describe(error, "this evtop was built without BPF");
	error_advise(error, "Build it again without NO_BPF=1; that takes clang and libbpf.");
	return -ENOTSUP;
}

/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

int engine_open(struct engine **opened, const struct engine_request *request, struct error *error)
{
	return engine_check(error);
}

int engine_reader_open(struct engine_reader **opened, struct error *error)
{
	return engine_check(error);
}

void engine_reader_close(struct engine_reader *reader)
{
}

bool engine_reader_gather(struct engine_reader *reader, uint64_t *words, size_t count)
{
	return false;
}

int engine_reader_size(const struct engine_reader *reader, const char *type)
{
	return -1;
}

int engine_reader_offset(const struct engine_reader *reader, const char *type, const char *member)
{
	return -1;
}

void engine_free(struct engine *engine)
{
}

const event_list *engine_events(const struct engine *engine)
{
	return NULL;
}

void engine_add_events(struct engine *engine, event_list *events, size_t first_id)
{
}

void engine_remove_event(struct engine *engine, size_t id)
{
}

void engine_set_gate(struct engine *engine, bool open)
{
}

void engine_add_cpu(struct engine *engine, int cpu)
{
}

void engine_finish(struct engine *engine)
{
}

int engine_processes_fd(const struct engine *engine)
{
	return -1;
}

void engine_take_processes(struct engine *engine, engine_process_taker *take, void *context)
{
}

bool engine_mark_threads(const struct engine *engine, thread_mark_list *marks)
{
	return false;
}

void engine_read(struct engine *engine)
{
}

void engine_sweep(struct engine *engine)
{
}

size_t engine_largest_turn(const struct engine *engine)
{
	return 0;
}

bool engine_counts_hardware(const struct engine *engine)
{
	return false;
}

bool engine_total_on_cpu(const struct engine *engine, size_t event, int cpu, uint64_t *value)
{
	return false;
}

uint64_t engine_total_unnarrowed(const struct engine *engine, size_t event)
{
	return 0;
}

struct engine_total engine_total(const struct engine *engine, size_t event)
{
	return (struct engine_total){ 0 };
}

void engine_tell_threads(struct engine *engine, const struct target *target)
{
}

void engine_losses(const struct engine *engine, struct losses *lost)
{
}

void engine_tell_overhead(struct engine *engine)
{
}

int engine_start_time(struct engine *engine, struct time_ledger *ledger, struct error *error)
{
	return engine_check(error);
}

void engine_cut_waits(struct engine *engine)
{
}

bool engine_has_opened_window(const struct engine *engine)
{
	return false;
}

void engine_tell_slowest(struct engine *engine)
{
}

void engine_tell_rows(struct engine *engine)
{
}

void engine_tell_windows(struct engine *engine)
{
}

enum window_kind engine_describe_row(const struct engine *engine, size_t row, char *name,
				     size_t size)
{
	return WINDOW_REGION;
}

int engine_send_tags(const struct engine *engine, int cpu, int fd)
{
	return -ENOTSUP;
}

int engine_tag_samples(struct engine *engine, const struct perf_event_attr *attr, int fd)
{
	return -ENOTSUP;
}

bool engine_read_tag(const struct engine *engine, const uint64_t *period,
		     struct engine_open_rows *open)
{
	return false;
}

void engine_set_control_window(struct engine *engine, const char *name)
{
}

int engine_split_open(struct engine_split **opened, struct engine *engine,
		      const struct split_plan *plan, struct error *error)
{
	return engine_check(error);
}

void engine_split_free(struct engine_split *split)
{
}

void engine_split_tell(struct engine_split *split, uint32_t number, enum queue_priority priority)
{
}

uint64_t engine_split_nested_hits(const struct engine_split *split)
{
	return 0;
}

void engine_split_flush(struct engine_split *split)
{
}

void engine_split_add_cpu(struct engine_split *split, int cpu)
{
}

int engine_start_sites(struct engine *engine, struct error *error)
{
	return engine_check(error);
}

int engine_start_causes(struct engine *engine, struct error *error)
{
	return engine_check(error);
}

void engine_add_cpu_to_causes(struct engine *engine, int cpu)
{
}

void engine_take_hits(struct engine *engine)
{
}

void engine_place_hits(struct engine *engine, const struct engine_cause_client *client)
{
}

size_t engine_route_hit(struct engine *engine, const struct engine_hit *hit,
			const struct engine_word *words, size_t count, bool doubtful)
{
	return 0;
}

void engine_count_hits(struct engine *engine, const struct engine_cause_client *client)
{
}
/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
