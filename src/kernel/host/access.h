/* What this process may do on this machine, and the one real cause when it may not. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "base/error.h"

/* Each is the highest perf_event_paranoid that grants it. */
enum access_need {
	NEED_CPU_WIDE = 0,
	NEED_KERNEL = 1,
	NEED_OWN_TASKS = 2,
};

struct access {
	int paranoid;
	bool has_perf;   /* the kernel was built with perf events */
	bool seccomp;    /* a filter answers perf_event_open in the kernel's place */
	bool admin;      /* CAP_SYS_ADMIN */
	bool perfmon;    /* CAP_PERFMON, or the above */
	bool bpf;        /* CAP_BPF, or CAP_SYS_ADMIN */
	bool namespaced; /* in a user namespace, whose capabilities perf does not honour */
};

struct access access_inspect(void);

/* Why perf_event_open refused something that needs `need`, and the command that would allow it. */
void access_explain(const struct access *access, enum access_need need, struct error *error);

/* Why a task cannot be watched, although the caller's own can. Returns -code. */
int access_explain_task(pid_t tid, int code, struct error *error);

/* That evtop is out of memory, and which limit to raise. Allocates nothing. Returns -ENOMEM. */
int access_explain_memory(struct error *error);

/* That `needed` more descriptors are more than the limit allows. Returns -EMFILE. */
int access_explain_files(size_t needed, size_t places, const char *noun, struct error *error);

/* Fails if the kernel does not describe its types, which BPF programs need. */
int access_check_btf(struct error *error);

/* Fails if lockdown forbids tracing, and reading the kernel's memory. */
int access_check_lockdown(struct error *error);

/* Whether sysfs lists a PMU for the CPU's own counters. `root` stands before /sys. */
bool access_has_pmu(const char *root);
/* For when it does not. */
const char *access_why_no_pmu(void);
