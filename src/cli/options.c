#include "cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/event_choice.h"
#include "cli/split_choice.h"

#define FIELD(name) offsetof(struct settings, name)
#define BUT_COMPARE (RUN_LIVE | RUN_STAT | RUN_RECORD)
#define SAMPLERS (RUN_LIVE | RUN_RECORD)
#define MOST_ROUNDS 1000
#define LARGEST_RING (UINT64_C(1) << 30)
#define LONGEST_MS (UINT64_C(366) * 24 * 3600 * 1000)

static OPTION_HANDLER(set_time)
{
	uint64_t *ns = parser_field(request, row);
	const int code = parser_number(row, text, 0, LONGEST_MS, ns, error);

	*ns *= NS_PER_MS;
	return code;
}

static OPTION_HANDLER(set_fd)
{
	uint64_t fd = 0;
	const int code = parser_number(row, text, 0, INT_MAX, &fd, error);

	*(int *)parser_field(request, row) = (int)fd;
	return code;
}

static OPTION_HANDLER(set_delay)
{
	struct settings *settings = request;
	int code = 0;

	settings->has_delay = true;
	settings->capture.delay_ns = 0;
	if (!text_equal(text, "-1") && (code = set_time(request, row, text, error)))
		error_advise(error, "Give a whole number of milliseconds, or -1 to start closed.");
	settings->capture.closed = text_equal(text, "-1") || settings->capture.delay_ns;
	return code;
}

static OPTION_HANDLER(set_slowest)
{
	struct settings *settings = request;
	uint64_t count = 0;
	const int code = parser_number(row, text, 0, SLOWEST_MAX, &count, error);

	settings->has_slowest = true;
	settings->capture.slowest = (uint32_t)count;
	return code;
}

static OPTION_HANDLER(set_rounds)
{
	return parser_number(row, text, 1, MOST_ROUNDS, parser_field(request, row), error);
}

static OPTION_HANDLER(set_rate)
{
	struct settings *settings = request;

	text += strspn(text, " "); /* some of perf's clients pass "-F 99" as one word */
	if (row->letter != 'F' || !text_equal(text, "max"))
		return parser_number(row, text, 1, INT64_MAX, parser_field(request, row), error);
	settings->capture.sampling.frequency = SAMPLING_HIGHEST_HZ;
	return 0;
}

static OPTION_HANDLER(set_call_graph)
{
	enum {
		SIZE_MAX_OF_PERF = 65528
	};
	struct profile_spec *spec = &((struct settings *)request)->capture.sampling;
	const bool sized = text_starts_with(text, "dwarf,");
	uint64_t size = 0;

	spec->chains = true;
	spec->by_frame_pointers = text_equal(text, "fp");
	if (sized &&
	    (!text_to_u64(text + strlen("dwarf,"), &size) || !size || size > SIZE_MAX_OF_PERF)) {
		error_describe(error, "--call-graph cannot copy '%s' bytes of stack",
			       text + strlen("dwarf,"));
		error_advise(error, "Give a number up to %d, as in dwarf,16384.", SIZE_MAX_OF_PERF);
		return -EINVAL;
	}
	spec->stack_bytes = (uint32_t)size;
	if (sized || spec->by_frame_pointers || text_equal(text, "dwarf"))
		return 0;
	error_describe(error, "--call-graph cannot be '%s'%s", text,
		       text_equal(text, "lbr") ? ": evtop does not read the CPU's branch records"
					       : "");
	error_advise(error, "Use dwarf or dwarf,SIZE, which need no frame pointers, or else fp.");
	return -EINVAL;
}

/* As in perf, a number with no unit counts pages, and the size is rounded up to a power of two. */
static OPTION_HANDLER(set_ring_size)
{
	static const char units[] = "BKMG";
	const size_t page = (size_t)sysconf(_SC_PAGESIZE), digits = strspn(text, "0123456789");
	const char *unit = text[digits] && !text[digits + 1]
				   ? strchr(units, toupper((unsigned char)text[digits]))
				   : NULL;
	const uint64_t each = unit ? UINT64_C(1) << (10 * (unit - units)) : page;
	const uint64_t count = digits ? strtoull(text, NULL, 10) : 0;
	size_t *bytes = parser_field(request, row);

	if ((text[digits] && !unit) || !count || count > LARGEST_RING / each) {
		error_describe(error, "--%s cannot be '%s'", row->name, text);
		error_advise(error, "Give a number of pages, or a size up to 1G, as in -m 512K.");
		return -EINVAL;
	}
	for (*bytes = page; *bytes < count * each;)
		*bytes *= 2;
	return 0;
}

static OPTION_HANDLER(check_clock)
{
	static const char *const names[] = { "1", "mono", "monotonic", "CLOCK_MONOTONIC" };

	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		if (!strcasecmp(text, names[i]))
			return 0;
	error_describe(error, "--clockid cannot be '%s': samples are timed by CLOCK_MONOTONIC",
		       text);
	error_advise(error, "Use -k monotonic, or leave it out.");
	return -EINVAL;
}

static OPTION_HANDLER(add_events)
{
	struct settings *settings = request;
	const int code = resolve_events(settings->machine, text, &settings->capture.events, error);

	split_choice_follow_events(settings, text);
	return code;
}

static OPTION_HANDLER(add_pfm_events)
{
	struct settings *settings = request;
	const int code =
		resolve_pfm_events(settings->machine, text, &settings->capture.events, error);

	split_choice_follow_events(settings, text);
	return code;
}

static OPTION_HANDLER(add_split)
{
	return split_choice_by(request, text, error);
}

static OPTION_HANDLER(add_sum)
{
	return split_choice_sum(request, text, error);
}

static OPTION_HANDLER(add_filter)
{
	struct settings *settings = request;

	return event_choice_filter(&settings->capture.events, text, error);
}

static OPTION_HANDLER(add_cgroups)
{
	struct settings *settings = request;

	if (settings->capture.events.len)
		return event_choice_cgroups(settings, text, error);
	settings->cgroups = text;
	return 0;
}

static OPTION_HANDLER(add_windows)
{
	struct settings *settings = request;

	*VEC_PUSH(settings->windows) = text;
	split_choice_follow_window(settings, text);
	return 0;
}

static OPTION_HANDLER(add_budget)
{
	return budget_parse(parser_field(request, row), text, error);
}

static OPTION_HANDLER(add_detail)
{
	struct settings *settings = request;

	settings->detail++;
	return 0;
}

static int choose_channel(struct settings *settings, enum channel_kind kind, struct error *error)
{
	const enum channel_kind before = settings->capture.channel.kind;

	settings->capture.channel.kind = kind;
	if (before == CHANNEL_NONE || before == kind)
		return 0;
	error_describe(error, "there can be only one control channel");
	error_advise(error, "Use one of --gated, --control fd: and --control fifo:.");
	return -EINVAL;
}

static OPTION_HANDLER(set_gated)
{
	return choose_channel(request, CHANNEL_OWN, error);
}

static OPTION_HANDLER(set_control_fd)
{
	const int code = set_fd(request, row, text, error);

	return code ? code : choose_channel(request, CHANNEL_FDS, error);
}

static OPTION_HANDLER(set_control)
{
	struct settings *settings = request;
	struct channel_spec *channel = &settings->capture.channel;
	const char *colon = strchr(text, ':');
	uint64_t fd, ack_fd = 0;
	char *first, *second;

	free(settings->control_paths);
	first = second = settings->control_paths = alloc_string(colon ? colon + 1 : "");
	strsep(&second, ",");
	if (second && !*second)
		second = NULL;
	if (text_starts_with(text, "fifo:") && *first) {
		channel->path = first;
		channel->ack_path = second;
		return choose_channel(settings, CHANNEL_FIFOS, error);
	}
	if (text_starts_with(text, "fd:") && text_to_u64(first, &fd) &&
	    (!second || text_to_u64(second, &ack_fd)) && (fd | ack_fd) <= INT_MAX) {
		channel->fd = (int)fd;
		channel->ack_fd = second ? (int)ack_fd : -1;
		return choose_channel(settings, CHANNEL_FDS, error);
	}
	error_describe(error, "--control cannot be '%s'", text);
	error_advise(error,
		     "Write fd:CONTROL[,ACK] with numbers, or fifo:CONTROL[,ACK] with paths.");
	return -EINVAL;
}

static OPTION_HANDLER(set_rows)
{
	struct settings *settings = request;

	settings->layout.rows = (enum stat_rows)row->detail;
	return 0;
}

static OPTION_HANDLER(set_format)
{
	struct settings *settings = request;
	struct stat_layout *layout = &settings->layout;

	if (layout->format != STAT_TEXT && layout->format != row->detail) {
		error_describe(error, "-x and -j ask for two different layouts");
		error_advise(error, "Keep one. --export-json FILE can go with either.");
		return -EINVAL;
	}
	if (text && !*text)
		return error_set(error, EINVAL, "-x needs a separator, as in -x,");
	layout->format = (enum stat_format)row->detail;
	layout->separator = text && text_equal(text, "\\t") ? "\t" : text;
	return 0;
}

static OPTION_HANDLER(print_version)
{
	puts("evtop " EVTOP_VERSION);
	return PARSER_ANSWERED;
}

/* clang-format off */
static const struct option_row options[] = {
	{ .modes = ALL_MODES, .help = "What to count" },
	{ "event", 'e', ARG_OF(EVENTS, "LIST"), ALL_MODES, add_events, 0, "events, as `evtop list` names them; may repeat" },
	{ "pfm-events", 0, ARG_OF(EVENTS, "LIST"), ALL_MODES, add_pfm_events, 0, "events, as libpfm spells them; may repeat" },
	{ "filter", 0, ARG("FILTER"), ALL_MODES, add_filter, 0, "count only matching hits of the last tracepoint" },
	{ "by", 0, ARG_OF(KEYS, "KEYS"), ALL_MODES, add_split, 0, "split the last event or syscalls by these" },
	{ "sum", 0, ARG_OF(QUANTITY, "FIELD"), ALL_MODES, add_sum, 0, "also add up this field of the last tracepoint" },
	{ "why", 0, NO_ARG, ALL_MODES, parser_set_flag, FIELD(capture.why), "say where the time went, and what caused the counts" },
	{ "slowest", 0, ARG("N"), BUT_COMPARE, set_slowest, 0, "keep each window's N longest; 10 with --why" },
	{ "budget", 0, ARG("BUDGET"), RUN_STAT | RUN_RECORD, add_budget, FIELD(budgets), "exit 123 unless, say, 'p99 wall <= 5ms in NAME'" },
	{ "detailed", 'd', NO_ARG, ALL_MODES, add_detail, 0, "add cache events; up to three times" },
	{ "topdown", 0, NO_ARG, RUN_LIVE | RUN_STAT, parser_set_flag, FIELD(topdown), "say where the pipeline's slots went" },

	{ .modes = ALL_MODES, .help = "Whom to count, if not COMMAND with its threads and children" },
	{ "pid", 'p', ARG_OF(PIDS, "LIST"), ALL_MODES, parser_set_text, FIELD(pids), "running processes" },
	{ "children", 0, NO_ARG, ALL_MODES, parser_set_flag, FIELD(children), "with -p, also the children that already run" },
	{ "tid", 't', ARG_OF(PIDS, "LIST"), ALL_MODES, parser_set_text, FIELD(tids), "running threads" },
	{ "all-cpus", 'a', NO_ARG, ALL_MODES, parser_set_flag, FIELD(all_cpus), "the whole machine" },
	{ "cpu", 'C', ARG("LIST"), ALL_MODES, parser_set_text, FIELD(cpus), "these CPUs, as in 0,2-3" },
	{ "cgroup", 'G', ARG("LIST"), ALL_MODES, add_cgroups, 0, "a cgroup for each event, or one for all" },
	{ "no-inherit", 'i', NO_ARG, ALL_MODES, parser_set_flag, FIELD(no_inherit), "leave out threads and children born later" },
	{ "user", 0, ARG_OF(USER, "NAME"), ALL_MODES, parser_set_text, FIELD(user), "under sudo, run COMMAND as this user" },

	{ .modes = ALL_MODES, .help = "When to count" },
	{ "in", 0, ARG_OF(WINDOW, "WINDOW"), ALL_MODES, add_windows, 0, "only in syscall:, func:, usdt:, tp: or region windows" },
	{ "gated", 0, NO_ARG, ALL_MODES, set_gated, 0, "start closed; COMMAND gets $PERF_CTL_FD to open it" },
	{ "control", 0, ARG_OF(CONTROL, "SPEC"), BUT_COMPARE, set_control, 0, "take commands on fd:N[,ACK] or fifo:PATH[,ACK]" },
	{ "ctl-fd", 0, ARG("N"), BUT_COMPARE, set_control_fd, FIELD(capture.channel.fd), "the same as --control fd:N" },
	{ "ctl-fd-ack", 0, ARG("N"), BUT_COMPARE, set_control_fd, FIELD(capture.channel.ack_fd), "its ack descriptor" },
	{ "delay", 'D', ARG("MS"), ALL_MODES, set_delay, FIELD(capture.delay_ns), "open after this long; -1 starts closed" },
	{ "timeout", 0, ARG("MS"), ALL_MODES, set_time, FIELD(capture.timeout_ns), "end the run after this long" },
	{ "interval-print", 'I', ARG("MS"), RUN_STAT | RUN_RECORD, set_time, FIELD(capture.interval_ns), "print counts this often, down to 1" },
	{ "interval-print", 'I', ARG("MS"), RUN_LIVE, set_time, FIELD(capture.interval_ns), "refresh, or with -o log, this often" },
	{ "interval-count", 0, ARG("N"), BUT_COMPARE, parser_set_count, FIELD(capture.interval_count), "end the run after N intervals" },
	{ "repeat", 'r', ARG("N"), RUN_STAT, parser_set_count, FIELD(repeats), "run N times and print means; 0 until stopped" },
	{ "repeat", 'r', ARG("N"), RUN_COMPARE, set_rounds, FIELD(repeats), "run each N times, not 10 to 100 as time allows" },
	{ "warmup", 0, ARG("N"), RUN_COMPARE, parser_set_count, FIELD(warmups), "first run each N times, uncounted; 1 by default" },

	{ .modes = SAMPLERS, .help = "Samples, of each -e event or else of cycles" },
	{ "freq", 'F', ARG("HZ"), SAMPLERS, set_rate, FIELD(capture.sampling.frequency), "this many a second, or max; 4000 by default" },
	{ "count", 'c', ARG("N"), SAMPLERS, set_rate, FIELD(capture.sampling.period), "one for every N events" },
	{ "callers", 'g', NO_ARG, SAMPLERS, parser_set_flag, FIELD(capture.sampling.chains), "with call chains, by unwinding the stack" },
	{ "call-graph", 0, ARG("HOW"), SAMPLERS, set_call_graph, 0, "the same, by dwarf, dwarf,BYTES or fp" },
	{ "mmap-pages", 'm', ARG("SIZE"), SAMPLERS, set_ring_size, FIELD(capture.sampling.ring_bytes), "of each CPU's ring, in pages or as in 8M" },
	{ "clockid", 'k', ARG("CLOCK"), RUN_RECORD, check_clock, 0, "accepted for monotonic, which samples always use" },
	{ "sample-cpu", 0, NO_ARG, RUN_RECORD, parser_set_flag, FIELD(sample_cpu), "make evtop script print each sample's CPU" },
	{ "period", 'P', NO_ARG, RUN_RECORD, parser_ignore, 0, NULL },
	{ "raw-samples", 'R', NO_ARG, RUN_RECORD, parser_ignore, 0, NULL },
	{ "no-buildid", 0, NO_ARG, RUN_RECORD, parser_ignore, 0, NULL },
	{ "no-buildid-cache", 'N', NO_ARG, RUN_RECORD, parser_ignore, 0, NULL },
	{ "no-samples", 'n', NO_ARG, RUN_RECORD, parser_set_flag, FIELD(no_samples), "record only counts" },
	{ "no-samples", 0, NO_ARG, RUN_LIVE, parser_set_flag, FIELD(no_samples), "record only counts" },
	{ "timestamp", 'T', NO_ARG, RUN_RECORD, parser_ignore, 0, "accepted; every sample has its time" },

	{ .modes = BUT_COMPARE, .help = "A row for each" },
	{ "no-aggr", 'A', NO_ARG, BUT_COMPARE, set_rows, ROWS_PER_CPU, "CPU" },
	{ "per-core", 0, NO_ARG, BUT_COMPARE, set_rows, ROWS_PER_CORE, "core" },
	{ "per-die", 0, NO_ARG, BUT_COMPARE, set_rows, ROWS_PER_DIE, "die" },
	{ "per-socket", 0, NO_ARG, BUT_COMPARE, set_rows, ROWS_PER_SOCKET, "socket" },
	{ "per-node", 0, NO_ARG, BUT_COMPARE, set_rows, ROWS_PER_NODE, "memory node" },
	{ "per-process", 0, NO_ARG, BUT_COMPARE, set_rows, ROWS_PER_PROCESS, "process" },
	{ "per-thread", 0, NO_ARG, BUT_COMPARE, set_rows, ROWS_PER_THREAD, "thread" },
	{ "no-merge", 0, NO_ARG, BUT_COMPARE, parser_set_flag, FIELD(layout.no_merge), "PMU, where several share an event" },

	{ .modes = ALL_MODES, .help = "Output" },
	{ "output", 'o', ARG_FILE, RUN_RECORD, parser_set_text, FIELD(record_path), "record there, not in evtop.data; - is standard output" },
	{ "record", 0, ARG_FILE, RUN_LIVE, parser_set_text, FIELD(record_path), "also save the run, for report and replay" },
	{ "output", 'o', ARG_FILE, RUN_LIVE | RUN_STAT, parser_set_text, FIELD(output_path), "write counts there, not to standard error" },
	{ "output", 'o', ARG_FILE, RUN_COMPARE, parser_set_text, FIELD(output_path), "write the table there, not to standard output" },
	{ "append", 0, NO_ARG, RUN_LIVE | RUN_STAT, parser_set_flag, FIELD(append), "add to that file" },
	{ "log-fd", 0, ARG("N"), BUT_COMPARE, set_fd, FIELD(log_fd), "write counts to this descriptor" },
	{ "field-separator", 'x', ARG("SEP"), BUT_COMPARE, set_format, STAT_CSV, "as CSV" },
	{ "json-output", 'j', NO_ARG, BUT_COMPARE, set_format, STAT_JSON, "as JSON, an object to a line" },
	{ "export-json", 0, ARG_FILE, ALL_MODES, parser_set_text, FIELD(export_path), "also write the whole result as one document" },
	{ "prometheus", 0, ARG_FILE, RUN_STAT | RUN_RECORD, parser_set_text, FIELD(prometheus_path), "also keep metrics there, for node_exporter" },
	{ "full", 0, NO_ARG, BUT_COMPARE, parser_set_flag, FIELD(layout.full), "print every row of --by, --why and --slowest" },
	{ "full", 0, NO_ARG, RUN_COMPARE, parser_set_flag, FIELD(layout.full), "print every row, changed or not" },
	{ "summary", 0, NO_ARG, BUT_COMPARE, parser_set_flag, FIELD(layout.summary), "print totals after the intervals" },
	{ "no-csv-summary", 0, NO_ARG, BUT_COMPARE, parser_set_flag, FIELD(layout.no_csv_summary), "without the word 'summary' in CSV" },
	{ "interval-clear", 0, NO_ARG, RUN_STAT, parser_set_flag, FIELD(layout.interval_clear), "clear the screen before each interval" },
	{ "big-num", 'B', NO_ARG, BUT_COMPARE, parser_clear_flag, FIELD(layout.plain_numbers), NULL },
	{ "no-big-num", 0, NO_ARG, BUT_COMPARE, parser_set_flag, FIELD(layout.plain_numbers), "never group digits" },
	{ "quiet", 'q', NO_ARG, BUT_COMPARE, parser_set_flag, FIELD(quiet), "print no counts" },
	{ "quiet", 'q', NO_ARG, RUN_COMPARE, parser_set_flag, FIELD(quiet), "print no table and no progress" },
	{ "mouse", 0, NO_ARG, RUN_LIVE, parser_set_flag, FIELD(mouse), "let the wheel scroll and clicks select" },

	{ .modes = ALL_MODES, .help = "About evtop" },
	{ "version", 'V', NO_ARG, ALL_MODES, print_version, 0, "show the version" },
};
/* clang-format on */

const struct option_table options_table = {
	.rows = options,
	.count = ARRAY_LEN(options),
	.lacking = options_lacking,
	.mode_names = (const char *const[]){ "the live view", "evtop stat", "evtop record",
					     "evtop compare", NULL },
};

const char options_first[] =
	"event filter why detailed pid tid all-cpus cpu cgroup no-inherit user in gated control ctl-fd ctl-fd-ack delay timeout interval-print interval-count repeat freq count callers call-graph no-samples timestamp no-aggr per-core per-die per-socket per-node per-process per-thread no-merge output record append log-fd field-separator json-output export-json summary no-csv-summary interval-clear big-num no-big-num quiet mouse help ";
