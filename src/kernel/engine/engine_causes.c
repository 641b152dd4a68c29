/* Attaches the programs that gather causes, and reads their snapshots and counts. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel/engine/engine_private.h"
#include "kernel/perf/perf.h"

struct attachment {
	int fd;
	int cpu; /* -1 for all */
};

struct engine_causes {
	VEC(struct attachment) attachments;
	struct ring_buffer *ring;
	VEC(struct why_snapshot) taken;
	uint32_t slot_sites[WHY_SLOTS]; /* plus one; 0 until the slot's snapshot has come */
	bool slot_idle[WHY_SLOTS];      /* it had no hit in the last round */
	size_t slots_known;
};

static int keep(struct engine *engine, int cpu, int fd)
{
	if (fd >= 0)
		*VEC_PUSH(engine->causes->attachments) = (struct attachment){ fd, cpu };
	return fd;
}

static int attach_faults(struct engine *engine, int cpu)
{
	/* The start goes last, so that no fault is seen to start but not to end. */
	static const uint64_t events[] = {
		[FAULT_STARTS] = PERF_COUNT_SW_PAGE_FAULTS,
		[FAULT_MINOR] = PERF_COUNT_SW_PAGE_FAULTS_MIN,
		[FAULT_MAJOR] = PERF_COUNT_SW_PAGE_FAULTS_MAJ,
	};
	int fd = 0;

	for (size_t i = ARRAY_LEN(events); i-- > 0 && fd >= 0;) {
		const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
						      .config = events[i],
						      .sample_period = 1,
						      .sample_type = PERF_SAMPLE_ADDR };
		const struct bpf_link_create_opts options = { .sz = sizeof(options),
							      .perf_event.bpf_cookie = i };

		fd = keep(engine, cpu, perf_open(&attr, (struct perf_place){ -1, cpu }, -1));
		if (fd >= 0)
			fd = keep(engine, cpu,
				  DYNLIB(bpf_link_create)(engine_program(engine, "on_fault"), fd,
							  BPF_PERF_EVENT, &options));
	}
	return fd == -ENODEV ? 0 : fd; /* offline */
}

static int take_one(void *context, void *snapshot, size_t size)
{
	struct engine_causes *causes = context;

	if (size >= sizeof(struct why_snapshot))
		memcpy(VEC_PUSH(causes->taken), snapshot, sizeof(struct why_snapshot));
	/* Ends this turn, which a busy producer could otherwise make endless. */
	return causes->taken.len < WHY_RING_BYTES / sizeof(struct why_snapshot) ? 0 : -EAGAIN;
}

int engine_start_causes(struct engine *engine, struct error *error)
{
	static const char *const hooks[] = { "on_sched_migrate_task", "on_page_fault_user",
					     "on_page_fault_kernel" };
	int code;

	engine->causes = alloc_array(1, sizeof(*engine->causes));
	engine->causes->ring = DYNLIB(ring_buffer__new)(engine_map(engine, "snapshots"), take_one,
							engine->causes, NULL);
	code = engine->causes->ring ? 0 : -errno;
	for (size_t i = 0; i < ARRAY_LEN(hooks) && code >= 0; i++)
		if (engine_program(engine, hooks[i]) >= 0)
			code = keep(engine, -1,
				    DYNLIB(bpf_raw_tracepoint_open)(
					    NULL, engine_program(engine, hooks[i])));
	for (size_t i = 0; i < engine->cpus.len && code >= 0; i++)
		code = attach_faults(engine, engine->cpus.at[i]);
	if (code < 0) {
		engine_end_causes(engine);
		return error_set(error, -code, "cannot attach the programs that find causes: %s",
				 strerror(-code));
	}
	((struct engine_state *)engine_at(&engine->state, 0))->why = 1;
	return engine_map(engine, "snapshots");
}

/* The events of a whole CPU do not survive its going offline. */
void engine_add_cpu_to_causes(struct engine *engine, int cpu)
{
	struct engine_causes *causes = engine->causes;
	size_t kept = 0;

	VEC_EACH(attachment, causes->attachments)
		if (attachment->cpu == cpu)
			close(attachment->fd);
		else
			causes->attachments.at[kept++] = *attachment;
	causes->attachments.len = kept;
	if (ids_contain(&engine->cpus, cpu))
		attach_faults(engine, cpu);
}

void engine_take_hits(struct engine *engine)
{
	engine->causes->taken.len = 0;
	DYNLIB(ring_buffer__consume)(engine->causes->ring);
}

static enum cause cause_of(const struct why_hit *hit)
{
	static const enum cause known[] = {
		[HIT_YIELD] = CAUSE_YIELD,
		[HIT_PREEMPTED] = CAUSE_PREEMPTED,
		[HIT_IDLE] = CAUSE_KERNEL_IDLE,
		[HIT_ANONYMOUS] = CAUSE_FIRST_TOUCH,
		[HIT_FILE] = CAUSE_FILE,
		[HIT_COPY] = CAUSE_COPY_ON_WRITE,
		[HIT_STACK] = CAUSE_STACK,
		[HIT_INVALID] = CAUSE_INVALID,
		[HIT_TOUCH_OR_COPY] = CAUSE_ANONYMOUS,
	};

	if (hit->kind != HIT_FILE && (hit->flags & HIT_MAJOR))
		return CAUSE_SWAP;
	/* Shared anonymous memory is a file inside the kernel. */
	if (hit->kind == HIT_FILE && text_equal(hit->detail, "dev/zero"))
		return CAUSE_FIRST_TOUCH;
	return known[hit->kind];
}

static void find_site(struct engine_causes *causes, const struct why_snapshot *snapshot,
		      const struct engine_cause_client *client)
{
	const struct why_hit *raw = &snapshot->hit;
	struct engine_hit hit = {
		.subject = (enum subject)raw->subject,
		.cause = cause_of(raw),
		.cause_in_stack = raw->kind == HIT_WAIT || raw->kind == HIT_MOVE,
		.major = raw->flags & HIT_MAJOR,
		.in_kernel = raw->flags & HIT_IN_KERNEL,
		.detail = raw->detail,
		.origin = raw->last_switch ? causes->slot_sites[raw->last_switch - 1] : 0,
		.pid = raw->pid,
		.time_ns = snapshot->time_ns,
		.registers = { raw->ip, raw->sp, raw->frame_pointer, raw->link },
		.code = raw->code,
		.code_size = raw->code_size,
		.stack = snapshot->stack,
		.stack_size = snapshot->stack_size,
		.alike_size = WHY_SCANNED_BYTES,
	};

	/* That of a failed fault would be the stack of whatever came next. */
	if (raw->kind != HIT_INVALID)
		memcpy(hit.kernel, snapshot->kernel, sizeof(hit.kernel));
	causes->slots_known += !causes->slot_sites[snapshot->slot];
	causes->slot_sites[snapshot->slot] = 1 + client->find_site(client->context, &hit);
}

void engine_count_hits(struct engine *engine, const struct engine_cause_client *client)
{
	struct engine_causes *causes = engine->causes;
	struct engine_state *state = engine_at(&engine->state, 0);
	const bool crowded = causes->slots_known > WHY_SLOTS / 4;

	VEC_EACH(snapshot, causes->taken)
		find_site(causes, snapshot, client);
	for (size_t index = 0; index < WHY_SLOTS; index++) {
		struct why_slot *slot = engine_at(&engine->why_slots, index);
		const uint64_t hits =
			causes->slot_sites[index]
				? __atomic_exchange_n(&slot->hits, 0, __ATOMIC_RELAXED)
				: 0;

		if (hits) {
			client->add_hits(client->context, causes->slot_sites[index] - 1, hits);
		} else if (crowded && causes->slot_sites[index] && causes->slot_idle[index]) {
			causes->slot_sites[index] = 0;
			causes->slots_known--;
			__atomic_store_n(&slot->hash, 0, __ATOMIC_RELEASE);
		}
		causes->slot_idle[index] = causes->slot_sites[index] && !hits;
	}
	for (enum subject subject = 0; subject < SUBJECTS; subject++) {
		const uint64_t hits =
			__atomic_exchange_n(&state->unexplained[subject], 0, __ATOMIC_RELAXED);

		if (hits)
			client->add_hits(client->context,
					 client->find_unknown_site(client->context, subject), hits);
	}
}

void engine_end_causes(struct engine *engine)
{
	struct engine_causes *causes = engine->causes;

	if (!causes)
		return;
	VEC_EACH(attachment, causes->attachments)
		close(attachment->fd);
	VEC_FREE(causes->attachments);
	VEC_FREE(causes->taken);
	DYNLIB(ring_buffer__free)(causes->ring);
	free(causes);
	engine->causes = NULL;
}
