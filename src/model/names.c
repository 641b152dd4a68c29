#include "model/names.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "model/apply.h"

static const char *const window_kinds[WINDOW_KINDS] = {
	[WINDOW_CONTROL] = "control", [WINDOW_SYSCALL] = "syscall", [WINDOW_FUNC] = "func",
	[WINDOW_TP] = "tp",           [WINDOW_REGION] = "region",   [WINDOW_USDT] = "usdt",
};

uint32_t names_built_in(enum name_list_kind list)
{
	return list == NAMES_OF_CAUSES ? (uint32_t)CAUSES : (uint32_t)WINDOW_KINDS;
}

uint32_t names_count(const struct names *names, enum name_list_kind list)
{
	return names_built_in(list) + (uint32_t)names->lists[list].added.len;
}

const char *names_window_kind(const struct names *names, enum window_kind kind)
{
	return kind < WINDOW_KINDS
		       ? window_kinds[kind]
		       : names->lists[NAMES_OF_WINDOW_KINDS].added.at[kind - WINDOW_KINDS].name;
}

const char *names_cause(const struct names *names, enum cause cause)
{
	return cause < CAUSES ? cause_name(cause)
			      : names->lists[NAMES_OF_CAUSES].added.at[cause - CAUSES].name;
}

const char *names_cause_meaning(const struct names *names, enum cause cause)
{
	return cause < CAUSES ? cause_meaning(cause)
			      : names->lists[NAMES_OF_CAUSES].added.at[cause - CAUSES].meaning;
}

struct name_info names_describe(enum name_list_kind list, uint32_t value)
{
	struct name_info info = { "", "" };

	TEXT_COPY(info.name, list == NAMES_OF_CAUSES ? cause_name(value) : window_kinds[value]);
	if (list == NAMES_OF_CAUSES)
		TEXT_COPY(info.meaning, cause_meaning(value));
	return info;
}

static uint32_t value_named(const struct names *names, enum name_list_kind list, const char *name)
{
	uint32_t value = 0;

	while (value < names_count(names, list) &&
	       !text_equal(name, list == NAMES_OF_CAUSES ? names_cause(names, value)
							 : names_window_kind(names, value)))
		value++;
	return value;
}

int apply_name(struct model *model, const struct record *head)
{
	const struct record_name *record = (const void *)head;
	const uint32_t most = record->list == NAMES_OF_CAUSES ? CAUSES_MAX : WINDOW_KINDS_MAX;
	struct name_info raw = record->info, info = { "", "" };
	struct declared_names *declared;
	uint32_t value;

	/* A later release may declare other things. */
	if (record->list >= NAME_LISTS)
		return 0;
	declared = &model->names.lists[record->list];
	TERMINATE(raw.name);
	TERMINATE(raw.meaning);
	text_safe(info.name, sizeof(info.name), raw.name, true);
	text_safe(info.meaning, sizeof(info.meaning), raw.meaning, true);
	value = value_named(&model->names, record->list, info.name);
	if (record->number != declared->values.len || record->number >= most || value >= most ||
	    !*info.name)
		return -EBADMSG;
	if (value == names_count(&model->names, record->list))
		*VEC_PUSH(declared->added) = info;
	*VEC_PUSH(declared->values) = (uint16_t)value;
	return 0;
}

static bool find(const struct names *names, enum name_list_kind list, uint64_t number,
		 uint32_t *value)
{
	const struct declared_names *declared = &names->lists[list];

	if (number >= (declared->values.len ? declared->values.len : names_built_in(list)))
		return false;
	*value = declared->values.len ? declared->values.at[number] : (uint32_t)number;
	return true;
}

bool names_find_window_kind(const struct names *names, uint64_t number, enum window_kind *kind)
{
	uint32_t value = 0;
	const bool found = find(names, NAMES_OF_WINDOW_KINDS, number, &value);

	*kind = (enum window_kind)value;
	return found;
}

bool names_find_cause(const struct names *names, uint64_t number, enum cause *cause)
{
	uint32_t value = 0;
	const bool found = find(names, NAMES_OF_CAUSES, number, &value);

	*cause = (enum cause)value;
	return found;
}

void names_unshare(struct names *names)
{
	for (size_t list = 0; list < NAME_LISTS; list++) {
		VEC_UNSHARE(names->lists[list].values);
		VEC_UNSHARE(names->lists[list].added);
	}
}

void names_free(struct names *names)
{
	for (size_t list = 0; list < NAME_LISTS; list++) {
		VEC_FREE(names->lists[list].values);
		VEC_FREE(names->lists[list].added);
	}
}
