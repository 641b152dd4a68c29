#include "base/number.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"

static const char *const prefixes[] = { "", "k", "M", "G", "T", "P", "E" };

/* Writes digits from the right. Interval logs call this for every field, so it avoids printf. */
static struct number digits(uint64_t value, unsigned decimals, char separator)
{
	struct number number;
	char room[2 * sizeof(number.text)] = "";
	char *at = room + sizeof(number.text);

	*--at = '\0';
	for (unsigned place = 0; value || place <= decimals; place++, value /= 10) {
		if (place && place == decimals)
			*--at = '.';
		else if (separator && place && place % 3 == 0)
			*--at = separator;
		*--at = (char)('0' + value % 10);
	}
	memcpy(number.text, at, sizeof(number.text));
	return number;
}

struct number number_plain(uint64_t value)
{
	return digits(value, 0, '\0');
}

struct number number_grouped(uint64_t value)
{
	return digits(value, 0, ',');
}

struct number number_fixed(uint64_t units, unsigned decimals)
{
	return digits(units, decimals, '\0');
}

struct number number_short(double value)
{
	struct number number;
	size_t prefix = 0;
	int decimals;

	for (; value >= 999.5 && prefix + 1 < ARRAY_LEN(prefixes); prefix++)
		value /= 1000;
	decimals = value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
	if (!prefix && value == (double)(uint64_t)value)
		decimals = 0;
	TEXT_FORMAT(number.text, "%.*f%s", decimals, value, prefixes[prefix]);
	return number;
}

struct number number_rounded(double value, double step)
{
	int place = (int)ceil(log10(step) - 1e-9); /* of the last digit: 0 for ones, 1 for tens */
	struct number number;
	size_t prefix = 0;

	value = round(value / pow(10, place)) * pow(10, place);
	for (; place > 0 && value >= 1000 && prefix + 1 < ARRAY_LEN(prefixes); prefix++) {
		value /= 1000;
		place -= 3;
	}
	TEXT_FORMAT(number.text, "~%.*f%s", place < 0 ? -place : 0, value, prefixes[prefix]);
	return number;
}

struct number number_rounded_duration(uint64_t ns, uint64_t step)
{
	static const struct unit {
		uint64_t ns;
		const char *name;
	} units[] = { { NS_PER_S, "s" }, { NS_PER_MS, "ms" }, { NS_PER_US, "us" }, { 1, "ns" } };
	const struct unit *unit = units;
	unsigned decimals = 0;
	struct number number;
	uint64_t last_digit;

	while (unit->ns > 1 && ns < unit->ns - unit->ns / 200000)
		unit++;
	for (last_digit = unit->ns; last_digit > step && decimals < 2; last_digit /= 10)
		decimals++;
	TEXT_FORMAT(number.text, "%s%s %s", step > unit->ns ? "~" : "",
		    number_fixed(ns / last_digit + (2 * (ns % last_digit) >= last_digit), decimals)
			    .text,
		    unit->name);
	return number;
}

struct number number_signed(uint64_t value, bool is_signed)
{
	struct number number = number_plain(value);

	if (is_signed && (int64_t)value < 0)
		TEXT_FORMAT(number.text, "-%s", number_plain(-value).text);
	return number;
}

struct number number_bytes(uint64_t bytes)
{
	const char *prefix = "KMGTPE";
	double value = (double)bytes / 1024;
	struct number number;

	for (; value >= 1023.995; prefix++)
		value /= 1024;
	if (bytes < 1024)
		TEXT_FORMAT(number.text, "%s B", number_plain(bytes).text);
	else
		TEXT_FORMAT(number.text, "%.2f %ciB", value, *prefix);
	return number;
}

static void add_power(struct number *number, const char *lead, unsigned exponent)
{
	TEXT_APPEND(number->text, "%s%u%.*s", lead, 1U << exponent % 10, exponent >= 10,
		    &" KMGTPE"[exponent / 10]);
}

struct number number_range(int64_t bits)
{
	const uint64_t size = bits < 0 ? -(uint64_t)bits : (uint64_t)bits;
	const unsigned exponent = size < 64 ? (unsigned)size : 64;
	struct number number = { "" };

	if (exponent <= 1)
		return number_signed((uint64_t)bits, true);
	add_power(&number, bits < 0 ? "-" : "", exponent - (bits > 0));
	add_power(&number, bits < 0 ? "..-" : "..", exponent - (bits < 0));
	return number;
}

struct number number_duration(uint64_t ns)
{
	return number_rounded_duration(ns, 1);
}

static struct number percent_of(uint64_t part, uint64_t whole, int decimals, double step)
{
	const double percent = 100 * (double)part / (double)(whole ? whole : 1);
	struct number share;

	if (part && percent < step)
		TEXT_FORMAT(share.text, "<%.*f%%", decimals, step);
	else if (part < whole && percent > 100 - step)
		TEXT_FORMAT(share.text, ">%.*f%%", decimals, 100 - step);
	else
		TEXT_FORMAT(share.text, "%.*f%%", decimals, percent);
	return share;
}

struct number number_share(uint64_t part, uint64_t whole)
{
	return percent_of(part, whole, 1, 0.1);
}

struct number number_fine_share(uint64_t part, uint64_t whole)
{
	return percent_of(part, whole, 2, 0.01);
}
