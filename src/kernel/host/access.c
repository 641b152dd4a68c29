#include "kernel/host/access.h"

#include <errno.h>
#include <limits.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

#include "base/file.h"
#include "base/text.h"
#include "kernel/host/self.h"

#define PARANOID "/proc/sys/kernel/perf_event_paranoid"
#define PMUS "/sys/bus/event_source/devices"

static bool has_capability(unsigned capability)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = { { 0 } };

	return syscall(SYS_capget, &header, data) == 0 &&
	       (data[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability));
}

struct access access_inspect(void)
{
	struct access access = { .paranoid = (int)file_read_number(NEED_OWN_TASKS, PARANOID) };
	char map[128];

	/* The kernel rejects unknown flags before it checks any permission. */
	const int answer = syscall(SYS_perf_event_open, NULL, 0, -1, -1, ULONG_MAX) < 0 ? errno : 0;

	access.has_perf = answer == EINVAL || file_exists(PARANOID);
	access.seccomp = answer != EINVAL && access.has_perf && prctl(PR_GET_SECCOMP) != 0;
	access.namespaced =
		!file_read(map, sizeof(map), "/proc/self/uid_map") && !strstr(map, " 4294967295");
	access.admin = !access.namespaced && has_capability(CAP_SYS_ADMIN);
	access.perfmon = access.admin || (!access.namespaced && has_capability(CAP_PERFMON));
	access.bpf = access.admin || (!access.namespaced && has_capability(CAP_BPF));
	return access;
}

void access_explain(const struct access *access, enum access_need need, struct error *error)
{
	static const char *const refused[] = {
		[NEED_CPU_WIDE] = "forbids counting whole CPUs",
		[NEED_KERNEL] = "forbids counting in the kernel",
		[NEED_OWN_TASKS] = "forbids perf events",
	};
	/* Debian's and Ubuntu's levels above 2 may ask for CAP_SYS_ADMIN even of CAP_PERFMON. */
	const bool exempt = access->paranoid > NEED_OWN_TASKS ? access->admin : access->perfmon;

	if (!access->has_perf) {
		error_describe(error, "this kernel has no perf events");
		error_advise(error, "Boot one that was built with CONFIG_PERF_EVENTS.");
	} else if (access->seccomp) {
		error_describe(error, "a seccomp filter blocks perf_event_open");
		error_advise(error, "In a container, start it with: --cap-add PERFMON");
	} else if (access->paranoid > (int)need && !exempt) {
		error_describe(error, "perf_event_paranoid is %d, which %s", access->paranoid,
			       refused[need]);
		error_advise(error, "%s: sudo sysctl kernel.perf_event_paranoid=%d",
			     geteuid() ? "Use sudo, or"
				       : "Root lacks CAP_PERFMON here; on the host",
			     access->perfmon ? NEED_OWN_TASKS : (int)need);
	} else {
		error_describe(error,
			       "a security module, such as SELinux, refuses perf_event_open");
		error_advise(error,
			     "See what it logged with: sudo dmesg | grep -i -e avc -e denied");
	}
}

int access_explain_task(pid_t tid, int code, struct error *error)
{
	struct stat status;
	char path[32];

	TEXT_FORMAT(path, "/proc/%d", tid);
	if (code != EACCES && code != EPERM)
		return error_set(error, code, "cannot count task %d: %s", tid, strerror(code));
	if (stat(path, &status) == 0 && status.st_uid != geteuid())
		error_describe(error, "may not watch %d: it belongs to user %u", tid,
			       status.st_uid);
	else
		error_describe(error, "may not watch %d: it has more privilege than evtop", tid);
	error_advise(error, "Run evtop with sudo.");
	return -code;
}

int access_explain_memory(struct error *error)
{
	const struct self_memory_limit limit = self_memory_limit();

	if (!limit.option)
		return error_set(error, ENOMEM, "out of memory");
	error_describe(error, "out of memory: `ulimit -%c` allows %llu KiB", limit.option,
		       limit.kib);
	error_advise(error,
		     "Raise it. To limit the command alone, put this before it: prlimit --%s=%llu",
		     limit.option == 'v' ? "as" : "data", limit.kib * 1024);
	return -ENOMEM;
}

int access_explain_files(size_t needed, size_t places, const char *noun, struct error *error)
{
	enum {
		FOR_ALL_ELSE = 32
	};
	struct rlimit files = { 0 };

	getrlimit(RLIMIT_NOFILE, &files);
	if (needed + FOR_ALL_ELSE <= files.rlim_cur)
		needed = files.rlim_cur; /* others were open already */
	needed += FOR_ALL_ELSE;
	error_describe(
		error, "counting %zu %s%s needs %zu file descriptors, but the hard limit is %llu",
		places, noun, places == 1 ? "" : "s", needed, (unsigned long long)files.rlim_max);
	error_advise(error,
		     "Count fewer events%s, or raise the limit: sudo prlimit --pid $$ --nofile=%zu",
		     text_equal(noun, "thread") ? ", use --per-process as root" : "", needed);
	return -EMFILE;
}

int access_check_btf(struct error *error)
{
	if (file_exists("/sys/kernel/btf/vmlinux"))
		return 0;
	error_describe(error, "there is no /sys/kernel/btf/vmlinux");
	error_advise(error, "Boot a kernel built with CONFIG_DEBUG_INFO_BTF, as Debian's are.");
	return -ENOTSUP;
}

/* Lockdown refuses samples of the kernel's registers, before the bad group is noticed. */
static bool refuses_samples_of(uint64_t sample_type)
{
	enum {
		NO_SUCH_GROUP = -2
	};
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.sample_type = sample_type,
					.exclude_kernel = 1,
					.sample_regs_intr = 1 };

	return syscall(SYS_perf_event_open, &attr, 0, -1, NO_SUCH_GROUP, 0) < 0 && errno == EPERM;
}

/* Containers seldom have securityfs, so there the kernel is asked for something that it would
 * refuse. */
static bool is_confidential(void)
{
	char modes[128];

	if (!file_read(modes, sizeof(modes), "/sys/kernel/security/lockdown"))
		return strstr(modes, "[confidentiality]");
	return refuses_samples_of(PERF_SAMPLE_REGS_INTR) && !refuses_samples_of(0);
}

int access_check_lockdown(struct error *error)
{
	if (!is_confidential())
		return 0;
	error_describe(error, "kernel lockdown is in confidentiality mode");
	error_advise(
		error,
		"Only a restart lifts it. Boot with lockdown=integrity, which allows all of evtop.");
	return -EPERM;
}

bool access_has_pmu(const char *root)
{
	name_list pmus = file_list("%s" PMUS, root);
	bool found = false;

	VEC_EACH(pmu, pmus)
		found |= file_read_number(-1, "%s" PMUS "/%s/type", root, *pmu) == PERF_TYPE_RAW ||
			 file_exists("%s" PMUS "/%s/cpus", root, *pmu);
	name_list_free(&pmus);
	return found;
}

const char *access_why_no_pmu(void)
{
#if defined(__x86_64__) || defined(__i386__)
	enum {
		HYPERVISOR_BIT = 31
	};
	unsigned a, b, c, d;

	if (__get_cpuid(1, &a, &b, &c, &d) && c >> HYPERVISOR_BIT)
		return "this VM exposes no PMU";
#endif
	return "this machine exposes no PMU";
}
