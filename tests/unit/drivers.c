/* Each rule names the function of Linux 6.1 or 6.12 that has it. Fixed counters are left out. */
#include "tests/unit/drivers.h"

#include <errno.h>

enum {
	INTEL_SLOTS = 0x400,
	INTEL_FIRST_METRIC = 0x8000,
	INTEL_LAST_METRIC = 0x8700,
};

static bool is_generic(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

/* perf_init_event() */
static const struct driver *driver_of(const struct drivers *drivers,
				      const struct perf_event_attr *attr)
{
	const uint64_t extended = is_generic(attr) ? attr->config >> PERF_PMU_TYPE_SHIFT : 0;

	if (is_generic(attr) && !extended)
		return drivers->each->type ? drivers->each : NULL;
	for (const struct driver *driver = drivers->each; driver->type; driver++)
		if (driver->type == (extended ?: attr->type))
			return extended && driver->kind == DRIVER_ARM && drivers->linux_6_1
				       ? NULL
				       : driver;
	return NULL;
}

static bool excludes(const struct perf_event_attr *attr)
{
	return attr->exclude_user || attr->exclude_kernel || attr->exclude_hv ||
	       attr->exclude_idle || attr->exclude_guest || attr->exclude_host;
}

static bool is_metric(const struct driver *driver, const struct perf_event_attr *attr)
{
	return driver->kind == DRIVER_INTEL && !is_generic(attr) && !(attr->config & 0xff) &&
	       attr->config >= INTEL_FIRST_METRIC && attr->config <= INTEL_LAST_METRIC;
}

/* forward_event_to_ibs() and perf_ibs_init() */
static int open_ibs(const struct drivers *drivers, const struct perf_event_attr *attr, int cpu)
{
	if (attr->precise_ip > 2)
		return -EOPNOTSUPP;
	if (attr->type != PERF_TYPE_HARDWARE || attr->config != PERF_COUNT_HW_CPU_CYCLES)
		return -ENOENT;
	return !attr->sample_period || attr->sample_period % 16 || excludes(attr) ||
			       (cpu < 0 && drivers->linux_6_1)
		       ? -EINVAL
		       : 0;
}

static int open_one(const struct drivers *drivers, const struct driver *driver,
		    const struct perf_event_attr *attr, const struct perf_event_attr *leader,
		    int cpu)
{
	/* x86_pmu_event_init() and armpmu_event_init() */
	if (!driver || (cpu >= 0 && driver->cpus && !(driver->cpus >> cpu & 1)))
		return -ENOENT;
	/* rapl_pmu_event_init(), uncore_pmu_event_init() and msr_event_init() */
	if (driver->kind == DRIVER_SHARED || driver->kind == DRIVER_MSR)
		return attr->sample_period || excludes(attr) ||
				       (cpu < 0 && driver->kind == DRIVER_SHARED)
			       ? -EINVAL
			       : 0;
	if (driver->kind == DRIVER_AMD && attr->precise_ip)
		return open_ibs(drivers, attr, cpu);
	/* x86_pmu_hw_config() */
	if (driver->kind == DRIVER_INTEL && attr->precise_ip && !attr->sample_period)
		return -EINVAL;
	/* intel_pmu_hw_config() */
	if (is_metric(driver, attr) && (attr->sample_period || leader->config != INTEL_SLOTS))
		return -EINVAL;
	/* set_ext_hw_attr() */
	if (attr->type == PERF_TYPE_HW_CACHE && driver->lacks &&
	    (uint32_t)attr->config == driver->lacks)
		return -ENOENT;
	return 0;
}

struct trial_answer drivers_answer(void *context, const struct trial *trial)
{
	const struct drivers *drivers = context;
	const struct driver *owner = NULL;
	const struct event *leader = trial->events;
	struct trial_answer answer = { 0 };
	unsigned in_group = 0, in_all = drivers->watchdog;

	for (; answer.opened < trial->count; answer.opened++) {
		const struct event *event = &trial->events[answer.opened];
		const struct driver *driver = driver_of(drivers, &event->attr);

		if (event->group != leader->group) {
			leader = event;
			owner = NULL;
			in_group = 0;
		}
		if (drivers->unprivileged && !event->attr.exclude_kernel)
			answer.code = -EACCES;
		else if (event_is_software(event))
			continue;
		else
			answer.code =
				open_one(drivers, driver, &event->attr, &leader->attr, trial->cpu);
		if (answer.code)
			return answer;
		if (driver->kind == DRIVER_MSR || is_metric(driver, &event->attr))
			continue;
		/* validate_group(), which starts from an empty PMU */
		if ((owner && owner != driver) || ++in_group > driver->counters) {
			answer.code = -EINVAL;
			return answer;
		}
		owner = driver;
		in_all++;
	}
	answer.crowded_out = trial->run && owner && in_all > owner->counters;
	return answer;
}
