#include "budget/budget.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/nearest.h"
#include "base/text.h"
#include "model/stack/breakdown.h"

#define SPACES " \t\n"
#define DIGITS "0123456789"
#define USAGE                                                                                      \
	"Write [total|max|p50|p99] EVENT <= VALUE [in WINDOW] inside quotes, as in 'p99 wall <= 5ms in request'."

static const char *const statistics[BUDGET_STATISTICS] = {
	[BUDGET_TOTAL] = "total",
	[BUDGET_MAX] = "max",
	[BUDGET_P50] = "p50",
	[BUDGET_P99] = "p99",
};

static const struct suffix {
	const char *name;
	enum budget_unit unit;
	uint64_t factor;
} suffixes[] = {
	{ "", BUDGET_PLAIN, 1 },
	{ "k", BUDGET_PLAIN, 1000 },
	{ "M", BUDGET_PLAIN, 1000000 },
	{ "G", BUDGET_PLAIN, 1000000000 },
	{ "ns", BUDGET_TIME, 1 },
	{ "us", BUDGET_TIME, 1000 },
	{ "\xc2\xb5s", BUDGET_TIME, 1000 },
	{ "ms", BUDGET_TIME, NS_PER_MS },
	{ "s", BUDGET_TIME, NS_PER_S },
};

const char *budget_statistic_name(enum budget_statistic statistic)
{
	return statistics[statistic];
}

bool budget_is_of_wall_time(const struct budget *budget)
{
	return text_equal(budget->event, "wall");
}

int budget_refuse(const struct budget *budget, int code, struct error *error)
{
	const struct error inner = *error;

	error_describe(error, "--budget '%.160s': %s", budget->text, inner.cause);
	error_advise(error, "%s", inner.remedy);
	return code;
}

/* Cuts the next word out of *rest. It is empty at the end. */
static char *take_word(char **rest)
{
	char *word = *rest + strspn(*rest, SPACES), *end = word + strcspn(word, SPACES);

	*rest = end + (*end != '\0');
	*end = '\0';
	return word;
}

static int read_statistic(struct budget *budget, const char *word, struct error *error)
{
	struct nearest nearest = { .word = word };

	for (budget->statistic = 0; budget->statistic < BUDGET_STATISTICS; budget->statistic++) {
		if (text_equal(word, statistics[budget->statistic]))
			return 0;
		nearest_offer(&nearest, statistics[budget->statistic]);
	}
	error_describe(error, "there is no statistic '%.64s'", word);
	nearest_advise(&nearest, error, "The statistics are total, max, p50 and p99.");
	return -EINVAL;
}

static int read_subject(struct budget *budget, char *rest, struct error *error)
{
	const char *first = take_word(&rest), *second = take_word(&rest);
	const char *event = *second ? second : first;

	if (!*first)
		return error_refuse(error, "it names no event", USAGE);
	if (*take_word(&rest))
		return error_refuse(error,
				    "only a statistic and one event may come before <=", USAGE);
	if (strlen(event) >= sizeof(budget->event))
		return error_refuse(error, "the event's name is too long", "");
	for (size_t i = 0; i < BUDGET_STATISTICS; i++)
		if (text_equal(event, statistics[i]))
			return error_refuse(error, "it names no event", USAGE);
	TEXT_COPY(budget->event, event);
	if (*second)
		return read_statistic(budget, first, error);
	budget->statistic = *budget->window ? BUDGET_MAX : BUDGET_TOTAL;
	return 0;
}

/* Digit by digit, so that 0.3ms is 300,000 ns and not one less. False if it is too large. */
static bool read_number(struct budget *budget, const char *digits, uint64_t factor)
{
	double weight = 1;

	for (; isdigit((unsigned char)*digits); digits++)
		if (__builtin_mul_overflow(budget->limit, 10, &budget->limit) ||
		    __builtin_add_overflow(budget->limit, (uint64_t)(*digits - '0') * factor,
					   &budget->limit))
			return false;
	for (digits += *digits == '.'; isdigit((unsigned char)*digits); digits++) {
		factor /= 10;
		if (!factor) {
			weight /= 10;
			budget->fraction += (*digits - '0') * weight;
		} else if (__builtin_add_overflow(budget->limit, (uint64_t)(*digits - '0') * factor,
						  &budget->limit)) {
			return false;
		}
	}
	return true;
}

static int read_limit(struct budget *budget, const char *number, const char *unit,
		      struct error *error)
{
	for (size_t i = 0; i < ARRAY_LEN(suffixes); i++) {
		if (!text_equal(unit, suffixes[i].name))
			continue;
		budget->unit = suffixes[i].unit;
		return read_number(budget, number, suffixes[i].factor)
			       ? 0
			       : error_refuse(error, "the limit is too large", "");
	}
	error_describe(error, "'%.64s' cannot follow the number", unit);
	error_advise(
		error,
		"Write a count as 1500 or 1.5k, a time with ns, us, ms or s, and a window after 'in'.");
	return -EINVAL;
}

static size_t length_of_number(const char *text)
{
	const size_t whole = strspn(text, DIGITS);
	const size_t decimals = text[whole] == '.' ? strspn(text + whole + 1, DIGITS) : 0;

	return decimals ? whole + 1 + decimals : whole;
}

/* What follows <=. A space may stand before the unit, and the window's name may hold any. */
static int read_bound(struct budget *budget, char *rest, struct error *error)
{
	const char *number = take_word(&rest), *unit = number + length_of_number(number);
	const char *next = take_word(&rest), *window;
	int code;

	if (unit == number)
		return error_refuse(error, "a number that is not negative must follow <=", USAGE);
	if (!*unit && !text_equal(next, "in")) {
		unit = next;
		next = take_word(&rest);
	}
	if ((code = read_limit(budget, number, unit, error)) || !*next)
		return code;
	window = text_trim(rest);
	if (!text_equal(next, "in") || !*window)
		return error_refuse(
			error, "only 'in' and the name of a window may follow the limit", USAGE);
	if (strlen(window) >= sizeof(budget->window))
		return error_refuse(error, "the window's name is too long", "");
	TEXT_COPY(budget->window, window);
	return 0;
}

static int read_budget(struct budget *budget, char *text, struct error *error)
{
	char *sign = strstr(text, "<=");
	int code;

	if (!sign)
		return error_refuse(error, "it has no <=, which is the only comparison", USAGE);
	*sign = '\0';
	if ((code = read_bound(budget, sign + 2, error)) ||
	    (code = read_subject(budget, text, error)))
		return code;
	if (budget->statistic != BUDGET_TOTAL && !*budget->window) {
		error_describe(error,
			       "%s is taken over the instances of a window, and none is named",
			       statistics[budget->statistic]);
		error_advise(error, "Add 'in WINDOW', or leave out '%s' to limit the run's total.",
			     statistics[budget->statistic]);
		return -EINVAL;
	}
	return budget_is_of_wall_time(budget) ? budget_check_event(budget, NULL, error) : 0;
}

int budget_parse(budget_list *budgets, const char *text, struct error *error)
{
	struct budget budget = { .text = text };
	char *copy = alloc_string(text);
	const int code = read_budget(&budget, copy, error);

	free(copy);
	if (code)
		return budget_refuse(&budget, code, error);
	*VEC_PUSH(*budgets) = budget;
	return 0;
}

bool budget_plain_event(const struct budget *budget, char name[EVENT_NAME_SIZE])
{
	const size_t length = strlen(budget->event);
	const bool of_user = length > 2 && text_equal(budget->event + length - 2, ":u");

	text_format(name, EVENT_NAME_SIZE, "%.*s", (int)(of_user ? length - 2 : length),
		    budget->event);
	return of_user;
}

enum budget_fit budget_fit(const struct budget *budget, const struct event_info *info)
{
	char name[EVENT_NAME_SIZE];
	const bool of_user = budget_plain_event(budget, name);

	if (info->role != ROLE_MAIN)
		return BUDGET_NO_FIT;
	if (text_equal(budget->event, info->name))
		return BUDGET_FITS_BY_NAME;
	if (info->filtered || !event_answers_to(info, name))
		return BUDGET_NO_FIT;
	/* The kernel may have narrowed an event to user mode, and its row then has :u too. */
	if (info->status == STATUS_USER_ONLY || info->modes == (of_user ? MODE_USER : 0))
		return BUDGET_FITS_BY_ALIAS;
	return info->modes ? BUDGET_NO_FIT : BUDGET_FITS_AS_BOUND;
}

bool budget_covers_window(const struct budget *budget, const char *kind, const char *name)
{
	const char *typed = budget->window;

	return text_matches_safe(name, typed) ||
	       (text_starts_with(typed, kind) && typed[strlen(kind)] == ':' &&
		text_matches_safe(name, typed + strlen(kind) + 1));
}

int budget_check_event(const struct budget *budget, const struct event_info *info,
		       struct error *error)
{
	const bool is_time = !info || info->nanoseconds;
	const enum subject subject = info ? breakdown_subject(info) : SUBJECTS;

	if (is_time && budget->unit != BUDGET_TIME && (budget->limit || budget->fraction > 0))
		return error_refuse(error, "a limit on a time needs a unit",
				    "Add ns, us, ms or s.");
	if (!is_time && budget->unit == BUDGET_TIME)
		return error_refuse(error, "the limit is a time, and that event is not",
				    "Leave out the unit, or limit wall or task-clock.");
	if (info && *budget->window && (info->kind == EVENT_TOOL || info->level))
		return error_refuse(error, "that event is not counted by window",
				    "Leave out the window, or limit wall or task-clock in it.");
	if ((subject == SUBJECT_SWITCHES || subject == SUBJECT_MIGRATIONS) && info->modes &&
	    !(info->modes & MODE_KERNEL) && info->status != STATUS_USER_ONLY)
		return error_refuse(error,
				    "that event happens only in the kernel, so :u always gives 0",
				    "Leave out :u.");
	return 0;
}

uint64_t budget_raw_limit(const struct budget *budget, const struct event_info *info)
{
	if (!info || info->nanoseconds || info->scale <= 0)
		return budget->limit;
	const long double raw = ((long double)budget->limit + budget->fraction) / info->scale;

	return raw < (long double)UINT64_MAX ? (uint64_t)raw : UINT64_MAX;
}
