#include "output/row.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "output/json.h"

/* The columns of the text layout. */
enum {
	STAMP_WIDTH = 16,
	THREAD_WIDTH = 16,
	CPUS_WIDTH = 4,
	COUNT_WIDTH = 18,
	NAME_WIDTH = 32,
	MISSING_NAME_WIDTH = 25,
	METRIC_WIDTH = 35,
};

enum {
	JSON_DECIMALS = 6
};

static const long double powers_of_ten[] = { 1, 1e1L, 1e2L, 1e3L, 1e4L, 1e5L, 1e6L };

static uint64_t rounded(long double value)
{
	return value < (long double)UINT64_MAX ? (uint64_t)(value + 0.5L) : UINT64_MAX;
}

/*
 * What lies between two running totals. Rounding each and subtracting makes a column of
 * intervals add up to the total, which rounding the difference would not.
 */
static struct number between(long double from, long double to, unsigned decimals)
{
	const long double power = powers_of_ten[decimals];
	struct number number;

	if (!decimals || rounded(to * power) < UINT64_MAX)
		return number_fixed(rounded(to * power) - rounded(from * power), decimals);
	number = number_plain(rounded(to) - rounded(from));
	TEXT_APPEND(number.text, ".%0*d", (int)decimals, 0);
	return number;
}

static struct number decimal(double value, unsigned decimals)
{
	const double units = value * (double)powers_of_ten[decimals];

	/* Converting a long double is slow, and only a huge value needs it. */
	return units < 1e15 ? number_fixed((uint64_t)llround(units), decimals)
			    : between(0, value, decimals);
}

static bool is_clock(const struct event_info *info)
{
	return info->nanoseconds && info->kind != EVENT_TOOL;
}

const char *row_unit(const struct event_info *info)
{
	if (info->nanoseconds)
		return is_clock(info) ? "msec" : "ns";
	return info->unit;
}

static long double scale_of(const struct event_info *info)
{
	if (is_clock(info))
		return 1e-6L;
	return info->scale > 0 ? info->scale : 1;
}

static unsigned usual_decimals(const struct event_info *info)
{
	return is_clock(info) || info->scale != floor(info->scale) ? 2 : 0;
}

static struct number count_text(const struct row *row, unsigned decimals)
{
	const long double scale = scale_of(row->info), before = row->basis.before;

	if (status_has_value(row->value.status))
		return between(before * scale, (before + row->amount) * scale, decimals);
	if (row->value.status == STATUS_GATED || row->value.status == STATUS_UNSCHEDULED)
		return (struct number){ "<not counted>" };
	return (struct number){ "<not supported>" };
}

static struct number with_commas(struct number plain)
{
	const size_t digits = strspn(plain.text, "0123456789");
	struct number grouped = { 0 };
	size_t used = 0;

	for (size_t i = 0; plain.text[i]; i++) {
		if (i && i < digits && (digits - i) % 3 == 0)
			grouped.text[used++] = ',';
		grouped.text[used++] = plain.text[i];
	}
	return grouped;
}

/* The modifier that would have asked for what the event was reduced to. */
static const char *name_suffix(const struct event_info *info)
{
	const char *colon = strchr(info->name, ':');

	if (info->status != STATUS_USER_ONLY)
		return "";
	if (info->kind == EVENT_BREAKPOINT)
		return ":u";
	if (colon && info->kind == EVENT_TRACEPOINT)
		colon = strchr(colon + 1, ':');
	return colon || strchr(info->name, '/') ? "u" : ":u";
}

static void text_place(buffer *to, const struct row *row)
{
	char name[4 * TASK_COMM_SIZE];

	if (row->grouping->named)
		buffer_right(to, text_safe(name, sizeof(name), row->place->name, false),
			     THREAD_WIDTH);
	buffer_put(to, row->place->prefix);
	buffer_left(to, row->place->number, row->grouping->number_width);
	buffer_put(to, " ");
	if (row->grouping->pools_cpus) {
		buffer_right(to, number_plain(row->basis.cells).text, CPUS_WIDTH);
		buffer_put(to, " ");
	}
}

static void text_metric(buffer *to, const struct metric *metric)
{
	const size_t end = to->len + METRIC_WIDTH;
	const unsigned decimals = (unsigned)metric->decimals;

	if (metric->unit) {
		/* The points line up, and a percent sign takes a missing third decimal's column. */
		buffer_put(to, " # ");
		buffer_right(to, decimal(metric->value, decimals).text, 5 + decimals);
		if (decimals < 3)
			buffer_put(to, metric->percent ? "% " : "  ");
		else
			buffer_put(to, metric->percent ? " % " : " ");
		buffer_put(to, metric->unit);
	}
	buffer_pad_to(to, end);
}

void row_write_spread(buffer *to, double spread)
{
	if (spread <= 0)
		return;
	buffer_put(to, "  ( +-");
	buffer_right(to, decimal(spread, 2).text, 6);
	buffer_put(to, "% )");
}

static void write_text(buffer *to, const struct stat_layout *layout, const struct row *row)
{
	const struct number count = count_text(row, usual_decimals(row->info));
	size_t name_end;

	if (row->stamp) {
		buffer_right(to, row->stamp, STAMP_WIDTH);
		buffer_put(to, " ");
	}
	if (row->grouping->json_key)
		text_place(to, row);
	buffer_right(to, layout->plain_numbers ? count.text : with_commas(count).text, COUNT_WIDTH);
	buffer_put(to, " ");
	buffer_left(to, row_unit(row->info), row->unit_width);
	buffer_put(to, " ");
	name_end =
		to->len + (status_has_value(row->value.status) ? NAME_WIDTH : MISSING_NAME_WIDTH);
	buffer_put_safe(to, row->info->name, "");
	buffer_put(to, name_suffix(row->info));
	buffer_pad_to(to, name_end);
	if (row->has_cgroup) {
		buffer_put(to, " ");
		buffer_put_safe(to, row->info->cgroup, "");
	}
	text_metric(to, &row->metric);
	row_write_spread(to, row->spread);
	if (row->value.running_ns < row->value.enabled_ns) {
		buffer_put(to, "  (");
		buffer_put(to, decimal(value_share(row->value), 2).text);
		buffer_put(to, "%)");
	}
}

static void csv_field(buffer *to, const char *text, const char *separator)
{
	buffer_put(to, text);
	buffer_put(to, separator);
}

/* The length of the character if a spreadsheet takes a cell that starts with it for a formula. */
static size_t formula_sign(const char *text)
{
	/* The full-width forms count in East Asian locales. */
	static const char *const signs[] = { "=",      "+",      "-",      "@",
					     "\uff1d", "\uff0b", "\uff0d", "\uff20" };

	for (size_t i = 0; i < ARRAY_LEN(signs); i++)
		if (*text == *signs[i] && text_starts_with(text, signs[i]))
			return strlen(signs[i]);
	return 0;
}

/*
 * Untrusted text, with `reserved` and whatever would start a formula escaped. A spreadsheet may
 * trim spaces, and splits at commas or semicolons whatever the separator is.
 */
static void csv_text(buffer *to, const char *text, const char *reserved, const char *separator)
{
	char part[BUFFER_SAFE_SIZE];
	const char *start = text;
	bool starts_cell = true;

	for (const char *at = text; *at; at++) {
		const size_t sign = starts_cell ? formula_sign(at) : 0;

		starts_cell = (starts_cell && *at == ' ') || *at == ',' || *at == ';' ||
			      (*at == *separator && strchr(reserved, *at) == NULL);
		if (!sign)
			continue;
		TEXT_FORMAT(part, "%.*s", (int)(at - start), start);
		buffer_put_safe(to, part, reserved);
		for (start = at; start < at + sign; start++)
			buffer_printf(to, "\\x%02x", (unsigned char)*start);
		at = start - 1;
	}
	buffer_put_safe(to, start, reserved);
}

/* Escapes rather than quotes, because most readers of this format just split at the separator. */
void row_put_csv_text(buffer *to, const char *text, const char *separator)
{
	char reserved[64] = "\"";

	text_copy(reserved + 1, sizeof(reserved) - 1, separator);
	csv_text(to, text, reserved, separator);
}

static void write_csv(buffer *to, const struct stat_layout *layout, const struct row *row)
{
	const char *separator = layout->separator;

	if (row->stamp) {
		buffer_right(to, row->stamp, STAMP_WIDTH);
		buffer_put(to, separator);
	}
	if (row->grouping->json_key) {
		row_put_csv_text(to, row->place->name, separator);
		buffer_put(to, row->place->prefix);
		csv_field(to, row->place->number, separator);
	}
	if (row->grouping->pools_cpus)
		csv_field(to, number_plain(row->basis.cells).text, separator);
	csv_field(to, count_text(row, usual_decimals(row->info)).text, separator);
	csv_text(to, row_unit(row->info), "\"", separator);
	buffer_put(to, separator);
	/* Scripts know an event by its name as typed, separators and all. */
	csv_text(to, row->info->name, "\"", separator);
	csv_field(to, name_suffix(row->info), separator);
	if (row->has_cgroup) {
		row_put_csv_text(to, row->info->cgroup, separator);
		buffer_put(to, separator);
	}
	if (row->has_spread) {
		buffer_put(to, decimal(row->spread, 2).text);
		csv_field(to, "%", separator);
	}
	csv_field(to, number_plain(row->value.running_ns).text, separator);
	csv_field(to, decimal(value_share(row->value), 2).text, separator);
	if (row->metric.unit)
		buffer_put(to, decimal(row->metric.value, (unsigned)row->metric.decimals).text);
	buffer_put(to, separator);
	buffer_put(to, row->metric.unit ? row->metric.unit : "");
}

static void write_json(buffer *to, const struct stat_layout *layout, const struct row *row)
{
	const struct grouping *grouping = row->grouping;
	struct json json = { .to = to, .spaced = true };

	(void)layout;
	json_open(&json, NULL, JSON_OBJECT);
	if (row->stamp)
		json_decimal(&json, "interval", row->stamp);
	if (grouping->json_key)
		json_joined(&json, grouping->json_key,
			    (const char *const[]){ row->place->name,
						   grouping->bare_in_json ? "" : row->place->prefix,
						   row->place->number, NULL });
	if (grouping->pools_cpus)
		json_number(&json, "aggregate-number", row->basis.cells);
	json_text(&json, "counter-value", count_text(row, JSON_DECIMALS).text);
	json_text(&json, "unit", row_unit(row->info));
	json_joined(&json, "event",
		    (const char *const[]){ row->info->name, name_suffix(row->info), NULL });
	if (row->has_cgroup)
		json_text(&json, "cgroup", row->info->cgroup);
	if (row->has_spread)
		json_decimal(&json, "variance", decimal(row->spread, 2).text);
	json_number(&json, "event-runtime", row->value.running_ns);
	json_decimal(&json, "pcnt-running", decimal(value_share(row->value), 2).text);
	json_decimal(&json, "metric-value", decimal(row->metric.value, JSON_DECIMALS).text);
	json_text(&json, "metric-unit", row->metric.unit ? row->metric.unit : "");
	json_close(&json);
}

void row_write(buffer *to, const struct stat_layout *layout, const struct row *row)
{
	static void (*const writers[])(buffer *, const struct stat_layout *, const struct row *) = {
		[STAT_TEXT] = write_text,
		[STAT_CSV] = write_csv,
		[STAT_JSON] = write_json,
	};

	writers[layout->format](to, layout, row);
	buffer_put(to, "\n");
}
