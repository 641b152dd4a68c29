#include "kernel/host/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

/* Field numbers of /proc/PID/stat, as proc(5) has them. */
enum {
	FIELD_PARENT = 4,
	FIELD_MINOR = 10,
	FIELD_CHILD_MINOR,
	FIELD_MAJOR,
	FIELD_CHILD_MAJOR,
	FIELD_USER,
	FIELD_SYSTEM,
	FIELD_CHILD_USER,
	FIELD_CHILD_SYSTEM,
	FIELD_THREADS = 20,
	FIELD_BIRTH = 22,
	FIELD_CPU = 39,
};

static int read_task_file(char *to, size_t size, pid_t pid, pid_t tid, const char *name)
{
	const int code = tid ? file_read(to, size, "/proc/%d/task/%d/%s", pid, tid, name)
			     : file_read(to, size, "/proc/%d/%s", pid, name);

	return code == -ENOENT ? -ESRCH : code;
}

static uint64_t tick_length_ns(void)
{
	return NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);
}

uint64_t procfs_round_birth(uint64_t birth_ns)
{
	return birth_ns - MIN(birth_ns, (birth_ns + clock_boot_shift()) % tick_length_ns());
}

static uint64_t birth_from_ticks(uint64_t ticks)
{
	const uint64_t birth_ns = ticks * tick_length_ns() - clock_boot_shift();

	return (int64_t)birth_ns > 0 ? birth_ns : 0;
}

int procfs_stat(pid_t pid, pid_t tid, struct proc_stat *stat)
{
	const uint64_t tick_ns = tick_length_ns();
	uint64_t fields[FIELD_CPU + 1] = { 0 };
	char text[1024], *name, *at;
	const int code = read_task_file(text, sizeof(text), pid, tid, "stat");

	if (code)
		return code;
	/* The name may hold anything, brackets too, but nothing after it does. */
	name = strchr(text, '(');
	at = strrchr(text, ')');
	if (!name || !at || strlen(at) < 4)
		return -ESRCH;
	*at = '\0';
	*stat = (struct proc_stat){ .state = at[2] };
	TEXT_COPY(stat->comm, name + 1);
	at += 3;
	for (size_t field = FIELD_PARENT; field <= FIELD_CPU; field++)
		fields[field] = strtoull(at, &at, 10);
	stat->parent = (pid_t)fields[FIELD_PARENT];
	stat->cpu = (int)fields[FIELD_CPU];
	stat->threads = fields[FIELD_THREADS];
	stat->birth_ns = birth_from_ticks(fields[FIELD_BIRTH]);
	stat->minor_faults = fields[FIELD_MINOR];
	stat->major_faults = fields[FIELD_MAJOR];
	stat->user_ns = fields[FIELD_USER] * tick_ns;
	stat->system_ns = fields[FIELD_SYSTEM] * tick_ns;
	stat->child_minor_faults = fields[FIELD_CHILD_MINOR];
	stat->child_major_faults = fields[FIELD_CHILD_MAJOR];
	stat->child_user_ns = fields[FIELD_CHILD_USER] * tick_ns;
	stat->child_system_ns = fields[FIELD_CHILD_SYSTEM] * tick_ns;
	return 0;
}

uint64_t procfs_birth_time(uint64_t birth_ns)
{
	const uint64_t suspended_ns = clock_suspended();

	return birth_ns - MIN(birth_ns, suspended_ns);
}

bool procfs_was_born_by(pid_t tid, uint64_t time_ns)
{
	struct proc_stat stat;

	return !procfs_stat(tid, tid, &stat) && procfs_birth_time(stat.birth_ns) <= time_ns;
}

void procfs_keep_born_by(id_set *ids, uint64_t time_ns)
{
	struct proc_stat stat;
	size_t kept = 0;

	VEC_EACH(id, *ids)
		if (!procfs_stat(*id, *id, &stat) && stat.birth_ns <= time_ns)
			ids->at[kept++] = *id;
	ids->len = kept;
}

/* `key` starts with a newline, which the kernel escapes in the task's name. */
static uint64_t status_field(const char *status, const char *key)
{
	const char *at = strstr(status, key);

	return at ? strtoull(at + strlen(key), NULL, 10) : 0;
}

int procfs_turns(pid_t pid, pid_t tid, struct proc_turns *turns)
{
	char text[96], *at;
	const int code = read_task_file(text, sizeof(text), pid, tid, "schedstat");

	if (code)
		return code;
	turns->cpu_ns = strtoull(text, &at, 10);
	turns->waited_ns = strtoull(at, &at, 10);
	turns->turns = strtoull(at, NULL, 10);
	return 0;
}

int procfs_disk_bytes(pid_t pid, pid_t tid, uint64_t *bytes)
{
	char text[512];
	const int code = read_task_file(text, sizeof(text), pid, tid, "io");

	if (!code)
		*bytes = status_field(text, "\nread_bytes:") + status_field(text, "\nwrite_bytes:");
	return code;
}

int procfs_sleeps(pid_t pid, pid_t tid, uint64_t *sleeps)
{
	char status[16384];
	const int code = read_task_file(status, sizeof(status), pid, tid, "status");

	if (!code)
		*sleeps = status_field(status, "\nvoluntary_ctxt_switches:");
	return code;
}

int procfs_sample(pid_t pid, pid_t tid, struct task_sample *sample)
{
	struct proc_turns turns;
	struct proc_stat stat;
	char status[16384];
	int code = procfs_stat(pid, tid, &stat);

	if (code || (code = read_task_file(status, sizeof(status), pid, tid, "status")))
		return code;
	*sample = (struct task_sample){
		.pid = pid, .tid = tid, .cpu = stat.cpu, .state = stat.state
	};
	sample->birth_ns = stat.birth_ns;
	TEXT_COPY(sample->comm, stat.comm);
	/* A kernel without scheduler statistics has only the figure in clock ticks. */
	sample->has_waited = !procfs_turns(pid, tid, &turns) && turns.turns;
	sample->figures[TASK_WAITED_NS] = sample->has_waited ? turns.waited_ns : 0;
	if (!sample->has_waited || !turns.cpu_ns)
		turns.cpu_ns = stat.user_ns + stat.system_ns;
	sample->figures[TASK_CPU_NS] = turns.cpu_ns;
	sample->figures[TASK_VOLUNTARY] = status_field(status, "\nvoluntary_ctxt_switches:");
	sample->figures[TASK_PREEMPTED] = status_field(status, "\nnonvoluntary_ctxt_switches:");
	sample->figures[TASK_MINOR_FAULTS] = stat.minor_faults;
	sample->figures[TASK_MAJOR_FAULTS] = stat.major_faults;

	return 0;
}

uint64_t procfs_process_cpu_ns(pid_t pid)
{
	/* What clock_getcpuclockid() gives, without the system call by which it checks the pid. */
	const clockid_t clock = (clockid_t)(~(unsigned)pid << 3 | 2);
	struct timespec time;

	return clock_gettime(clock, &time) ? 0 : clock_from_timespec(time);
}

int procfs_user(pid_t pid, uid_t *user)
{
	char path[32];
	struct stat status;

	/* Unlike the files in it, the folder keeps its owner when the process cannot be dumped. */
	TEXT_FORMAT(path, "/proc/%d", pid);
	if (stat(path, &status))
		return -ESRCH;
	*user = status.st_uid;
	return 0;
}

void procfs_cgroup(pid_t pid, char *to, size_t size)
{
	char text[8192] = "\n";
	const char *line;

	read_task_file(text + 1, sizeof(text) - 1, pid, 0, "cgroup");
	line = strstr(text, "\n0::");
	text_format(to, size, "%.*s", line ? (int)strcspn(line + 4, "\n") : 0,
		    line ? line + 4 : "");
}

static bool has_lost_memory(pid_t tid)
{
	char link[32], byte;

	TEXT_FORMAT(link, "/proc/%d/exe", tid);
	return readlink(link, &byte, 1) < 0 && errno == ENOENT;
}

pid_t procfs_thread_with_memory(pid_t pid)
{
	id_set tids = { 0 };
	pid_t found = pid;

	if (has_lost_memory(pid))
		procfs_threads(pid, &tids);
	VEC_EACH(tid, tids)
		if (found == pid && *tid != pid && !has_lost_memory(*tid))
			found = *tid;
	VEC_FREE(tids);
	return found;
}

size_t procfs_arguments(pid_t pid, char *to, size_t size)
{
	char path[32];

	TEXT_FORMAT(path, "/proc/%d/cmdline", procfs_thread_with_memory(pid));
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	const ssize_t length = fd < 0 ? 0 : read(fd, to, size);

	file_close(&fd);
	return length < 0 ? 0 : (size_t)length;
}

pid_t procfs_process_of(pid_t tid)
{
	char status[512];
	const pid_t pid = read_task_file(status, sizeof(status), tid, 0, "status")
				  ? 0
				  : (pid_t)status_field(status, "\nTgid:");

	return pid ? pid : -ESRCH;
}

bool procfs_is_running(pid_t tid)
{
	struct proc_stat stat;

	return !procfs_stat(tid, tid, &stat) && stat.state != 'Z' && stat.state != 'X';
}

static void add_numbered(const char *path, id_set *ids, bool only_own)
{
	DIR *directory = opendir(path);
	const uid_t user = geteuid();
	struct stat status;
	uint64_t id;

	if (!directory)
		return;
	for (const struct dirent *entry; (entry = readdir(directory));)
		if (text_to_u64(entry->d_name, &id) &&
		    (!only_own || (!fstatat(dirfd(directory), entry->d_name, &status, 0) &&
				   status.st_uid == user)))
			ids_add(ids, (int32_t)id);
	closedir(directory);
}

void procfs_threads(pid_t pid, id_set *tids)
{
	char path[32];

	TEXT_FORMAT(path, "/proc/%d/task", pid);
	add_numbered(path, tids, false);
}

void procfs_processes(id_set *pids, bool only_own)
{
	add_numbered("/proc", pids, only_own);
}

/* One read gives a page of the list at most, which is only some hundreds of children. */
static bool add_thread_children(pid_t pid, pid_t tid, id_set *children)
{
	char path[64], *word = NULL;
	size_t size = 0;
	uint64_t child;
	FILE *list;

	TEXT_FORMAT(path, "/proc/%d/task/%d/children", pid, tid);
	if (!(list = fopen(path, "re")))
		return false;
	while (getdelim(&word, &size, ' ', list) > 0)
		if (text_to_u64(text_trim(word), &child))
			ids_add(children, (int32_t)child);
	fclose(list);
	free(word);
	return true;
}

static void add_children(pid_t pid, id_set *children)
{
	id_set tids = { 0 };

	procfs_threads(pid, &tids);
	VEC_EACH(tid, tids)
		add_thread_children(pid, *tid, children);
	VEC_FREE(tids);
}

/* For kernels without the `children` file: it has to read every process. */
static void add_children_by_parent(const id_set *parents, id_set *children)
{
	id_set all = { 0 };
	struct proc_stat stat;

	procfs_processes(&all, false);
	VEC_EACH(pid, all)
		if (!procfs_stat(*pid, *pid, &stat) && ids_contain(parents, stat.parent))
			ids_add(children, *pid);
	VEC_FREE(all);
}

static bool lists_children(void)
{
	return file_exists("/proc/thread-self/children");
}

void procfs_children(pid_t pid, pid_t tid, id_set *children)
{
	if (!add_thread_children(pid, tid, children) && !lists_children())
		add_children_by_parent(&(id_set){ &pid, 1, 1 }, children);
}

void procfs_descendants(id_set *pids)
{
	const bool listed = lists_children();
	const pid_t self = getpid();
	id_set generation = *pids;

	VEC_UNSHARE(generation);
	while (generation.len) {
		id_set children = { 0 };

		if (!listed)
			add_children_by_parent(&generation, &children);
		for (size_t i = 0; listed && i < generation.len; i++)
			add_children(generation.at[i], &children);
		generation.len = 0;
		VEC_EACH(child, children)
			if (*child != self && !ids_contain(pids, *child)) {
				ids_add(pids, *child);
				ids_add(&generation, *child);
			}
		VEC_FREE(children);
	}
	VEC_FREE(generation);
}
