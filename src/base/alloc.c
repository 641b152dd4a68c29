#include "base/alloc.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	RESERVE_MAX = 256 << 20,
	RESERVE_SHARE = 3, /* it is one part in so many of what is free */
	LITTLE_ROOM = 1 << 20,
};

/* Global, as the heap is. It is address space that is never touched, so it takes no real memory. */
static struct {
	void *_Atomic at;
	size_t size;
	atomic_bool spent;
} reserve;

static void *map(size_t size)
{
	void *at = mmap(NULL, size, PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return at == MAP_FAILED ? NULL : at;
}

bool alloc_has_room(size_t size)
{
	void *at = map(size);

	return at && munmap(at, size) == 0;
}

bool alloc_keep_reserve(size_t least)
{
	size_t size = RESERVE_MAX;

	if (reserve.spent || reserve.at)
		return !reserve.spent;
	if (!alloc_has_room(least + LITTLE_ROOM + LITTLE_ROOM))
		return false;
	while (size > least && !alloc_has_room(size * RESERVE_SHARE))
		size -= size / 8;
	reserve.size = size > least ? size : least;
	reserve.at = map(reserve.size);
	return reserve.at != NULL;
}

/* Returns only once the room is free, whichever thread frees it. */
void alloc_release_reserve(void)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&lock);
	if (reserve.at)
		munmap(reserve.at, reserve.size);
	reserve.at = NULL;
	pthread_mutex_unlock(&lock);
}

static void spend_reserve(void)
{
	reserve.spent = true;
	alloc_release_reserve();
}

bool alloc_is_short(void)
{
	if (reserve.at && !alloc_has_room(LITTLE_ROOM))
		spend_reserve();
	return reserve.spent;
}

void alloc_give_up(void)
{
	static atomic_flag leaving = ATOMIC_FLAG_INIT;

	/* A second thread would find no handler left, and exit before the first had finished. */
	while (atomic_flag_test_and_set(&leaving))
		pause();
	quick_exit(EXIT_FAILURE);
}

/* Yields what `attempt` does, which is evaluated again if it fails. */
#define INSIST(attempt)                                                                            \
	__extension__({                                                                            \
		void *memory_ = (attempt);                                                         \
		if (!memory_ && (spend_reserve(), !(memory_ = (attempt))))                         \
			alloc_give_up();                                                           \
		memory_;                                                                           \
	})

void *alloc_array(size_t count, size_t size)
{
	return INSIST(calloc(count ? count : 1, size ? size : 1));
}

void *alloc_copy(const void *from, size_t size)
{
	void *copy = INSIST(malloc(size ? size : 1));

	if (size)
		memcpy(copy, from, size);
	return copy;
}

char *alloc_string(const char *text)
{
	return INSIST(strdup(text));
}

static __attribute__((format(printf, 1, 0))) char *try_printf(const char *format, va_list args)
{
	char *text;
	va_list copy;

	va_copy(copy, args);
	if (vasprintf(&text, format, copy) < 0)
		text = NULL;
	va_end(copy);
	return text;
}

char *alloc_printf(const char *format, ...)
{
	char *text;
	va_list args;

	va_start(args, format);
	text = INSIST(try_printf(format, args));
	va_end(args);
	return text;
}

void *alloc_grow(void *at, size_t len, size_t *cap, size_t need, size_t size)
{
	if (need > *cap || !at) {
		*cap = need > *cap * 2 ? need : *cap * 2;
		at = INSIST(reallocarray(at, *cap ? *cap : 1, size));
	}
	if (need > len)
		memset((char *)at + len * size, 0, (need - len) * size);
	return at;
}
