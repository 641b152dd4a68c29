/* The parts into which a thread's wall time is split. Recordings store these values. */
#pragma once

enum time_part {
	PART_RUNNING,  /* on a CPU */
	PART_RUNNABLE, /* could run, and had no CPU */
	PART_BLOCKED,  /* waited for something */
	PART_OTHER,    /* on a CPU that a hypervisor or an interrupt had taken */
	TIME_PARTS,
};

/* One word, as in the export. */
static inline const char *time_part_name(enum time_part part)
{
	static const char *const names[TIME_PARTS] = { "running", "runnable", "blocked", "other" };

	return names[part];
}
