#include "event/builtin.h"

#include <string.h>
#include <strings.h>

#include "base/compat.h"
#include "base/text.h"

#define SW(name, alias, id, meaning)                                                               \
	{                                                                                          \
		name, alias, meaning, PERF_COUNT_SW_##id, EVENT_SOFTWARE, false                    \
	}
#define CLOCK(name, id, meaning)                                                                   \
	{                                                                                          \
		name, NULL, meaning, PERF_COUNT_SW_##id, EVENT_SOFTWARE, true                      \
	}
#define HW(name, alias, id, meaning)                                                               \
	{                                                                                          \
		name, alias, meaning, PERF_COUNT_HW_##id, EVENT_HARDWARE, false                    \
	}
#define TOOL(name, id, meaning)                                                                    \
	{                                                                                          \
		name, NULL, meaning, TOOL_##id, EVENT_TOOL, true                                   \
	}

static const struct builtin named[] = {
	CLOCK("cpu-clock", CPU_CLOCK, "time by the CPU's clock while the target is on it"),
	CLOCK("task-clock", TASK_CLOCK, "time the target spent on a CPU"),
	SW("page-faults", "faults", PAGE_FAULTS, "page faults taken, whether or not they succeed"),
	SW("minor-faults", NULL, PAGE_FAULTS_MIN, "page faults resolved without waiting for I/O"),
	SW("major-faults", NULL, PAGE_FAULTS_MAJ,
	   "page faults that had to wait, usually for a disk"),
	SW("context-switches", "cs", CONTEXT_SWITCHES, "times a task was taken off a CPU"),
	SW("cgroup-switches", NULL, CGROUP_SWITCHES, "switches to a task of another cgroup"),
	SW("cpu-migrations", "migrations", CPU_MIGRATIONS, "times a task resumed on another CPU"),
	SW("alignment-faults", NULL, ALIGNMENT_FAULTS,
	   "unaligned accesses that the kernel fixed up"),
	SW("emulation-faults", NULL, EMULATION_FAULTS, "instructions that the kernel emulated"),
	SW("dummy", NULL, DUMMY, "counts nothing; carries side records"),
	SW("bpf-output", NULL, BPF_OUTPUT, "counts nothing; carries records from BPF"),
	HW("cycles", "cpu-cycles", CPU_CYCLES, "CPU cycles, at whatever frequency the core ran"),
	HW("instructions", NULL, INSTRUCTIONS, "instructions completed"),
	HW("branches", "branch-instructions", BRANCH_INSTRUCTIONS, "branch instructions completed"),
	HW("branch-misses", NULL, BRANCH_MISSES, "branches that were predicted wrongly"),
	HW("cache-references", NULL, CACHE_REFERENCES, "cache accesses, usually of the last level"),
	HW("cache-misses", NULL, CACHE_MISSES, "cache misses, usually of the last level"),
	HW("bus-cycles", NULL, BUS_CYCLES, "cycles of the bus clock"),
	HW("ref-cycles", NULL, REF_CPU_CYCLES, "cycles at a fixed reference frequency"),
	HW("stalled-cycles-frontend", "idle-cycles-frontend", STALLED_CYCLES_FRONTEND,
	   "cycles with no instruction ready to issue"),
	HW("stalled-cycles-backend", "idle-cycles-backend", STALLED_CYCLES_BACKEND,
	   "cycles spent waiting for data or an execution unit"),
	TOOL("duration_time", DURATION, "wall time"),
	TOOL("user_time", USER_TIME, "the command's CPU time in user mode"),
	TOOL("system_time", SYSTEM_TIME, "the command's CPU time in the kernel"),
};

enum {
	SPELLINGS = 5
};

/* One word of a cache event's name, indexed by the kernel's number for it. */
struct cache_word {
	const char *spellings[SPELLINGS]; /* the first is canonical */
	const char *meaning;
	unsigned operations; /* a bit for each operation that this cache has */
};

static const struct cache_word caches[] = {
	{ { "L1-dcache", "l1-d", "l1d", "L1-data" }, "the level 1 data cache", 7 },
	{ { "L1-icache", "l1-i", "l1i", "L1-instruction" }, "the level 1 instruction cache", 5 },
	{ { "LLC", "L2" }, "the last-level cache", 7 },
	{ { "dTLB", "d-tlb", "Data-TLB" }, "the data TLB", 7 },
	{ { "iTLB", "i-tlb", "Instruction-TLB" }, "the instruction TLB", 1 },
	{ { "branch", "bpu", "btb", "bpc" }, "the branch predictor", 1 },
	{ { "node" }, "the local memory node", 7 },
};

static const struct cache_word operations[] = {
	{ { "load", "loads", "read" }, "loads", 0 },
	{ { "store", "stores", "write" }, "stores", 0 },
	{ { "prefetch", "prefetches", "speculative-read", "speculative-load" }, "prefetches", 0 },
};

static const struct cache_word results[] = {
	{ { "refs", "Reference", "ops", "access" }, "reach", 0 },
	{ { "misses", "miss" }, "miss", 0 },
};

static bool describe_cache(size_t cache, size_t operation, size_t miss, struct builtin *builtin)
{
	if (!(caches[cache].operations & 1U << operation))
		return false;
	*builtin = (struct builtin){ .kind = EVENT_CACHE,
				     .config = cache | operation << 8 | miss << 16 };
	TEXT_FORMAT(builtin->name, "%s-%s%s", caches[cache].spellings[0],
		    operations[operation].spellings[miss ? 0 : 1], miss ? "-misses" : "");
	TEXT_FORMAT(builtin->meaning, "%s that %s %s", operations[operation].meaning,
		    results[miss].meaning, caches[cache].meaning);
	return true;
}

bool builtin_at(size_t index, struct builtin *builtin)
{
	if (index < ARRAY_LEN(named)) {
		*builtin = named[index];
		return true;
	}
	index -= ARRAY_LEN(named);
	for (size_t cache = 0; cache < ARRAY_LEN(caches); cache++)
		for (size_t operation = 0; operation < ARRAY_LEN(operations); operation++) {
			if (!(caches[cache].operations & 1U << operation))
				continue;
			if (index < 2)
				return describe_cache(cache, operation, index, builtin);
			index -= 2;
		}
	return false;
}

/* If one of the words comes next, steps over it and its dash and sets *found. */
static bool take_word(const char **text, const struct cache_word *words, size_t count,
		      size_t *found)
{
	for (size_t word = 0; word < count; word++)
		for (size_t i = 0; i < SPELLINGS && words[word].spellings[i]; i++) {
			const size_t length = strlen(words[word].spellings[i]);
			const char *after;

			if (strncasecmp(*text, words[word].spellings[i], length) != 0)
				continue;
			after = *text + length;
			if (*after && (*after != '-' || !after[1]))
				continue;
			*text = after + (*after == '-');
			*found = word;
			return true;
		}
	return false;
}

bool builtin_find(const char *name, struct builtin *builtin)
{
	size_t cache, operation = 0, miss = 0;

	for (size_t i = 0; i < ARRAY_LEN(named); i++)
		if (strcasecmp(name, named[i].name) == 0 ||
		    (named[i].alias && strcasecmp(name, named[i].alias) == 0)) {
			*builtin = named[i];
			return true;
		}
	if (!take_word(&name, caches, ARRAY_LEN(caches), &cache))
		return false;
	take_word(&name, operations, ARRAY_LEN(operations), &operation);
	take_word(&name, results, ARRAY_LEN(results), &miss);
	return !*name && describe_cache(cache, operation, miss, builtin);
}

void builtin_describe(const struct builtin *builtin, struct event *event)
{
	static const uint32_t types[] = {
		[EVENT_SOFTWARE] = PERF_TYPE_SOFTWARE,
		[EVENT_HARDWARE] = PERF_TYPE_HARDWARE,
		[EVENT_CACHE] = PERF_TYPE_HW_CACHE,
		[EVENT_TOOL] = UINT32_MAX, /* no PMU has this type */
	};

	TEXT_COPY(event->info.canonical, builtin->name);
	event->info.kind = (uint8_t)builtin->kind;
	event->info.source = builtin->kind == EVENT_TOOL ? SOURCE_TOOL : SOURCE_PERF;
	event->info.nanoseconds = builtin->nanoseconds;
	event->attr.type = types[builtin->kind];
	event->attr.config = builtin->config;
}

const char *builtin_tracepoint_time_field(const char *name)
{
	static const struct {
		const char *name, *field;
	} timed[] = {
		{ "sched:sched_stat_runtime", "runtime" }, { "sched:sched_stat_wait", "delay" },
		{ "sched:sched_stat_sleep", "delay" },     { "sched:sched_stat_iowait", "delay" },
		{ "sched:sched_stat_blocked", "delay" },
	};

	for (size_t i = 0; i < ARRAY_LEN(timed); i++)
		if (text_equal(name, timed[i].name))
			return timed[i].field;
	return NULL;
}

bool builtin_tracepoint_counts_time(const char *name)
{
	return builtin_tracepoint_time_field(name) != NULL;
}
