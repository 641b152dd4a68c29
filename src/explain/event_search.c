#include "explain/event_search.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "explain/family.h"

/* How an entry answers to a word, best first. A topic's events come between the first two. */
enum {
	BY_WHOLE_NAME,
	BY_FAMILY_NAME = 50,
	BY_WORD,
	BY_PART_OF_NAME,
	NO_MATCH,
};

#define SYSCALLS(names) "syscalls:sys_enter_@(" names ")"

/* What people call a subject, and patterns for its events, which seldom use that word. */
/* clang-format off */
static const struct {
	const char *words, *events;
} topics[] = {
	{ "disks storage drives ssd io i/o",
	  "block:* writeback:* major-faults " SYSCALLS("*sync|syncfs|sync_file_range") " nvme:* scsi:* jbd2:*" },
	{ "packets network ethernet",
	  "net:* skb:* tcp:* udp:* sock:* qdisc:* napi:* icmp:* xdp:* " SYSCALLS("send@(to|*msg)|recv*") },
	{ "locks mutex contention",
	  "lock:* " SYSCALLS("futex*|flock") " filelock:* mmap_lock:*" },
	{ "memory ram allocation malloc",
	  "@(page|minor|major)-faults kmem:* vmscan:* oom:* exceptions:* " SYSCALLS("mmap|munmap|mremap|brk|madvise")
	  " mmap:* filemap:* compaction:* huge_memory:* thp:* memcg:*" },
	{ "files",
	  SYSCALLS("open*|close|read|write|*stat*|unlink*|rename*") " filemap:* filelock:* ext4:* xfs:* btrfs:*" },
	{ "processes threads programs",
	  "sched:sched_process_* task:* " SYSCALLS("clone*|*fork|execve*|exit*") },
	{ "sleep", "sched:sched_@(switch|wak*) " SYSCALLS("*nanosleep") },
};
/* clang-format on */

struct meaning event_search_meaning(const struct catalog_entry *entry)
{
	struct meaning meaning = meaning_of(entry->name);

	if (*entry->meaning)
		TEXT_COPY(meaning.text, entry->meaning);
	return meaning;
}

/* So that "lock" finds neither "block" nor "clock". */
static bool starts_a_word(const char *text, const char *word)
{
	for (const char *at = text; (at = strcasestr(at, word)); at++)
		if (at == text || !isalnum((unsigned char)at[-1]))
			return true;
	return false;
}

/* Copies the next of the words that spaces separate, and moves past it. */
static bool take_word(const char **words, char *to, size_t size)
{
	const char *start = *words + strspn(*words, " ");
	const size_t length = strcspn(start, " ");

	text_format(to, size, "%.*s", (int)length, start);
	*words = start + length;
	return length;
}

static size_t rank_in_topics(const struct catalog_entry *entry, const char *word)
{
	for (size_t i = 0; strlen(word) > 1 && i < ARRAY_LEN(topics); i++) {
		const char *patterns = topics[i].events;
		char pattern[EVENT_NAME_SIZE];

		if (!starts_a_word(topics[i].words, word))
			continue;
		for (size_t rank = 1; take_word(&patterns, pattern, sizeof(pattern)); rank++)
			if (fnmatch(pattern, entry->name, FNM_EXTMATCH) == 0)
				return BY_WHOLE_NAME + rank;
	}
	return NO_MATCH;
}

static size_t rank_for_word(const struct catalog_entry *entry, const char *word)
{
	const size_t in_topics = rank_in_topics(entry, word);

	if (text_equal(entry->name, word) || (entry->alias && text_equal(entry->alias, word)))
		return BY_WHOLE_NAME;
	if (in_topics != NO_MATCH)
		return in_topics;
	if (text_equal(entry->family, word))
		return BY_FAMILY_NAME;
	const struct meaning meaning = event_search_meaning(entry);

	if (starts_a_word(entry->name, word) || (entry->alias && starts_a_word(entry->alias, word)))
		return BY_WORD;
	/* A call's entry has the same meaning as its exit, and stands for both. */
	if (!text_starts_with(entry->name, "syscalls:sys_exit_") &&
	    starts_a_word(*meaning.text ? meaning.text : family_meaning(entry), word))
		return BY_WORD;
	return strcasestr(entry->name, word) ? BY_PART_OF_NAME : NO_MATCH;
}

static size_t rank_for_query(const struct catalog_entry *entry, const char *query)
{
	char word[EVENT_NAME_SIZE];
	size_t rank = BY_WHOLE_NAME;

	while (rank != NO_MATCH && take_word(&query, word, sizeof(word))) {
		const size_t of_word = rank_for_word(entry, word);

		rank = MAX(rank, of_word);
	}
	return rank;
}

static bool is_common(const struct catalog_entry *entry)
{
	const char *name;

	for (size_t i = 0; (name = meaning_common(i)); i++)
		if (text_equal(name, entry->name))
			return true;
	return false;
}

static int compare_sizes(size_t a, size_t b)
{
	return (a > b) - (a < b);
}

static int compare_matches(const void *first, const void *second)
{
	const struct event_match *a = first, *b = second;
	int order = compare_sizes(a->family_rank, b->family_rank);

	if (!order)
		order = compare_sizes(a->family, b->family);
	if (!order)
		order = compare_sizes(a->rank, b->rank);
	return order ? order : (a->entry > b->entry) - (a->entry < b->entry);
}

/* A family is as good as its best match, and among equals the common ones come first. */
static void rank_families(event_match_list *matches)
{
	const size_t common = family_rank("") + 1;

	for (size_t first = 0, end = 0; first < matches->len; first = end) {
		const size_t usual = family_rank(matches->at[first].entry->family);
		size_t best = NO_MATCH;

		for (; end < matches->len && matches->at[end].family == matches->at[first].family;
		     end++)
			best = MIN(best, matches->at[end].rank);
		for (size_t i = first; i < end; i++) {
			struct event_match *match = &matches->at[i];

			match->family_rank = best * common + usual;
			match->rank = 2 * match->rank + !is_common(match->entry);
		}
	}
}

event_match_list event_search(const struct catalog *catalog, const char *query)
{
	event_match_list matches = { 0 };
	size_t family = 0, worst = BY_PART_OF_NAME, kept = 0;

	VEC_EACH(entry, catalog->entries) {
		const size_t rank = rank_for_query(entry, query);

		if (!text_equal(entry->family, catalog->entries.at[family].family))
			family = (size_t)(entry - catalog->entries.at);
		if (rank < BY_PART_OF_NAME)
			worst = BY_WORD;
		*VEC_PUSH(matches) = (struct event_match){ entry, rank, .family = family };
	}
	/* The middle of a word counts only when nothing better was found. */
	VEC_EACH(match, matches)
		if (match->rank <= worst)
			matches.at[kept++] = *match;
	matches.len = kept;
	rank_families(&matches);
	VEC_SORT(matches, compare_matches);
	return matches;
}
