/* Attaches the programs that gather causes, and reads their snapshots and counts. */
#include "kernel/engine/causes/engine_causes.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "kernel/engine/causes/engine_class_sites.h"
#include "kernel/engine/causes/engine_routes.h"
#include "kernel/engine/causes/kernel_names.h"
#include "kernel/engine/libbpf.h"
#include "kernel/perf/perf.h"

struct attachment {
	int fd;
	int cpu; /* -1 for all */
};

_Static_assert((int)HIT_KERNEL_FRAMES == ENGINE_KERNEL_FRAMES && (int)HIT_STEPS == ENGINE_WORDS_MAX,
	       "engine_causes.h states the programs' limits");

struct known_class {
	uint32_t site; /* plus one; 0 until the class has been described */
	bool scanned;  /* its hits had no route, so later ones will be of another class */
	bool doubtful; /* as in struct engine_site */
	bool quiet;    /* it had no hit in the last round */
	bool held;     /* in this round, some task's switch or migration is of it */
	bool retired;  /* new hits no longer find it, and after a round it is free */
};

struct engine_causes {
	VEC(struct attachment) attachments;
	struct ring_buffer *ring;
	VEC(uint64_t) taken; /* snapshots, each as long as its stack */
	struct kernel_names names;
	struct engine_routes routes;
	struct known_class classes[HIT_CLASSES];
	size_t classes_known;
	uint64_t fetched[HIT_STACK_BYTES / sizeof(uint64_t)]; /* a sleeping task's stack */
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
	const bool has_user_hook = engine->programs[PROGRAM_PAGE_FAULT_USER] >= 0;
	int fd = 0;

	for (size_t i = ARRAY_LEN(events); i-- > 0 && fd >= 0;) {
		const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
						      .config = events[i],
						      .exclude_user =
							      i == FAULT_STARTS && has_user_hook,
						      .sample_period = 1,
						      .sample_type = PERF_SAMPLE_ADDR };
		int event = perf_open(&attr, (struct perf_place){ -1, cpu }, -1);

		fd = event < 0 ? event
			       : keep(engine, cpu,
				      libbpf_link_to_event(engine->programs[PROGRAM_FAULT], event,
							   i));
		/* The link holds the event, and descriptors add up over many CPUs. */
		file_close(&event);
	}
	return fd == -ENODEV ? 0 : fd; /* offline */
}

static size_t words_in(const struct hit_snapshot *snapshot)
{
	return howmany(offsetof(struct hit_snapshot, stack) + snapshot->stack_size,
		       sizeof(uint64_t));
}

/* A record that is too short to be one was only sent to wake this thread. */
static int take_one(void *context, void *snapshot, size_t size)
{
	struct engine_causes *causes = context;
	const size_t at = causes->taken.len;

	if (size >= offsetof(struct hit_snapshot, stack)) {
		VEC_RESIZE(causes->taken, at + words_in(snapshot));
		memcpy(causes->taken.at + at, snapshot, size);
	}
	/* Ends this turn, which a busy producer could otherwise make endless. */
	return causes->taken.len < HIT_RING_BYTES / sizeof(uint64_t) ? 0 : -EAGAIN;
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

int engine_start_sites(struct engine *engine, struct error *error)
{
	engine->causes = alloc_array(1, sizeof(*engine->causes));
	engine->causes->routes.entries = engine_at(&engine->hit_routes, 0);
	const int ring = open_ring(engine);

	if (ring >= 0)
		return ring;
	engine_end_causes(engine);
	return error_set(error, -ring, "cannot make the ring for stacks: %s", strerror(-ring));
}

int engine_start_causes(struct engine *engine, struct error *error)
{
	static const enum engine_program hooks[] = { PROGRAM_SCHED_MIGRATE_TASK,
						     PROGRAM_PAGE_FAULT_USER,
						     PROGRAM_PAGE_FAULT_KERNEL };
	const int loaded = engine_load_causes(engine, error);
	const int ring = loaded ? loaded : engine_start_sites(engine, error);
	int code = ring;

	if (!engine->causes)
		return ring;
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
	if (engine_state(engine)->causes && ids_contain(&engine->cpus, cpu))
		attach_faults(engine, cpu);
}

void engine_take_hits(struct engine *engine)
{
	engine->causes->taken.len = 0;
	libbpf.ring_buffer__consume(engine->causes->ring);
}

/* Leaves out those of the tracing itself. */
static void name_kernel_frames(struct engine *engine, const struct hit_cause *cause,
			       struct engine_hit *hit)
{
	/* The stack of a failed fault would be that of whatever came next. */
	for (size_t i = 0; i < HIT_KERNEL_FRAMES && cause->kernel[i] && cause->kind != HIT_INVALID;
	     i++) {
		const char *name =
			kernel_names_find(&engine->causes->names, engine, cause->kernel[i] - 1);

		hit->kernel[hit->kernel_depth++] = name;
		if (strstr(name, "bpf_trace_") || text_starts_with(name, "__traceiter_"))
			hit->kernel_depth = 0;
	}
}

static enum cause cause_of(const struct hit_cause *cause, const struct engine_hit *hit)
{
	static const enum cause known[HIT_KINDS] = {
		[HIT_YIELD] = CAUSE_YIELD,
		[HIT_PREEMPTED] = CAUSE_PREEMPTED,
		[HIT_IDLE] = CAUSE_IDLE,
		[HIT_EXIT] = CAUSE_EXIT,
		[HIT_ANONYMOUS] = CAUSE_FIRST_TOUCH,
		[HIT_FILE] = CAUSE_FILE,
		[HIT_SHARED] = CAUSE_SHARED_MEMORY,
		[HIT_COPY] = CAUSE_COPY_ON_WRITE,
		[HIT_STACK] = CAUSE_STACK,
		[HIT_NUMA_HINT] = CAUSE_NUMA_HINT,
		[HIT_INVALID] = CAUSE_INVALID,
		[HIT_TOUCH_OR_COPY] = CAUSE_ANONYMOUS,
	};

	if (cause->kind == HIT_WAIT)
		return cause_of_wait(hit->kernel, hit->kernel_depth);
	if (cause->kind == HIT_MOVE)
		return cause_of_migration(hit->kernel, hit->kernel_depth,
					  (struct moved_task){ cause->flags & HIT_IN_EXEC,
							       cause->flags & HIT_ALLOWED_HERE });
	if (hit->major && cause->kind != HIT_FILE && cause->kind != HIT_UNKNOWN)
		return CAUSE_SWAP;
	return known[cause->kind];
}

static struct engine_hit describe_cause(struct engine *engine, const struct hit_cause *cause)
{
	struct engine_hit hit = {
		.subject = (enum subject)cause->subject,
		.major = cause->flags & HIT_MAJOR,
		.in_kernel = cause->flags & HIT_IN_KERNEL,
		.left_by_choice = cause->kind == HIT_WAIT || cause->kind == HIT_YIELD,
		.detail = "",
	};

	name_kernel_frames(engine, cause, &hit);
	hit.cause = cause_of(cause, &hit);
	return hit;
}

/* Memory with no name is a file inside the kernel, whose name would only mislead. */
static void describe_detail(struct engine_hit *hit, const struct hit *raw)
{
	const bool huge = text_equal(raw->detail, "anon_hugepage");

	if (hit->subject != SUBJECT_FAULTS || !(huge || text_equal(raw->detail, "dev/zero")))
		hit->detail = raw->detail;
	else if (huge && hit->cause == CAUSE_FILE)
		hit->cause = CAUSE_FIRST_TOUCH;
}

static void place_class(struct engine *engine, uint32_t index, const struct engine_hit *hit,
			const struct engine_cause_client *client)
{
	const struct engine_site site = client->find_site(client->context, hit);

	engine_class_sites_set(engine, index, site.number);
	engine->causes->classes_known++;
	engine->causes->classes[index] = (struct known_class){
		.site = site.number + 1,
		.doubtful = site.doubtful,
		.scanned = hit->snapshot && hit->snapshot->hit.callers >= CALLERS_SCANNED,
	};
}

/* Returns its size, which is 0 if the task has run since the survey, and may have changed it. */
static size_t fetch_sleeping_stack(struct engine *engine, const struct hit_snapshot *snapshot)
{
	const struct hit *raw = &snapshot->hit;
	const struct engine_absence *absence = engine_at(&engine->absences, raw->slot);
	const struct iovec to = { engine->causes->fetched, sizeof(engine->causes->fetched) };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address */
	const struct iovec from = { (void *)(uintptr_t)raw->sp, to.iov_len };
	const ssize_t size = process_vm_readv(raw->pid, &to, 1, &from, 1, 0);

	return size > 0 && __atomic_load_n(&absence->since_ns, __ATOMIC_SEQ_CST) > ABSENCE_ENDING &&
			       __atomic_load_n(&absence->left_ns, __ATOMIC_SEQ_CST) <=
				       snapshot->time_ns
		       ? (size_t)size
		       : 0;
}

static void place_snapshot(struct engine *engine, const struct hit_snapshot *snapshot,
			   const struct engine_cause_client *client)
{
	const struct hit *raw = &snapshot->hit;
	struct engine_hit hit = describe_cause(engine, &raw->cause);

	describe_detail(&hit, raw);
	hit.origin = raw->last_switch ? engine->causes->classes[raw->last_switch - 1].site : 0;
	hit.site_lost = raw->last_switch > HIT_SITES;
	hit.pid = raw->pid;
	hit.time_ns = snapshot->time_ns;
	hit.registers =
		(struct engine_registers){ raw->ip, raw->sp, raw->frame_pointer, raw->link };
	hit.code = raw->code;
	hit.code_size = raw->code_size;
	hit.stack = snapshot->stack;
	hit.stack_size = snapshot->stack_size;
	hit.snapshot = snapshot;
	if (raw->callers == CALLERS_ASLEEP && raw->sp) {
		hit.stack = engine->causes->fetched;
		hit.stack_size = fetch_sleeping_stack(engine, snapshot);
	}
	place_class(engine, snapshot->class, &hit, client);
}

void engine_place_hits(struct engine *engine, const struct engine_cause_client *client)
{
	struct engine_causes *causes = engine->causes;

	for (size_t at = 0; at < causes->taken.len;) {
		const struct hit_snapshot *snapshot = (const void *)(causes->taken.at + at);

		place_snapshot(engine, snapshot, client);
		at += words_in(snapshot);
	}
	causes->taken.len = 0;
	/* A burst can take megabytes, which a long run should not hold for good. */
	if (causes->taken.cap * sizeof(*causes->taken.at) > HIT_RING_BYTES / 64)
		VEC_FREE(causes->taken);
}

size_t engine_route_hit(struct engine *engine, const struct engine_hit *hit,
			const struct engine_word *words, size_t count, bool doubtful)
{
	const struct hit *raw = &hit->snapshot->hit;

	if (raw->callers == CALLERS_ASLEEP)
		return count;
	if (raw->callers != CALLERS_SCANNED)
		return engine_routes_count_followed(raw, words, count);
	engine_routes_add(&engine->causes->routes, raw, words, count, doubtful);
	return count;
}

/* A task that sleeps for long still belongs to the class of its switch. */
static void mark_held_classes(const struct engine *engine)
{
	struct known_class *classes = engine->causes->classes;
	const size_t used = MIN(engine_state(engine)->used, engine->tasks.count);

	for (size_t slot = 0; slot < used; slot++) {
		const struct engine_task *task = engine_at(&engine->tasks, slot);
		const uint32_t held[] = { __atomic_load_n(&task->last_switch, __ATOMIC_RELAXED) - 1,
					  __atomic_load_n(&task->migration, __ATOMIC_RELAXED) - 1 };

		for (size_t i = 0; i < ARRAY_LEN(held); i++)
			if (held[i] < HIT_CLASSES)
				classes[held[i]].held = true;
	}
}

/* A hit may have found the class just before it was retired, so that takes two rounds. */
static void age_class(struct engine_causes *causes, struct known_class *known,
		      struct hit_class *class, bool had_hits)
{
	const bool crowded = causes->classes_known > HIT_SITES / 4;
	const bool unused = !had_hits && !known->held;

	if (known->retired && unused) {
		*known = (struct known_class){ 0 };
		causes->classes_known--;
		__atomic_add_fetch(&class->generation, 1, __ATOMIC_RELEASE);
		__atomic_store_n(&class->hash, CLASS_FREE, __ATOMIC_RELEASE);
		return;
	}
	if (known->doubtful || known->scanned || (crowded && unused && known->quiet)) {
		known->retired = true;
		__atomic_store_n(&class->hash, CLASS_TAKEN, __ATOMIC_RELEASE);
	}
	known->quiet = !had_hits;
	known->held = false;
}

static void count_class(struct engine *engine, uint32_t index,
			const struct engine_cause_client *client)
{
	struct known_class *known = &engine->causes->classes[index];
	struct hit_class *class = engine_at(&engine->hit_classes, index);

	if (!known->site && index >= HIT_SITES &&
	    __atomic_load_n(&class->hash, __ATOMIC_ACQUIRE) > CLASS_TAKEN) {
		struct engine_hit hit =
			describe_cause(engine, engine_at(&engine->hit_causes, index - HIT_SITES));

		hit.site_lost = true;
		place_class(engine, index, &hit, client);
	}
	if (!known->site)
		return;
	const uint64_t hits = __atomic_exchange_n(&class->hits, 0, __ATOMIC_RELAXED);

	if (hits)
		client->add_hits(client->context, known->site - 1, hits);
	age_class(engine->causes, known, class, hits != 0);
}

void engine_count_hits(struct engine *engine, const struct engine_cause_client *client)
{
	volatile struct engine_state *state = engine_state(engine);

	engine_routes_forget_doubtful(&engine->causes->routes);
	mark_held_classes(engine);
	for (uint32_t index = 0; index < HIT_CLASSES; index++)
		count_class(engine, index, client);
	for (enum subject subject = 0; subject < SUBJECTS; subject++) {
		const struct engine_hit unknown = { .subject = subject,
						    .site_lost = true,
						    .detail = "" };
		const uint64_t hits =
			__atomic_exchange_n(&state->unexplained[subject], 0, __ATOMIC_RELAXED);

		if (hits)
			client->add_hits(client->context,
					 client->find_site(client->context, &unknown).number, hits);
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
	kernel_names_free(&causes->names);
	engine_routes_free(&causes->routes);
	libbpf.ring_buffer__free(causes->ring);
	free(causes);
	engine->causes = NULL;
}
