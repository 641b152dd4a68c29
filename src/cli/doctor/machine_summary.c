#include "cli/doctor/machine_summary.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "cli/settings.h"
#include "kernel/host/access.h"
#include "kernel/host/cpu.h"
#include "kernel/resolve/vendor/vendor_tables.h"

enum {
	LINE_SIZE = 1024
};

static void print_fact(const char *name, const char *text)
{
	printf("%-9s %s\n", name, TEXT_SAFE(text));
}

/* The first CPU's, and each part number of Arm's that differs. Some machines list a serial number.
 */
static void print_cpu(void)
{
	static const char *const keys[] = { "model name", "cpu family",      "model",   "stepping",
					    "microcode",  "CPU implementer", "CPU part" };
	FILE *file = fopen("/proc/cpuinfo", "re");
	char text[LINE_SIZE] = "", *line = NULL;
	size_t size = 0;

	while (file && getline(&line, &size, file) > 0) {
		char *value = line, fact[160];
		const char *key = text_trim(strsep(&value, ":"));

		for (size_t i = 0; value && i < ARRAY_LEN(keys); i++) {
			if (!text_equal(key, keys[i]))
				continue;
			TEXT_FORMAT(fact, "%s%s%s", i ? key : "", i ? " " : "", text_trim(value));
			if (!strstr(text, fact))
				TEXT_APPEND(text, "%s%s", text[0] ? ", " : "", fact);
		}
	}
	free(line);
	if (file)
		fclose(file);
	print_fact("CPU", text[0] ? text : "unknown");
}

static const char *describe_switch(const char *path)
{
	const int64_t value = file_read_number(-1, "%s", path);

	return value < 0 ? "absent" : value ? "on" : "off";
}

/* Boxes of one type are named once. */
static void print_pmus(const pmu_list *pmus)
{
	char text[LINE_SIZE] = "", model[64];

	VEC_EACH(pmu, *pmus) {
		if (!pmu->core && (!pmu->cpu_only || (pmu > pmus->at && pmu_is_like(pmu - 1, pmu))))
			continue;
		TEXT_APPEND(text, "%s%s", text[0] ? ", " : "", pmu->name);
		if (!file_read(model, sizeof(model), "%s/caps/pmu_name", pmu->path))
			TEXT_APPEND(text, " (%s)", model);
		if (pmu->hybrid && !file_read(model, sizeof(model), "%s/cpus", pmu->path))
			TEXT_APPEND(text, " on CPUs %s", model);
	}
	print_fact("PMUs", text[0] ? text : "none");
}

static void print_tables(void)
{
	vendor_table_list tables = { 0 };
	char text[LINE_SIZE] = "";
	struct error why;

	if (vendor_tables_check(&why))
		TEXT_COPY(text, why.cause);
	else
		vendor_tables_load(&tables, NULL);
	VEC_EACH(table, tables)
		if (table->kind == VENDOR_CORE)
			TEXT_APPEND(text, "%s%s (%s)", text[0] ? ", " : "", table->name,
				    table->description);
	VEC_FREE(tables);
	print_fact("libpfm", text);
}

void machine_summary_print(const pmu_list *pmus)
{
	const struct access access = access_inspect();
	id_set online = cpu_online();
	struct utsname system;
	char text[LINE_SIZE];

	uname(&system);
	print_fact("evtop", EVTOP_VERSION);
	TEXT_FORMAT(text, "Linux %s on %s", system.release, system.machine);
	print_fact("kernel", text);
	print_cpu();
	TEXT_FORMAT(text, "%zu online, SMT %s", online.len,
		    describe_switch("/sys/devices/system/cpu/smt/active"));
	print_fact("CPUs", text);
	print_pmus(pmus);
	print_fact("watchdog", describe_switch("/proc/sys/kernel/nmi_watchdog"));
	print_tables();
	TEXT_FORMAT(text, "perf_event_paranoid %d, CAP_PERFMON %s, CAP_BPF %s", access.paranoid,
		    access.perfmon ? "yes" : "no", access.bpf ? "yes" : "no");
	print_fact("rights", text);
	VEC_FREE(online);
}
