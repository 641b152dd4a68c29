#include "stream/time_ledger.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "stream/timed_wait.h"

/* A file that does not answer must not hold up the time, or make it pile up. */
#define SITE_PATIENCE_NS (5 * NS_PER_S)

static void add_parts(struct ledger_account *account, const uint64_t *parts)
{
	for (size_t part = 0; part < TIME_PARTS; part++)
		account->parts[part] += parts[part];
}

static void add_wait(struct ledger_account *account, const struct timed_wait *wait)
{
	const uint32_t number = intern_add(&account->keys, &wait->key, sizeof(wait->key));

	if (number == account->waits.len)
		VEC_PUSH(account->waits)->key = wait->key;
	timed_wait_add(&account->waits.at[number], wait);
}

static void free_account(struct ledger_account *account)
{
	VEC_FREE(account->waits);
	intern_free(&account->keys);
}

static uint32_t number_owner(struct time_ledger *ledger, const struct time_head *of)
{
	char key[2 + WINDOW_NAME_SIZE] = { (char)of->owner, (char)of->kind };

	text_copy(key + 2, WINDOW_NAME_SIZE, of->owner == TIME_OF_THREADS ? of->comm : of->name);
	return intern_add(&ledger->owners, key, 2 + strlen(key + 2));
}

static struct ledger_account *find_account(struct time_ledger *ledger, const struct time_head *of)
{
	const uint32_t number = number_owner(ledger, of);

	if (number == ledger->accounts.len)
		VEC_PUSH(ledger->accounts)->of = *of;
	return &ledger->accounts.at[number];
}

static struct ledger_account *find_threads(struct time_ledger *ledger, const char *comm)
{
	struct time_head of = { .owner = TIME_OF_THREADS };

	TEXT_COPY(of.comm, comm);
	return find_account(ledger, &of);
}

static bool is_ongoing(const struct timed_wait *wait)
{
	return wait->key.culprit_kind == CULPRIT_NOT_YET;
}

void time_ledger_add_parts(struct time_ledger *ledger, const char *comm,
			   const uint64_t parts[TIME_PARTS], bool is_new_thread)
{
	struct ledger_account *account = find_threads(ledger, comm);

	account->of.threads += is_new_thread;
	add_parts(account, parts);
	VEC_EACH(window, ledger->windows)
		add_parts(&window->account, parts);
}

void time_ledger_add_wait(struct time_ledger *ledger, const char *comm,
			  const struct timed_wait *wait)
{
	add_wait(find_threads(ledger, comm), wait);
	VEC_EACH(window, ledger->windows)
		if (!is_ongoing(wait))
			add_wait(&window->account, wait);
}

void time_ledger_add_row_wait(struct time_ledger *ledger, enum window_kind kind, const char *name,
			      const struct timed_wait *wait)
{
	struct time_head of = { .owner = TIME_OF_ROW, .kind = kind };

	TEXT_COPY(of.name, name);
	add_wait(find_account(ledger, &of), wait);
}

void time_ledger_forget_ongoing(struct time_ledger *ledger)
{
	VEC_EACH(account, ledger->accounts)
		VEC_EACH(wait, account->waits)
			if (is_ongoing(wait))
				*wait = (struct timed_wait){ .key = wait->key };
}

void time_ledger_add_instance(struct time_ledger *ledger, const struct record_time *record,
			      const struct timed_wait *waits, size_t count)
{
	struct ledger_account *account = VEC_PUSH(ledger->instances);

	account->of = record->of;
	account->flags = record->head.flags;
	add_parts(account, record->parts);
	for (size_t i = 0; i < count; i++)
		add_wait(account, &waits[i]);
}

/* As in the gate, one that never ends counts only up to where its name began again. */
static void cut_window(struct ledger_window *window, const char *name)
{
	if (!window->nested || window->at_cut || !text_equal(window->account.of.name, name))
		return;
	window->at_cut = alloc_copy(&window->account, sizeof(window->account));
	VEC_UNSHARE(window->at_cut->waits);
	intern_unshare(&window->at_cut->keys);
}

void time_ledger_open_window(struct time_ledger *ledger, const char *name, uint64_t start_ns,
			     bool nested)
{
	struct ledger_window *window;

	VEC_EACH(outer, ledger->windows)
		if (nested)
			cut_window(outer, name);
	window = VEC_PUSH(ledger->windows);
	window->nested = nested;
	window->account.of =
		(struct time_head){ TIME_OF_WINDOW, WINDOW_CONTROL, .start_ns = start_ns };
	TEXT_COPY(window->account.of.name, name);
}

bool time_ledger_close_window(struct time_ledger *ledger, bool nested, uint16_t flags)
{
	for (size_t i = ledger->windows.len; i-- > 0;) {
		struct ledger_window *window = &ledger->windows.at[i];

		if (window->nested != nested)
			continue;
		const bool cut = window->at_cut && flags & WINDOW_UNFINISHED;
		struct ledger_account *kept = cut ? window->at_cut : &window->account;

		kept->flags = flags;
		*VEC_PUSH(ledger->instances) = *kept;
		if (window->at_cut)
			free_account(cut ? &window->account : window->at_cut);
		free(window->at_cut);
		memmove(window, window + 1, (--ledger->windows.len - i) * sizeof(*window));
		return true;
	}
	return false;
}

static bool find_site(const struct time_ledger *ledger, uint32_t *site, bool must)
{
	if (!*site || !ledger->find_site || ledger->find_site(ledger->context, site))
		return true;
	*site = 0;
	return must;
}

/*
 * Divides the account's waits into those whose sites are known, and the rest. Patience is counted
 * afresh once all that were late have come, or else a steady flow of new sites would use it up.
 */
static void sort_out(const struct time_ledger *ledger, const struct ledger_account *account,
		     bool must, struct ledger_account *ready, struct ledger_account *waiting)
{
	VEC_EACH(wait, account->waits) {
		const bool was_late = (size_t)(wait - account->waits.at) < account->late;
		struct timed_wait named = *wait;

		if (!wait->ns)
			continue;
		if (find_site(ledger, &named.key.site, must && was_late) &&
		    find_site(ledger, &named.key.culprit_site, must && was_late)) {
			add_wait(ready, &named);
			waiting->told_ongoing |= is_ongoing(wait);
		} else if (!is_ongoing(wait)) {
			add_wait(waiting, wait);
			if (was_late)
				waiting->since_ns = account->since_ns;
		}
	}
	waiting->late = waiting->waits.len;
}

static bool is_instance(const struct ledger_account *account)
{
	return account->of.owner == TIME_OF_WINDOW || account->of.owner == TIME_OF_SLOW;
}

/* Returns whether the account is still needed. An instance goes whole or not at all. */
static bool send_account(struct time_ledger *ledger, struct ledger_account *account,
			 enum queue_priority priority, uint64_t now_ns)
{
	struct record_time record = { { .type = RECORD_TIME, account->flags, now_ns },
				      .of = account->of };
	struct ledger_account ready = { 0 }, waiting = { .of = account->of, .since_ns = now_ns };
	const bool last = priority == QUEUE_ESSENTIAL;

	if (!account->since_ns)
		account->since_ns = now_ns;
	if (last)
		account->late = account->waits.len;
	const uint64_t waited_ns = now_ns - account->since_ns;

	sort_out(ledger, account, last || waited_ns > SITE_PATIENCE_NS, &ready, &waiting);
	memcpy(record.parts, account->parts, sizeof(record.parts));
	const bool sent = !(is_instance(account) && waiting.waits.len) &&
			  stream_put(ledger->stream, priority, &record.head, sizeof(record),
				     ready.waits.at, ready.waits.len * sizeof(*ready.waits.at));

	free_account(&ready);
	free_account(sent ? account : &waiting);
	if (!sent) {
		account->late = account->waits.len;
		/* While the queue is full, instances would pile up without end. */
		const bool lost = is_instance(account) && waited_ns > 2 * SITE_PATIENCE_NS;

		ledger->lost_instances += lost;
		return !lost;
	}
	*account = waiting;
	account->of.threads = 0;
	return !is_instance(account) && (account->waits.len || account->told_ongoing);
}

static void send_all(struct time_ledger *ledger, ledger_account_list *accounts,
		     enum queue_priority priority)
{
	const uint64_t now_ns = stream_now(ledger->stream);
	size_t kept = 0;

	VEC_EACH(account, *accounts)
		if (send_account(ledger, account, priority, now_ns))
			accounts->at[kept++] = *account;
		else
			free_account(account);
	accounts->len = kept;
}

void time_ledger_send(struct time_ledger *ledger, enum queue_priority priority)
{
	send_all(ledger, &ledger->accounts, priority);
	send_all(ledger, &ledger->instances, priority);
	intern_free(&ledger->owners);
	VEC_EACH(account, ledger->accounts)
		number_owner(ledger, &account->of);
}

void time_ledger_free(struct time_ledger *ledger)
{
	while (time_ledger_close_window(ledger, true, 0) ||
	       time_ledger_close_window(ledger, false, 0))
		continue;
	VEC_EACH(account, ledger->accounts)
		free_account(account);
	VEC_EACH(account, ledger->instances)
		free_account(account);
	VEC_FREE(ledger->accounts);
	VEC_FREE(ledger->instances);
	VEC_FREE(ledger->windows);
	intern_free(&ledger->owners);
}
