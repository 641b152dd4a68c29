#include "capture/process_source.h"

#include <string.h>

#include "base/hash.h"
#include "base/worker.h"
#include "capture/process_teller.h"
#include "kernel/host/cgroup.h"
#include "kernel/host/procfs.h"

/* A process can be moved to another cgroup while it sleeps. */
#define SLEEPER_PERIOD_NS (3 * NS_PER_S)
#define OWN_PERIOD_NS NS_PER_S /* between looks, if nobody asks for them */
#define FINISH_DEADLINE_NS NS_PER_S

/* A process that was alive at the last look. */
struct watched {
	UT_hash_handle hh;
	pid_t pid;
	bool is_told;
	uint64_t birth_ns;      /* as /proc has it */
	uint64_t cpu_ns;        /* when it was last read */
	uint64_t read_ns;       /* into the run */
	unsigned texts, cgroup; /* hashes of what was told */
};

struct process_source {
	struct source source;
	struct engine *engine;
	const struct target *target;
	struct worker worker;
	pthread_mutex_t lock; /* for the next three */
	id_set offered;
	bool look_is_due, is_finishing;

	struct process_teller teller;
	struct watched *watched;
	struct cgroup_names cgroups;
};

static struct watched *watch(struct process_source *own, pid_t pid)
{
	struct watched *process;

	HASH_FIND_INT(own->watched, &pid, process);
	if (!process) {
		process = alloc_array(1, sizeof(*process));
		process->pid = pid;
		HASH_ADD_INT(own->watched, pid, process);
	}
	return process;
}

static void forget(struct process_source *own, struct watched *process)
{
	HASH_DEL(own->watched, process);
	free(process);
}

static unsigned hash_of(const char *text)
{
	unsigned hash;

	HASH_VALUE(text, strlen(text), hash);
	return hash;
}

static void tell_end(const struct process_source *own, struct watched *process)
{
	struct record_process record = {
		.head = { .flags = PROCESS_ENDED, .time_ns = stream_now(own->teller.stream) },
		.pid = process->pid,
		.birth_ns = process->birth_ns,
	};

	if (process->is_told)
		process_teller_put(&own->teller, &record, &(struct process_texts){ 0 });
	process->is_told = false;
}

/* Returns false if it is gone. */
static bool read_process(struct process_source *own, struct watched *process)
{
	struct record_process record = { .head.time_ns = process->read_ns, .pid = process->pid };
	char arguments[PROCESS_COMMAND_LINE_SIZE];
	struct process_texts texts;
	struct proc_stat stat;
	uid_t uid;

	procfs_cgroup(process->pid, texts.cgroup, sizeof(texts.cgroup));
	process_teller_join(arguments, procfs_arguments(process->pid, arguments, sizeof(arguments)),
			    &texts);
	/* The birth comes last, so that the texts of a later process never go to an earlier one. */
	if (procfs_user(process->pid, &uid) || procfs_stat(process->pid, process->pid, &stat))
		return false;
	if (stat.birth_ns != process->birth_ns)
		tell_end(own, process);
	process_teller_name_user(&own->teller, uid, &texts);
	const unsigned hash = hash_of(texts.command_line) + uid, cgroup = hash_of(texts.cgroup);

	if (stat.state == 'Z' && stat.threads <= 1)
		record.head.flags = PROCESS_ENDED;
	else if (process->is_told && hash == process->texts && cgroup == process->cgroup)
		return true;
	record.birth_ns = process->birth_ns = stat.birth_ns;
	record.parent = stat.parent;
	if (stat.parent && !procfs_stat(stat.parent, stat.parent, &stat))
		record.parent_birth_ns = stat.birth_ns;
	process->texts = hash;
	process->cgroup = cgroup;
	process->is_told = process_teller_put(&own->teller, &record, &texts);
	return true;
}

static void take_from_engine(void *context, const struct engine_process *seen)
{
	struct process_source *own = context;
	struct record_process record = {
		.head = { .flags = PROCESS_EXACT | (seen->end_ns ? PROCESS_ENDED : 0),
			  .time_ns = seen->end_ns ? seen->end_ns : stream_now(own->teller.stream) },
		.pid = seen->pid,
		.parent = seen->parent,
		.birth_ns = seen->birth_ns,
		.parent_birth_ns = seen->parent_birth_ns,
	};
	struct watched *process = watch(own, seen->pid);
	struct process_texts texts;

	process_teller_name_user(&own->teller, seen->uid, &texts);
	process_teller_join(seen->arguments, seen->size, &texts);
	cgroup_names_load(&own->cgroups);
	cgroup_names_print(&own->cgroups, seen->cgroup, texts.cgroup, sizeof(texts.cgroup));
	/* One that has been removed has no path, and what was told of it before should stay. */
	if (texts.cgroup[0] != '/')
		texts.cgroup[0] = '\0';
	process->is_told = process_teller_put(&own->teller, &record, &texts);
	process->birth_ns = procfs_round_birth(seen->birth_ns);
	process->cpu_ns = 0;
	process->texts = hash_of(texts.command_line) + seen->uid;
	process->cgroup = hash_of(texts.cgroup);
	if (seen->end_ns)
		forget(own, process);
}

/* Only by running can a process change its user or its command line. */
static bool may_have_changed(struct watched *process, uint64_t now_ns)
{
	const uint64_t cpu_ns = procfs_process_cpu_ns(process->pid);
	const bool has_run = !process->is_told || !cpu_ns || cpu_ns != process->cpu_ns;
	char cgroup[PROCESS_CGROUP_SIZE];

	if (!has_run && now_ns - process->read_ns < SLEEPER_PERIOD_NS)
		return false;
	process->cpu_ns = cpu_ns;
	process->read_ns = now_ns;
	if (has_run)
		return true;
	procfs_cgroup(process->pid, cgroup, sizeof(cgroup));
	return hash_of(cgroup) != process->cgroup;
}

static void look(struct process_source *own)
{
	const uint64_t now_ns = stream_now(own->teller.stream);
	struct watched *process, *next;

	HASH_ITER(hh, own->watched, process, next)
	{
		if (may_have_changed(process, now_ns) && !read_process(own, process)) {
			tell_end(own, process);
			forget(own, process);
		}
	}
}

/* Returns whether a look is due. */
static bool take_offered(struct process_source *own)
{
	pthread_mutex_lock(&own->lock);
	const bool is_due = own->look_is_due;

	VEC_EACH(pid, own->offered)
		watch(own, *pid);
	own->offered.len = 0;
	own->look_is_due = false;
	pthread_mutex_unlock(&own->lock);
	return is_due;
}

static void watch_target(struct process_source *own)
{
	id_set pids = { 0 };

	if (own->target->ids_kind == IDS_CPUS)
		procfs_processes(&pids, false);
	else
		thread_scan_processes_of(&own->target->ids, &pids);
	VEC_EACH(pid, pids)
		watch(own, *pid);
	VEC_FREE(pids);
}

static void run(void *context)
{
	struct process_source *own = context;
	uint64_t due_ns = 0;

	if (own->target)
		watch_target(own);
	for (bool is_last = false;;) {
		const bool is_asked = take_offered(own);

		/* The engine comes first, since it knows the parent that an orphan had. */
		if (own->engine)
			engine_take_processes(own->engine, take_from_engine, own);
		if (is_asked || (own->target && (is_last || clock_now() >= due_ns))) {
			due_ns = clock_now() + OWN_PERIOD_NS;
			look(own);
		}
		if (is_last)
			return;
		is_last = !worker_wait(&own->worker, own->target ? OWN_PERIOD_NS : WORKER_FOREVER);
	}
}

void process_source_look_at(struct process_source *source, const id_set *pids)
{
	pthread_mutex_lock(&source->lock);
	source->offered.len = 0;
	VEC_EACH(pid, *pids)
		*VEC_PUSH(source->offered) = *pid;
	source->look_is_due = true;
	if (!source->is_finishing)
		worker_wake(&source->worker);
	pthread_mutex_unlock(&source->lock);
}

static void start(struct source *source)
{
	struct process_source *own = (struct process_source *)source;
	struct error ignored;

	if (own->engine)
		worker_watch(&own->worker, engine_processes_fd(own->engine));
	worker_start(&own->worker, "evtop-processes", run, own, &ignored);
}

/* So that a process is known by the time that its counts are shown. */
static void on_reading(struct source *source, uint16_t flags, uint64_t time_ns)
{
	const struct process_source *own = (const struct process_source *)source;

	(void)time_ns;
	if (own->engine && flags & READING_REFRESH)
		worker_wake(&own->worker);
}

static void finish(struct source *source)
{
	struct process_source *own = (struct process_source *)source;

	pthread_mutex_lock(&own->lock);
	own->is_finishing = true;
	pthread_mutex_unlock(&own->lock);
	worker_finish(&own->worker, FINISH_DEADLINE_NS);
}

static void release(struct source *source)
{
	struct process_source *own = (struct process_source *)source;

	if (!worker_finish(&own->worker, FINISH_DEADLINE_NS))
		return;
	HASH_RELEASE(own->watched, free);
	cgroup_names_free(&own->cgroups);
	process_teller_free(&own->teller);
	VEC_FREE(own->offered);
	pthread_mutex_destroy(&own->lock);
	free(own);
}

static const struct source_ops operations = {
	.start = start,
	.reading = on_reading,
	.finish = finish,
	.free = release,
};

struct source *process_source_new(const struct stream *stream, struct engine *engine,
				  const struct target *target)
{
	struct process_source *own = alloc_array(1, sizeof(*own));

	own->source.ops = &operations;
	own->teller.stream = stream;
	own->engine = engine;
	own->target = target;
	pthread_mutex_init(&own->lock, NULL);
	return &own->source;
}

struct process_source *process_source_among(struct source *first)
{
	SOURCE_EACH(source, first)
		if (source->ops == &operations)
			return (struct process_source *)source;
	return NULL;
}
