#include "kernel/resolve/pmu.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <locale.h>
#include <string.h>
#include <sys/param.h>

#include "base/compat.h"
#include "base/ids.h"
#include "base/nearest.h"
#include "base/text.h"
#include "event/builtin.h"
#include "kernel/resolve/core_events.h"

#define DEVICES "/sys/bus/event_source/devices"
#define UNCORE "uncore_"

static const char *const common_terms[] = {
	"config", "config1", "config2", "name", "period", "freq"
};

/* Returns false for one that cannot count, as when all of its CPUs are offline. */
static bool describe(struct pmu *pmu, const char *path, const char *name)
{
	const int64_t type = file_read_number(-1, "%s/type", path);
	const bool cpu_only = cpu_mask_read(&pmu->cpus, path, "cpumask");
	const bool lists_cpus = cpu_only || cpu_mask_read(&pmu->cpus, path, "cpus");

	pmu->type = (uint32_t)type;
	pmu->cpu_only = cpu_only;
	pmu->core = !cpu_only && (lists_cpus || type == PERF_TYPE_RAW || text_equal(name, "cpu"));
	return type >= 0 && (!lists_cpus || pmu->cpus.count);
}

pmu_list pmu_scan(const char *root)
{
	name_list names = file_list("%s" DEVICES, root);
	struct cpu_mask present;
	pmu_list pmus = { 0 };
	char path[PATH_MAX];
	unsigned cores = 0;

	VEC_EACH(name, names) {
		struct pmu pmu = { 0 };

		TEXT_FORMAT(path, "%s" DEVICES "/%s", root, *name);
		if (!describe(&pmu, path, *name))
			continue;
		pmu.name = alloc_string(*name);
		pmu.path = alloc_string(path);
		pmu.core_type = (uint8_t)(pmu.core << MIN(cores, CHAR_BIT - 1));
		cores += pmu.core;
		*VEC_PUSH(pmus) = pmu;
	}
	cpu_mask_read(&present, root, "sys/devices/system/cpu/present");
	VEC_EACH(pmu, pmus) {
		/* On a CPU that it does not serve, even one that is offline, a PMU says ENOENT. */
		pmu->hybrid = pmu->core && pmu->cpus.count &&
			      (cores > 1 || !cpu_mask_covers(&pmu->cpus, &present));
		if (pmu->core && !pmu->hybrid) {
			pmu->cpus = (struct cpu_mask){ 0 };
			pmu->core_type = 0;
		}
	}
	name_list_free(&names);
	return pmus;
}

void pmu_list_free(pmu_list *pmus)
{
	VEC_EACH(pmu, *pmus) {
		free(pmu->name);
		free(pmu->path);
	}
	VEC_FREE(*pmus);
}

/* The length of "uncore_imc" in "uncore_imc_12". */
static size_t stem_length(const char *name)
{
	size_t length = strlen(name);

	while (length && isdigit((unsigned char)name[length - 1]))
		length--;
	return length - (length && name[length] && name[length - 1] == '_');
}

static bool is_spelling(const char *full, const char *name)
{
	return fnmatch(name, full, 0) == 0 ||
	       (strlen(name) == stem_length(full) && text_starts_with(full, name));
}

bool pmu_answers_to(const struct pmu *pmu, const char *name)
{
	return is_spelling(pmu->name, name) || (text_starts_with(pmu->name, UNCORE) &&
						is_spelling(pmu->name + strlen(UNCORE), name));
}

bool pmu_is_like(const struct pmu *a, const struct pmu *b)
{
	const size_t length = stem_length(a->name);

	return (a->core && b->core) ||
	       (length == stem_length(b->name) && strncmp(a->name, b->name, length) == 0);
}

/* A name with a dot, such as energy-pkg.unit, describes an event and is not one. */
bool pmu_has_alias(const struct pmu *pmu, const char *name)
{
	return !strpbrk(name, "./") && file_exists("%s/events/%s", pmu->path, name);
}

name_list pmu_aliases(const struct pmu *pmu)
{
	name_list files = file_list("%s/events", pmu->path), aliases = { 0 };

	VEC_EACH(file, files)
		if (!strchr(*file, '.'))
			*VEC_PUSH(aliases) = alloc_string(*file);
	name_list_free(&files);
	return aliases;
}

static __u64 *config_word(struct perf_event_attr *attr, const char *name)
{
	if (text_equal(name, "config"))
		return &attr->config;
	if (text_equal(name, "config1"))
		return &attr->config1;
	return text_equal(name, "config2") ? &attr->config2 : NULL;
}

/* Spreads the value over the bits that a format such as "config:0-7,32-35" names. */
static int deposit(char *format, const struct term *term, uint64_t value,
		   struct perf_event_attr *attr, struct error *error)
{
	const char *word_name = strsep(&format, ":");
	__u64 *word = config_word(attr, word_name);
	id_set bits = { 0 };
	int code = 0;

	if (!word || !format || !ids_parse(&bits, format) || !bits.len ||
	    bits.at[bits.len - 1] > 63) {
		VEC_FREE(bits);
		return error_set(error, EINVAL, "evtop cannot set the term '%s', which is in %s",
				 term->key, word_name);
	}
	VEC_EACH(bit, bits) {
		*word = (*word & ~(1ULL << *bit)) | (value & 1) << *bit;
		value >>= 1;
	}
	if (value)
		code = error_set(error, EINVAL, "%s=%s is too large: the most is %#llx", term->key,
				 term->value, (1ULL << bits.len) - 1);
	VEC_FREE(bits);
	return code;
}

static int refuse_term(const struct pmu *pmu, const char *key, struct error *error)
{
	struct nearest nearest = { .word = key };
	char known[400] = "Its terms are";

	if (pmu) {
		name_list aliases = pmu_aliases(pmu), formats = file_list("%s/format", pmu->path);

		VEC_EACH(alias, aliases)
			nearest_offer(&nearest, *alias);
		VEC_EACH(format, formats) {
			nearest_offer(&nearest, *format);
			TEXT_APPEND(known, " %s,", *format);
		}
		name_list_free(&aliases);
		name_list_free(&formats);
		error_describe(error, "the PMU %s has no event or term '%s'", pmu->name, key);
	} else {
		error_describe(error, "this event has no term '%s'", key);
	}
	for (size_t i = 0; i < ARRAY_LEN(common_terms); i++) {
		nearest_offer(&nearest, common_terms[i]);
		TEXT_APPEND(known, " %s%c", common_terms[i],
			    i + 1 < ARRAY_LEN(common_terms) ? ',' : '.');
	}
	nearest_advise(&nearest, error, known);
	return -ENOENT;
}

static bool is_rate(const struct term *term)
{
	return text_equal(term->key, "period") || text_equal(term->key, "freq");
}

void pmu_take_rate(const term_list *terms, struct event *event)
{
	uint64_t value;

	VEC_EACH(term, *terms) {
		if (!is_rate(term) || !text_to_u64(term->value, &value))
			continue;
		event->period = text_equal(term->key, "period") ? value : 0;
		event->frequency = text_equal(term->key, "freq") ? value : 0;
	}
}

/* `pmu` may be NULL. A rate changes no count, so it is left to pmu_take_rate(). */
static int apply_term(const struct pmu *pmu, const struct term *term, struct perf_event_attr *attr,
		      struct error *error)
{
	__u64 *word = config_word(attr, term->key);
	char format[128];
	const bool formatted =
		pmu && !file_read(format, sizeof(format), "%s/format/%s", pmu->path, term->key);
	uint64_t value = 1;

	if (text_equal(term->key, "name"))
		return error_set(error, EINVAL, "the term 'name' needs a value");
	if (pmu && !formatted && !term->value[0] && parse_raw(term->key, &value))
		word = &attr->config;
	if (!word && !formatted && !is_rate(term))
		return refuse_term(pmu, term->key, error);
	if (term->value[0] && !text_to_u64(term->value, &value))
		return error_set(error, EINVAL, "the term '%s' needs a number, not '%s'", term->key,
				 term->value);
	if (formatted)
		return deposit(format, term, value, attr, error);
	if (word)
		*word = value;
	return 0;
}

static bool has_term(const term_list *terms, const char *key)
{
	VEC_EACH(term, *terms)
		if (text_equal(term->key, key))
			return true;
	return false;
}

/* sysfs writes a point whatever the user's locale. */
static double read_scale(const struct pmu *pmu, const char *alias)
{
	locale_t plain;
	char text[128];
	double scale;

	if (file_read(text, sizeof(text), "%s/events/%s.scale", pmu->path, alias))
		return 0;
	plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
	scale = strtod_l(text, NULL, plain);
	freelocale(plain);
	return scale;
}

/* A term whose value is "?" is one that the user must give. */
static int apply_alias(const struct pmu *pmu, const char *alias, const term_list *given,
		       struct event *event, struct error *error)
{
	term_list terms = { 0 };
	char text[512];
	int code = file_read(text, sizeof(text), "%s/events/%s", pmu->path, alias);

	if (code)
		return error_set(error, EIO, "cannot read %s/%s/: %s", pmu->name, alias,
				 strerror(-code));
	code = parse_terms(text, &terms, error);
	for (size_t i = 0; i < terms.len && !code; i++) {
		const struct term *term = &terms.at[i];

		if (!text_equal(term->value, "?"))
			code = apply_term(pmu, term, &event->attr, error);
		else if (!has_term(given, term->key))
			code = error_set(error, EINVAL, "%s/%s/ needs a value for its term '%s'",
					 pmu->name, alias, term->key);
	}
	VEC_FREE(terms);
	file_read(event->info.unit, sizeof(event->info.unit), "%s/events/%s.unit", pmu->path,
		  alias);
	event->info.scale = read_scale(pmu, alias);
	event->info.level = file_read_number(0, "%s/events/%s.snapshot", pmu->path, alias) > 0;
	if (event->info.unit[0] && event->info.scale == 0)
		event->info.scale = 1;
	return code;
}

static void place(const struct pmu *pmu, struct event *event)
{
	event->cpus = pmu->cpus;
	event->cpu_only = pmu->cpu_only;
	event->core_pmu = pmu->core;
	event->info.core_types = pmu->core_type;
}

static void find_native(const struct pmu *pmu, struct event *event)
{
	const char *alias = core_events_alias(pmu, event->info.canonical);
	struct event native = { 0 };
	struct error ignored;

	if (!alias || apply_alias(pmu, alias, &(const term_list){ 0 }, &native, &ignored))
		return;
	event->native.type = pmu->type;
	event->native.config = native.attr.config;
}

void pmu_bind(const struct pmu *pmu, struct event *event)
{
	place(pmu, event);
	if (event->info.kind == EVENT_RAW) {
		event->attr.type = pmu->type;
	} else if (pmu->hybrid) {
		event->attr.config |= (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT;
		find_native(pmu, event);
	}
}

static bool is_generic(const struct pmu *pmu, const char *name, struct builtin *builtin)
{
	return pmu->core && builtin_find(name, builtin) &&
	       (builtin->kind == EVENT_HARDWARE || builtin->kind == EVENT_CACHE);
}

int pmu_encode(const struct pmu *pmu, const term_list *terms, struct event *event,
	       struct error *error)
{
	const struct term *named = NULL;
	struct builtin builtin;
	int code = 0;

	event->info.kind = EVENT_PMU;
	event->attr.type = pmu->type;
	place(pmu, event);
	VEC_EACH(term, *terms) {
		if (term->value[0] ||
		    (!pmu_has_alias(pmu, term->key) && !is_generic(pmu, term->key, &builtin)))
			continue;
		if (named)
			return error_set(error, EINVAL,
					 "'%s' and '%s' are two events: give each its own %s/.../",
					 named->key, term->key, pmu->name);
		named = term;
	}
	/* The name goes first, so that the other terms amend it wherever they stand. */
	if (named && pmu_has_alias(pmu, named->key)) {
		code = apply_alias(pmu, named->key, terms, event, error);
	} else if (named && is_generic(pmu, named->key, &builtin)) {
		VEC_EACH(term, *terms)
			if (term != named && !is_rate(term))
				return error_set(error, EINVAL,
						 "the generic event '%s' takes no terms of %s",
						 named->key, pmu->name);
		builtin_describe(&builtin, event);
		pmu_bind(pmu, event);
	}
	VEC_EACH(term, *terms)
		if (!code && term != named)
			code = apply_term(pmu, term, &event->attr, error);
	return code;
}

int pmu_encode_common(const term_list *terms, struct event *event, struct error *error)
{
	int code = 0;

	VEC_EACH(term, *terms)
		if (!code)
			code = apply_term(NULL, term, &event->attr, error);
	return code ? -EINVAL : 0;
}
