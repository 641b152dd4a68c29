/*
 * Time, always in nanoseconds. A time namespace shifts the clocks that a process reads, but not the
 * timestamps of perf and BPF. All of evtop keeps to the kernel's own clocks, and only this module
 * knows of the shift.
 */
#pragma once

#include <stdint.h>
#include <sys/time.h>
#include <time.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

/* The kernel's CLOCK_MONOTONIC. */
uint64_t clock_now(void);
/* For a call that waits until that clock_now() on this process's CLOCK_MONOTONIC. Never zero. */
struct timespec clock_deadline(uint64_t at_ns);

/* The kernel's CLOCK_BOOTTIME, by which tasks are born. It runs on during a suspend. */
uint64_t clock_since_boot(void);
/* What this process's time namespace adds to that, in /proc too. Modulo 2^64. */
uint64_t clock_boot_shift(void);
/* How far clock_since_boot() is ahead of clock_now(), or very slightly more. */
uint64_t clock_suspended(void);

/* A deadline on CLOCK_REALTIME, for waits that ThreadSanitizer knows on no other clock. */
struct timespec clock_time_of_day_in(uint64_t ns);
/* The clock_now() of a time of day, such as a file's. 0 if that was before the boot. */
uint64_t clock_from_time_of_day(struct timespec time);

/* The CPU time of the calling thread. */
uint64_t clock_thread_cpu(void);
uint64_t clock_from_timespec(struct timespec time);
uint64_t clock_from_timeval(struct timeval time);
struct timespec clock_to_timespec(uint64_t ns);
void clock_sleep(uint64_t ns);
