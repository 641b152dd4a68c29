#include "capture/process_source.h"

#include <string.h>

#include "base/hash.h"
#include "base/worker.h"
#include "capture/process_teller.h"
#include "kernel/host/procfs.h"

/* A process can be moved to another cgroup while it sleeps. */
#define SLEEPER_PERIOD_NS (3 * NS_PER_S)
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
	struct worker worker;
	pthread_mutex_t lock; /* for the next three */
	id_set offered;
	bool look_is_due, is_finishing;

	struct process_teller teller;
	struct watched *watched;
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

	if (process->is_told && hash == process->texts && cgroup == process->cgroup)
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

static void run(void *context)
{
	struct process_source *own = context;

	do {
		if (take_offered(own))
			look(own);
	} while (worker_wait(&own->worker, WORKER_FOREVER));
	if (take_offered(own))
		look(own);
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

	worker_start(&own->worker, "evtop-processes", run, own, &ignored);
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
	process_teller_free(&own->teller);
	VEC_FREE(own->offered);
	pthread_mutex_destroy(&own->lock);
	free(own);
}

static const struct source_ops operations = {
	.start = start,
	.finish = finish,
	.free = release,
};

struct source *process_source_new(const struct stream *stream)
{
	struct process_source *own = alloc_array(1, sizeof(*own));

	own->source.ops = &operations;
	own->teller.stream = stream;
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
