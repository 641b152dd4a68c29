#include "kernel/host/cpu_load.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

/* The columns of a `cpu` line in /proc/stat. The guest times after these are part of the first two.
 */
enum {
	USER,
	NICE,
	SYSTEM,
	IDLE,
	IOWAIT,
	IRQ,
	SOFTIRQ,
	STEAL,
	STAT_COLUMNS
};

enum {
	SCHEDSTAT_RUN_DELAY = 7,
	SCHEDSTAT_COLUMNS
};

/* Reads the numbers that follow the first word of a line. */
static bool parse_columns(const char *line, uint64_t *columns, size_t count)
{
	const char *at = line + strcspn(line, " ");

	for (size_t i = 0; i < count; i++) {
		char *end;

		columns[i] = strtoull(at, &end, 10);
		if (end == at)
			return false;
		at = end;
	}
	return true;
}

/* Only a kernel with CONFIG_SCHEDSTATS has this file. */
static uint64_t read_wait(const char *proc)
{
	char path[PATH_MAX], *line = NULL;
	uint64_t sum = 0, columns[SCHEDSTAT_COLUMNS];
	size_t size = 0;
	FILE *file;

	TEXT_FORMAT(path, "%s/schedstat", proc);
	if (!(file = fopen(path, "re")))
		return LOAD_UNKNOWN;
	while (getline(&line, &size, file) > 0)
		if (strncmp(line, "cpu", 3) == 0 && parse_columns(line, columns, SCHEDSTAT_COLUMNS))
			sum += columns[SCHEDSTAT_RUN_DELAY];
	free(line);
	fclose(file);
	return sum ? sum : LOAD_UNKNOWN;
}

/* From "0.52 0.58 0.59 3/264 28498". */
static uint32_t read_runnable(const char *proc)
{
	char text[128];
	const char *at =
		file_read(text, sizeof(text), "%s/loadavg", proc) ? NULL : strchr(text, '/');

	if (!at)
		return 0;
	while (at > text && isdigit((unsigned char)at[-1]))
		at--;
	const uint32_t with_reader = (uint32_t)strtoul(at, NULL, 10);

	return with_reader ? with_reader - 1 : 0;
}

int cpu_load_read(const char *proc, bool with_wait, struct load_sample *sample)
{
	const uint64_t tick_ns = NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);
	const long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	uint64_t ticks[STAT_COLUMNS];
	char text[256];
	const int code = file_read(text, sizeof(text), "%s/stat", proc);

	if (code)
		return code;
	if (cpus < 1 || !parse_columns(text, ticks, STAT_COLUMNS))
		return -EBADMSG;
	const uint64_t busy =
		ticks[USER] + ticks[NICE] + ticks[SYSTEM] + ticks[IRQ] + ticks[SOFTIRQ];

	*sample = (struct load_sample){
		.busy_ns = busy * tick_ns,
		.all_ns = (busy + ticks[IDLE] + ticks[IOWAIT] + ticks[STEAL]) * tick_ns,
		.wait_ns = with_wait ? read_wait(proc) : LOAD_UNKNOWN,
		.cpus = (uint32_t)cpus,
		.runnable = read_runnable(proc),
	};
	return 0;
}
