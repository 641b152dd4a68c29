/*
 * The engine's programs, which only observe. Each header below has those of one subject. They build
 * on tasks.h, lanes.h, windows.h and hits.h.
 *
 * A chain of calls has 512 bytes of stack, so nothing that grows with the lanes is a local. Where
 * working memory lives depends on what can interrupt its user:
 *
 * - Programs on syscalls, functions and a task's exit can be preempted, and an interrupt can run
 *   another program on top of them. They work in the task's own memory, under its flag `busy`.
 * - A switch, a wake-up and a migration run with interrupts off, and a fault with preemption off.
 * None nests in itself, so each has its own scratch on each CPU.
 * - A tag may be made in an NMI, and has its own memory on each CPU.
 */
#include "kernel/engine/bpf/causes/faults.h"
#include "kernel/engine/bpf/requests.h"
#include "kernel/engine/bpf/scheduler.h"
#include "kernel/engine/bpf/tasks/lifetime.h"
#include "kernel/engine/bpf/time/survey.h"
#include "kernel/engine/bpf/time/wakers.h"
#include "kernel/engine/bpf/windows/functions.h"
#include "kernel/engine/bpf/windows/syscalls.h"
#include "kernel/engine/bpf/windows/tags.h"
#include "kernel/engine/bpf/windows/tracepoints.h"

/* The kernel offers its tracing helpers only to programs that declare a compatible licence. */
char licence[] SEC("license") = "Dual MIT/GPL";
