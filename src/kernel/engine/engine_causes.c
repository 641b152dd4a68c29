/* Attaches the programs that gather causes, and reads their snapshots and counts. */
#include "kernel/engine/engine_causes.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel/engine/engine_private.h"
#include "kernel/engine/libbpf.h"
#include "kernel/perf/perf.h"

struct attachment {
	int fd;
	int cpu; /* -1 for all */
};

struct engine_causes {
	VEC(struct attachment) attachments;
	struct ring_buffer *ring;
	VEC(struct hit_snapshot) taken;
	uint32_t class_sites[HIT_CLASSES]; /* plus one; 0 until its snapshot has come */
	bool class_idle[HIT_CLASSES];      /* it had no hit in the last round */
	size_t classes_known;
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
				  libbpf.bpf_link_create(engine->programs[PROGRAM_FAULT], fd,
							 BPF_PERF_EVENT, &options));
	}
	return fd == -ENODEV ? 0 : fd; /* offline */
}

static int take_one(void *context, void *snapshot, size_t size)
{
	struct engine_causes *causes = context;

	if (size >= sizeof(struct hit_snapshot))
		memcpy(VEC_PUSH(causes->taken), snapshot, sizeof(struct hit_snapshot));
	/* Ends this turn, which a busy producer could otherwise make endless. */
	return causes->taken.len < HIT_RING_BYTES / sizeof(struct hit_snapshot) ? 0 : -EAGAIN;
}

/* Returns its descriptor. */
static int open_ring(struct engine *engine)
{
	const uint32_t first = 0;
	const int fd = keep(engine, -1,
			    libbpf.bpf_map_create(BPF_MAP_TYPE_RINGBUF, "snapshot_ring", 0, 0,
						  HIT_RING_BYTES, NULL));

	if (fd < 0)
		return fd;
	engine->causes->ring = libbpf.ring_buffer__new(fd, take_one, engine->causes, NULL);
	if (!engine->causes->ring ||
	    libbpf.bpf_map_update_elem(engine->maps.snapshots, &first, &fd, BPF_ANY))
		return -errno;
	return fd;
}

int engine_start_causes(struct engine *engine, struct error *error)
{
	static const enum engine_program hooks[] = { PROGRAM_SCHED_MIGRATE_TASK,
						     PROGRAM_PAGE_FAULT_USER,
						     PROGRAM_PAGE_FAULT_KERNEL };

	engine->causes = alloc_array(1, sizeof(*engine->causes));
	const int ring = open_ring(engine);
	int code = ring;

	for (size_t i = 0; i < ARRAY_LEN(hooks) && code >= 0; i++)
		if (engine->programs[hooks[i]] >= 0)
			code = keep(
				engine, -1,
				libbpf.bpf_raw_tracepoint_open(NULL, engine->programs[hooks[i]]));
	for (size_t i = 0; i < engine->cpus.len && code >= 0; i++)
		code = attach_faults(engine, engine->cpus.at[i]);
	if (code < 0) {
		engine_end_causes(engine);
		return error_set(error, -code, "cannot attach the programs that find causes: %s",
				 strerror(-code));
	}
	engine_state(engine)->causes = 1;
	return ring;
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
	libbpf.ring_buffer__consume(engine->causes->ring);
}

static enum cause cause_of(const struct hit *hit)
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

static void find_site(struct engine_causes *causes, const struct hit_snapshot *snapshot,
		      const struct engine_cause_client *client)
{
	const struct hit *raw = &snapshot->hit;
	struct engine_hit hit = {
		.subject = (enum subject)raw->subject,
		.cause = cause_of(raw),
		.cause_in_stack = raw->kind == HIT_WAIT || raw->kind == HIT_MOVE,
		.major = raw->flags & HIT_MAJOR,
		.in_kernel = raw->flags & HIT_IN_KERNEL,
		.detail = raw->detail,
		.origin = raw->last_switch ? causes->class_sites[raw->last_switch - 1] : 0,
		.pid = raw->pid,
		.time_ns = snapshot->time_ns,
		.registers = { raw->ip, raw->sp, raw->frame_pointer, raw->link },
		.code = raw->code,
		.code_size = raw->code_size,
		.stack = snapshot->stack,
		.stack_size = snapshot->stack_size,
		.alike_size = HIT_SCANNED_BYTES,
	};

	/* That of a failed fault would be the stack of whatever came next. */
	if (raw->kind != HIT_INVALID)
		memcpy(hit.kernel, snapshot->kernel, sizeof(hit.kernel));
	causes->classes_known += !causes->class_sites[snapshot->class];
	causes->class_sites[snapshot->class] = 1 + client->find_site(client->context, &hit);
}

void engine_count_hits(struct engine *engine, const struct engine_cause_client *client)
{
	struct engine_causes *causes = engine->causes;
	volatile struct engine_state *state = engine_state(engine);
	const bool crowded = causes->classes_known > HIT_CLASSES / 4;

	VEC_EACH(snapshot, causes->taken)
		find_site(causes, snapshot, client);
	for (size_t index = 0; index < HIT_CLASSES; index++) {
		struct hit_class *class = engine_at(&engine->hit_classes, index);
		const uint64_t hits =
			causes->class_sites[index]
				? __atomic_exchange_n(&class->hits, 0, __ATOMIC_RELAXED)
				: 0;

		if (hits) {
			client->add_hits(client->context, causes->class_sites[index] - 1, hits);
		} else if (crowded && causes->class_sites[index] && causes->class_idle[index]) {
			causes->class_sites[index] = 0;
			causes->classes_known--;
			__atomic_store_n(&class->hash, 0, __ATOMIC_RELEASE);
		}
		causes->class_idle[index] = causes->class_sites[index] && !hits;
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
	libbpf.ring_buffer__free(causes->ring);
	free(causes);
	engine->causes = NULL;
}
