/*
 * Allocation that cannot fail, and a growable array. The caller frees with free() or VEC_FREE().
 * When memory runs out, the reserve is spent if there is one, and after that evtop gives up.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))

/*
 * Sets aside a share of the memory that evtop's limits leave, for ending a run in good order.
 * Returns false if `least` bytes cannot be spared, or if the reserve has been spent already.
 */
bool alloc_keep_reserve(size_t least);
/* Frees it for the results. That does not count as spending it. */
void alloc_release_reserve(void);
/* Whether it has been spent. Libraries allocate unseen, so this spends it if little else is left.
 */
bool alloc_is_short(void);
/* Whether that many more bytes could be had. */
bool alloc_has_room(size_t size);
/* Ends evtop through quick_exit(), whose handlers tell the user. */
void alloc_give_up(void) __attribute__((noreturn));

/* Zeroed. */
void *alloc_array(size_t count, size_t size) __attribute__((returns_nonnull));
void *alloc_copy(const void *from, size_t size) __attribute__((returns_nonnull));
char *alloc_string(const char *text) __attribute__((returns_nonnull));
char *alloc_printf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Makes room for `need` elements and zeroes those from `len` up to `need`. */
void *alloc_grow(void *at, size_t len, size_t *cap, size_t need, size_t size)
	__attribute__((returns_nonnull));

/* A zeroed VEC is empty. Growing it moves its elements. */
#define VEC(type)                                                                                  \
	struct {                                                                                   \
		type *at;                                                                          \
		size_t len, cap;                                                                   \
	} /* NOLINT(bugprone-macro-parentheses) */

#define VEC_RESIZE(vec, count)                                                                     \
	((vec).at = alloc_grow((vec).at, (vec).len, &(vec).cap, (count), sizeof(*(vec).at)),       \
	 (vec).len = (count))

/* Appends a zeroed element and yields its address. */
#define VEC_PUSH(vec)                                                                              \
	((vec).at = alloc_grow((vec).at, (vec).len, &(vec).cap, (vec).len + 1, sizeof(*(vec).at)), \
	 &(vec).at[(vec).len++])

#define VEC_EACH(item, vec)                                                                        \
	for (__typeof__(*(vec).at) *(item) = (vec).at; (item) && (item) < (vec).at + (vec).len;    \
	     (item)++)

/* Gives a VEC that was copied by assignment its own elements. */
#define VEC_UNSHARE(vec)                                                                           \
	((vec).at = alloc_copy((vec).at, (vec).len * sizeof(*(vec).at)), (vec).cap = (vec).len)

#define VEC_SORT(vec, compare)                                                                     \
	((vec).len ? qsort((vec).at, (vec).len, sizeof(*(vec).at), (compare)) : (void)0)

#define VEC_FREE(vec) (free((vec).at), (vec).at = NULL, (vec).len = (vec).cap = 0)
