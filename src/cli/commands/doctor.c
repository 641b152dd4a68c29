/* evtop doctor: what works here, why the rest does not, and the command that would fix each. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/doctor/counter_checks.h"
#include "kernel/engine/engine.h"
#include "kernel/host/access.h"
#include "kernel/host/cpu.h"
#include "kernel/perf/negotiate.h"
#include "kernel/perf/perf.h"
#include "kernel/perf/ring.h"
#include "kernel/resolve/tracefs.h"
#include "kernel/symbol/kallsyms.h"

/*
 * Each check tries the thing itself. It describes what it found, and advises if that is not well.
 */
typedef bool check(const struct access *access, struct error *finding);

static bool found(struct error *finding, const char *text)
{
	error_describe(finding, "%s", text);
	return true;
}

static bool opens(struct perf_event_attr attr)
{
	int fd = perf_open(&attr, (struct perf_place){ 0, -1 }, -1);
	const bool opened = fd >= 0;

	file_close(&fd);
	return opened;
}

static bool check_seccomp(const struct access *access, struct error *finding)
{
	if (!access->seccomp)
		return found(finding, "no filter blocks perf_event_open");
	access_explain(access, NEED_OWN_TASKS, finding);
	return false;
}

static bool check_lockdown(const struct access *access, struct error *finding)
{
	(void)access;
	return !access_check_lockdown(finding) && found(finding, "it does not forbid tracing");
}

static bool check_capabilities(const struct access *access, struct error *finding)
{
	char path[PATH_MAX] = "evtop";
	const ssize_t length = readlink("/proc/self/exe", path, sizeof(path) - 1);

	if (length > 0)
		path[length] = '\0';
	error_describe(finding, "CAP_PERFMON %s, CAP_BPF %s", access->perfmon ? "yes" : "no",
		       access->bpf ? "yes" : "no");
	if (access->namespaced) {
		TEXT_APPEND(finding->cause, ": those of a user namespace do not count");
		error_advise(finding, "Run evtop outside the namespace.");
	} else if (geteuid() == 0 && !(access->perfmon && access->bpf)) {
		error_advise(finding,
			     "In a container, start it with: --cap-add PERFMON --cap-add BPF");
	} else if (!(access->perfmon && access->bpf)) {
		error_advise(
			finding,
			"Use sudo, or, for all who may run it: sudo setcap cap_perfmon,cap_bpf=ep %s",
			path);
		if (access->paranoid > NEED_OWN_TASKS)
			TEXT_APPEND(finding->remedy,
				    " && sudo sysctl kernel.perf_event_paranoid=2");
	}
	return access->perfmon && access->bpf;
}

static bool check_own(const struct access *access, struct error *finding)
{
	if (opens(perf_dummy()))
		return found(finding, "perf counts your own processes");
	access_explain(access, NEED_OWN_TASKS, finding);
	TEXT_APPEND(finding->cause, "; CPU time, faults and switches come from /proc");
	return false;
}

static bool check_kernel(const struct access *access, struct error *finding)
{
	struct perf_event_attr attr = perf_dummy();

	attr.exclude_kernel = 0;
	if (opens(attr))
		return found(finding, "counts include what happens in the kernel");
	access_explain(access, NEED_KERNEL, finding);
	return false;
}

static bool check_cpus(const struct access *access, struct error *finding)
{
	(void)access;
	return !negotiate_cpu_wide(finding) && found(finding, "-a, -C and -G work");
}

static bool check_tracefs(const struct access *access, struct error *finding)
{
	struct tracefs tracefs = { .root = "" };
	const bool reached = !tracefs_reach(&tracefs, finding);

	(void)access;
	if (reached) {
		name_list names = tracefs_match(&tracefs, "*:*");

		error_describe(finding, "%zu tracepoints, through %s", names.len,
			       tracefs.detached ? "a private mount" : tracefs.path);
		name_list_free(&names);
	}
	tracefs_release(&tracefs);
	return reached;
}

static bool check_btf(const struct access *access, struct error *finding)
{
	(void)access;
	return !access_check_btf(finding) &&
	       found(finding, "the kernel describes its types to BPF programs");
}

static bool engine_loads(bool causes, struct error *finding)
{
	const struct target self = { .ids_kind = IDS_PROCESSES };
	const struct window_plan no_windows = { 0 };
	const event_list no_events = { 0 };
	const struct engine_request request = {
		.events = &no_events, .target = &self, .plan = &no_windows, .causes = causes
	};
	struct engine *engine;

	if (engine_check(finding) || engine_open(&engine, &request, finding))
		return false;
	engine_free(engine);
	return true;
}

static bool check_bpf(const struct access *access, struct error *finding)
{
	(void)access;
	return engine_loads(false, finding) &&
	       found(finding, "--in and exact counts per task work");
}

static bool check_causes(const struct access *access, struct error *finding)
{
	(void)access;
	if (engine_check(finding)) {
		error_describe(finding,
			       "without BPF, --why tells only the kind of a switch or a fault");
		return false;
	}
	if (!file_exists("/proc/kallsyms")) {
		error_describe(finding,
			       "this kernel does not name its functions, so waits have no cause");
		error_advise(finding, "Boot one that was built with CONFIG_KALLSYMS.");
		return false;
	}
	return engine_loads(true, finding) && found(finding, "--why finds causes and sites");
}

static bool check_kernel_names(const struct access *access, struct error *finding)
{
	(void)access;
	if (!kallsyms_check(finding))
		return found(finding, "samples in the kernel have their functions");
	TEXT_APPEND(finding->cause, ", so samples there have no names");
	return false;
}

static bool check_pmu(const struct access *access, struct error *finding)
{
	(void)access;
	if (access_has_pmu(""))
		return found(finding, "the CPU has hardware counters; --counters checks them");
	error_describe(finding, "%s, so there are no cycles, instructions or cache events",
		       access_why_no_pmu());
	error_advise(finding,
		     "Have the hypervisor pass it through; for QEMU with KVM: -cpu host,pmu=on");
	return false;
}

static bool check_files(const struct access *access, struct error *finding)
{
	/* The live view's default events, and their group's reader. */
	enum {
		PER_THREAD = 14,
		ENOUGH_THREADS = 1000,
		ADVISED = 524288
	};
	struct rlimit files = { 0 };

	(void)access;
	getrlimit(RLIMIT_NOFILE, &files);
	error_describe(finding, "the hard limit of %llu lets -p attach to about %llu threads",
		       (unsigned long long)files.rlim_max,
		       (unsigned long long)files.rlim_max / PER_THREAD);
	if (files.rlim_max / PER_THREAD >= ENOUGH_THREADS)
		return true;
	error_advise(finding, "For more: sudo prlimit --pid $$ --nofile=%d", ADVISED);
	return false;
}

static bool check_locked_memory(const struct access *access, struct error *finding)
{
	struct rings rings = { 0 };
	id_set cpus = cpu_online();
	const int code =
		opens(perf_dummy()) ? rings_open(&rings, &cpus, RING_FULL_BYTES, finding) : -EACCES;
	const size_t kib = rings.data_size / 1024, wanted = RING_FULL_BYTES / 1024;

	(void)access;
	rings_close(&rings);
	VEC_FREE(cpus);
	if (code == -EACCES)
		return found(finding, "none is needed without perf");
	if (!code)
		error_describe(finding, "enough for ring buffers of %zu KiB on each CPU", kib);
	if (!code && kib < wanted)
		error_advise(finding, "Records may be lost. " RING_REMEDY);
	return !code && kib == wanted;
}

static const struct {
	const char *name;
	check *run;
} checks[] = {
	{ "seccomp", check_seccomp },
	{ "lockdown", check_lockdown },
	{ "capabilities", check_capabilities },
	{ "own processes", check_own },
	{ "kernel's share", check_kernel },
	{ "whole CPUs", check_cpus },
	{ "tracefs", check_tracefs },
	{ "BTF", check_btf },
	{ "BPF", check_bpf },
	{ "causes", check_causes },
	{ "kernel names", check_kernel_names },
	{ "PMU", check_pmu },
	{ "descriptors", check_files },
	{ "locked memory", check_locked_memory },
};

struct request {
	bool counters;
};

static int run(void *parsed, struct error *error)
{
	const struct request *request = parsed;
	const struct access access = access_inspect();
	struct utsname system;

	(void)error;
	if (request->counters)
		return counter_checks_run();
	uname(&system);
	printf("Linux %s on %s, user %u", system.release, system.machine, geteuid());
	if (access.has_perf)
		printf(", perf_event_paranoid %d", access.paranoid);
	puts("\n");
	for (size_t i = 0; i < ARRAY_LEN(checks); i++) {
		struct error finding = { "", "" };
		const bool well = checks[i].run(&access, &finding);

		printf("%-3s %-14s  %s\n", well ? "ok" : "NO", checks[i].name,
		       TEXT_SAFE(finding.cause));
		if (!well && finding.remedy[0])
			printf("%-3s %-14s  %s\n", "", "", TEXT_SAFE(finding.remedy));
	}
	return 0;
}

/* clang-format off */
static const struct option_row options[] = {
	{ "counters", 0, NO_ARG, ALL_MODES, parser_set_flag, offsetof(struct request, counters), "check the CPU's counters against known loops" },
};
/* clang-format on */

const struct command command_doctor = {
	.syntax = {
		.name = "doctor",
		.options = OPTION_TABLE(options),
	},
	.usage = "[--counters]",
	.summary = "what works here, and how to fix the rest",
	.description = "Tells what works here, why the rest does not, and the fix for each.\n"
"It changes nothing.\n"
"\n"
"With --counters, it spends a few seconds counting loops of a known length instead, and\n"
"prints a summary that is fit for a bug report. The exit status is 1 if a count is wrong.\n",
	.request_size = sizeof(struct request),
	.run = run,
};
