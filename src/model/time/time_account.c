#include "model/time/time_account.h"

#include <string.h>

#include "base/text.h"
#include "stream/timed_wait.h"

const struct timed_wait *time_account_find(const struct time_account *account,
					   const struct wait_key *key)
{
	uint32_t number;

	return intern_find(&account->keys, key, sizeof(*key), &number) ? &account->waits.at[number]
								       : NULL;
}

void time_account_add(struct time_account *account, const struct timed_wait *wait, size_t *held,
		      size_t limit)
{
	struct wait_key key = wait->key;

	if (key.culprit_kind == CULPRIT_NOT_YET) {
		if (*held < limit) {
			++*held;
			*VEC_PUSH(account->ongoing) = *wait;
		}
		return;
	}
	if (*held >= limit / 2 && !time_account_find(account, &key))
		key = (struct wait_key){ .site = key.site, .part = key.part, .cause = key.cause };
	if (!time_account_find(account, &key)) {
		if (*held >= limit)
			return;
		++*held;
		VEC_PUSH(account->waits)->key = key;
	}
	timed_wait_add(&account->waits.at[intern_add(&account->keys, &key, sizeof(key))], wait);
}

struct time_group *time_table_group(struct time_table *table, const char *name, size_t limit)
{
	uint32_t number;

	if (table->groups.len >= limit && !intern_find(&table->names, name, strlen(name), &number))
		name = TIME_OTHER_NAMES;
	number = intern_add(&table->names, name, strlen(name));
	if (number == table->groups.len) {
		struct time_group *group = VEC_PUSH(table->groups);

		TEXT_COPY(group->name, name);
	}
	return &table->groups.at[number];
}

void time_account_unshare(struct time_account *account)
{
	VEC_UNSHARE(account->waits);
	VEC_UNSHARE(account->ongoing);
	intern_unshare(&account->keys);
}

void time_table_unshare(struct time_table *table)
{
	VEC_UNSHARE(table->groups);
	VEC_EACH(group, table->groups)
		time_account_unshare(&group->time);
	intern_unshare(&table->names);
}

void time_account_free(struct time_account *account)
{
	VEC_FREE(account->waits);
	VEC_FREE(account->ongoing);
	intern_free(&account->keys);
}

void time_table_free(struct time_table *table)
{
	VEC_EACH(group, table->groups)
		time_account_free(&group->time);
	VEC_FREE(table->groups);
	intern_free(&table->names);
}
