/*
 * What the headers of Linux 5.10 and glibc 2.31 lack, so that evtop builds on older distributions.
 * The running kernel may be newer than its headers, so nothing of Linux is left out.
 */
#pragma once

#include <linux/btf.h>
#include <linux/perf_event.h>
#include <linux/version.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Most are enumerators, which no #ifndef sees. A macro also serves where a vendor has added them.
 */
#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 13, 0)
#define PERF_COUNT_SW_CGROUP_SWITCHES 11
#endif
#ifndef PERF_PMU_TYPE_SHIFT
#define PERF_PMU_TYPE_SHIFT 32
#define PERF_HW_EVENT_MASK 0xffffffff
#endif
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 0, 0)
#define PERF_FORMAT_LOST (1U << 4)
#define BTF_KIND_DECL_TAG 17
#define BTF_KIND_ENUM64 19
#endif

#if defined(__GLIBC__) && !__GLIBC_PREREQ(2, 32)
#define SYS_openat2 __NR_openat2
/* Their callers then print numbers. */
#define strerrorname_np(code) ((const char *)NULL)
#define sigabbrev_np(signal) ((const char *)NULL)
#define sigdescr_np(signal) ((const char *)NULL)
#endif
#if defined(__GLIBC__) && !__GLIBC_PREREQ(2, 34)
#include <linux/close_range.h>
#define close_range(first, last, flags) syscall(__NR_close_range, first, last, flags)
#endif

/* Has an inherited event pass to threads, and not to child processes. It takes Linux 5.13. */
static inline void compat_set_inherit_thread(struct perf_event_attr *attr, bool on)
{
#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 13, 0)
	/* The flags follow read_format, and on a little-endian machine this one is bit 35. */
	unsigned char *flags = (unsigned char *)attr +
			       offsetof(struct perf_event_attr, read_format) +
			       sizeof(attr->read_format);

	flags[4] = (unsigned char)((flags[4] & ~8) | on << 3);
#else
	attr->inherit_thread = on;
#endif
}
