#include "kernel/hooks/software_keys.h"

#include <sched.h>
#include <unistd.h>

#include "kernel/perf/perf.h"

/*
 * Other users of perf move keys too. So a key must rise and fall by exactly the number of copies
 * that were opened, in two rounds, and that number differs between rounds and between processes.
 */
enum {
	ROUNDS_MOST = 12,
	ROUNDS_NEEDED = 2,
	COPIES_LEAST = 2,
	COPIES_MOST = 8,
};

struct watched_key {
	uint64_t address;
	int32_t users[3];  /* before, while and after the event was open */
	unsigned followed; /* in so many rounds */
};

typedef VEC(struct watched_key) watched_list;

static void read_users(watched_list *keys, struct engine_reader *reader, size_t moment)
{
	uint64_t *words = alloc_array(keys->len, sizeof(*words));

	for (size_t i = 0; i < keys->len; i++)
		words[i] = keys->at[i].address;
	engine_reader_gather(reader, words, keys->len);
	for (size_t i = 0; i < keys->len; i++)
		keys->at[i].users[moment] = (int32_t)words[i];
	free(words);
}

/* For a CPU and not a task, which would also switch on what perf does for any task's event. */
static int run_round(watched_list *keys, struct engine_reader *reader, uint64_t config, int copies)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE, .size = sizeof(attr), .config = config, .disabled = 1
	};
	int fds[COPIES_MOST], opened = 0, code = 0;

	read_users(keys, reader, 0);
	while (opened < copies &&
	       (code = perf_open(&attr, (struct perf_place){ -1, sched_getcpu() }, -1)) >= 0)
		fds[opened++] = code;
	read_users(keys, reader, 1);
	while (opened)
		close(fds[--opened]);
	read_users(keys, reader, 2);
	return code < 0 ? code : 0;
}

static bool is_of_tracepoint(const struct patch_tables *tables, uint64_t key)
{
	VEC_EACH(tracepoint, tables->tracepoints)
		if (tracepoint->branch_key == key)
			return true;
	return false;
}

/* Returns whether no key moved at all. A tracepoint's key is only ever on or off. */
static bool judge_round(struct software_keys *found, watched_list *keys,
			const struct patch_tables *tables, int copies)
{
	bool still = true;

	VEC_EACH(key, *keys) {
		const int64_t rise = (int64_t)key->users[1] - key->users[0];

		still &= !rise && key->users[2] == key->users[0];
		if (rise <= 0 || key->users[2] != key->users[0])
			continue;
		const bool of_tracepoint = is_of_tracepoint(tables, key->address);

		if ((rise == copies || of_tracepoint) && ++key->followed == ROUNDS_NEEDED) {
			*VEC_PUSH(found->keys) = key->address;
			found->of_tracepoint |= of_tracepoint;
		}
	}
	return still;
}

int software_keys_find(struct software_keys *found, const struct builtin *event,
		       const struct patch_tables *tables, struct engine_reader *reader)
{
	watched_list keys = { 0 };
	unsigned still_rounds = 0;
	int code = 0;

	*found = (struct software_keys){ .disturbed = true };
	VEC_EACH(branch, tables->branches)
		if (!keys.len || keys.at[keys.len - 1].address != branch->key)
			VEC_PUSH(keys)->address = branch->key;
	for (int round = 0; round < ROUNDS_MOST && found->disturbed && !code; round++) {
		const int copies =
			COPIES_LEAST + (getpid() + round) % (COPIES_MOST - COPIES_LEAST + 1);

		if (!(code = run_round(&keys, reader, event->config, copies)))
			still_rounds += judge_round(found, &keys, tables, copies);
		found->disturbed = !found->keys.len && still_rounds < ROUNDS_NEEDED;
	}
	VEC_FREE(keys);
	return code;
}
