#include "kernel/engine/engine_processes.h"

#include <sys/param.h>

#include "kernel/engine/engine_private.h"
#include "kernel/engine/libbpf.h"
#include "stream/process_record.h"

_Static_assert((int)NOTE_ARGUMENTS_MAX == (int)PROCESS_COMMAND_LINE_SIZE, "a cut must be seen");

struct process_ring {
	struct ring_buffer *ring;
	engine_process_taker *take;
	void *context;
};

static int take_note(void *context, void *data, size_t size)
{
	const struct engine *engine = context;
	const struct process_note *note = data;
	const struct engine_process process = {
		.pid = note->pid,
		.parent = note->parent,
		.birth_ns = note->birth_ns,
		.parent_birth_ns = note->parent ? note->parent_birth_ns : 0,
		.end_ns = note->end_ns ? MAX(engine_into_run(engine, note->end_ns), 1) : 0,
		.cgroup = note->cgroup,
		.uid = note->uid,
		.arguments = note->arguments,
		.size = MIN(note->size, size - sizeof(*note)),
	};

	engine->process_ring->take(engine->process_ring->context, &process);
	return 0;
}

int engine_open_process_ring(struct engine *engine, struct error *error)
{
	if (!engine->config.note_ring_bytes)
		return 0;
	engine->process_ring = alloc_array(1, sizeof(*engine->process_ring));
	engine->process_ring->ring =
		libbpf.ring_buffer__new(engine->maps.process_notes, take_note, engine, NULL);
	return engine->process_ring->ring
		       ? 0
		       : error_from_errno(error, "cannot map the engine's memory");
}

void engine_free_process_ring(struct engine *engine)
{
	if (engine->process_ring)
		libbpf.ring_buffer__free(engine->process_ring->ring);
	free(engine->process_ring);
}

int engine_processes_fd(const struct engine *engine)
{
	return engine->process_ring ? engine->maps.process_notes : -1;
}

void engine_take_processes(struct engine *engine, engine_process_taker *take, void *context)
{
	if (!engine->process_ring)
		return;
	engine->process_ring->take = take;
	engine->process_ring->context = context;
	libbpf.ring_buffer__consume(engine->process_ring->ring);
}

bool engine_mark_threads(const struct engine *engine, thread_mark_list *marks)
{
	const struct engine_state *state = engine_at(&engine->state, 0);
	const size_t used =
		MIN(__atomic_load_n(&state->used, __ATOMIC_RELAXED), engine->tasks.count);

	for (size_t slot = 0; slot < used; slot++) {
		const struct engine_task *task = engine_at(&engine->tasks, slot);
		/* One changes as the task comes onto a CPU, and the other as it leaves. */
		const struct thread_mark mark = {
			__atomic_load_n(&task->tid, __ATOMIC_RELAXED),
			(uint64_t)__atomic_load_n(&task->lane_changes, __ATOMIC_RELAXED) << 32 |
				__atomic_load_n(&task->version, __ATOMIC_RELAXED)
		};

		if (__atomic_load_n(&task->state, __ATOMIC_RELAXED) == SLOT_LIVE)
			*VEC_PUSH(*marks) = (struct thread_mark){
				mark.tid,
				mark.value + __atomic_load_n(&task->birth_ns, __ATOMIC_RELAXED)
			};
	}
	return !__atomic_load_n(&state->lost_tasks, __ATOMIC_RELAXED);
}
