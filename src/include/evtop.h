/*
 * Marks regions of a C or C++ program for `evtop --in region`. There is nothing to link.
 *
 *	evtop_begin("parse");
 *	...
 *	evtop_end();
 *
 * Where a return or a C++ exception could skip the end, EVTOP_SCOPE("parse"); declares a region
 * that lasts until its block is left.
 *
 * Regions belong to their thread and nest 8 deep. The first 63 bytes of a name count, and it need
 * not outlive the call. Both calls keep errno. Unless evtop has set EVTOP_REGIONS, each is the test
 * of one variable. The evtop manual's page on regions describes what they do otherwise.
 *
 * Define EVTOP_ALWAYS before the include, and evtop can watch the regions of a program that is
 * already running, whatever its environment. Each call is then a prctl() that the kernel refuses,
 * which a seccomp filter must let through. EVTOP_REGIONS=0 turns that off.
 */
#ifndef EVTOP_H
#define EVTOP_H

#if defined(__linux__) && defined(__GNUC__)

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* "EVTP": an option of prctl() that the kernel refuses, and that evtop watches for. */
#define EVTOP_PRCTL 0x45565450
#define EVTOP_PRCTL_BEGIN 1
#define EVTOP_PRCTL_END 2
#define EVTOP_NAME_MAX 63

/* Names that end in an underscore are private. */

enum {
	EVTOP_ABSENT_,
	EVTOP_UNKNOWN_,
	EVTOP_BY_PRCTL_,
	EVTOP_BY_CHANNEL_
};

static int evtop_mode_ = EVTOP_UNKNOWN_;
/* The descriptors for commands and for acks, then the inode of each. */
static unsigned long evtop_channel_[4];
/* Likewise for the file of slots, and for the commands that it goes with. */
static unsigned long evtop_slot_file_[4];

/* A marker waits in a slot for its answer, since any thread may take an ack from the pipe. */
struct evtop_slot_ {
	unsigned tid, sent_us;
};

enum {
	EVTOP_SLOTS_ = 1024,
	EVTOP_SLOT_TRIES_ = 16
};

/* syscall(), which a strict language standard hides. */
extern long evtop_syscall_(long number, ...) __asm__("syscall");

static int evtop_read_descriptors_(const char *text, unsigned long *numbers)
{
	char *end;
	int i;

	if (!text || strncmp(text, "fd:", 3) != 0)
		return 0;
	for (text += 3, i = 0; i < 4; text = end + 1, i++) {
		numbers[i] = strtoul(text, &end, 10);
		if (end == text || *end != ",:,"[i])
			return 0;
	}
	return 1;
}

static int evtop_read_mode_(const char *text)
{
	if (text && strcmp(text, "1") == 0)
		return EVTOP_BY_PRCTL_;
#ifdef EVTOP_ALWAYS
	if (!text)
		return EVTOP_BY_PRCTL_;
#endif
	if (!evtop_read_descriptors_(text, evtop_channel_))
		return EVTOP_ABSENT_;
	evtop_read_descriptors_(getenv("EVTOP_SLOTS"), evtop_slot_file_);
	return EVTOP_BY_CHANNEL_;
}

/* Before main(), while no thread changes the environment and no region is open. */
__attribute__((constructor)) static void evtop_start_(void)
{
	const int saved = errno;

	if (evtop_mode_ == EVTOP_UNKNOWN_)
		evtop_mode_ =
			evtop_read_mode_(getauxval(AT_SECURE) ? NULL : getenv("EVTOP_REGIONS"));
	errno = saved;
}

/* The program may have closed the descriptor, and opened a file of its own in its place. */
static int evtop_descriptor_(int which)
{
	const int fd = (int)evtop_channel_[which];
	struct stat status;

	if (fstat(fd, &status) != 0 || !S_ISFIFO(status.st_mode))
		return -1;
	return status.st_ino == evtop_channel_[2 + which] ? fd : -1;
}

/* A pipe that nobody reads polls as an error, and writing to it would raise SIGPIPE. */
static int evtop_commands_(void)
{
	struct pollfd commands;

	commands.fd = evtop_descriptor_(0);
	commands.events = 0;
	return commands.fd < 0 || poll(&commands, 1, 0) > 0 ? -1 : commands.fd;
}

/* Elsewhere the kernel's timespec is not always two longs, and markers take acks from the pipe. */
#ifdef __LP64__

static struct evtop_slot_ *evtop_map_slots_(void)
{
	static void *mapped;
	const size_t size = EVTOP_SLOTS_ * sizeof(struct evtop_slot_);
	const long fd = (long)evtop_slot_file_[0], get_seals = 1034, fixed_size = 7;
	void *slots = __atomic_load_n(&mapped, __ATOMIC_ACQUIRE), *first = NULL;
	struct stat status;

	if (slots || evtop_slot_file_[3] != evtop_channel_[2])
		return (struct evtop_slot_ *)slots;
	if (fstat((int)fd, &status) != 0 || status.st_ino != evtop_slot_file_[2] ||
	    (size_t)status.st_size != size ||
	    (evtop_syscall_(SYS_fcntl, fd, get_seals) & (fixed_size | ~0xffffL)) != fixed_size)
		return NULL;
	slots = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, (int)fd, 0);
	if (slots == MAP_FAILED)
		return NULL;
	if (__atomic_compare_exchange_n(&mapped, &first, slots, 0, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		return (struct evtop_slot_ *)slots;
	munmap(slots, size);
	return (struct evtop_slot_ *)first;
}

/* Returns null if there is none to be had. */
static struct evtop_slot_ *evtop_take_slot_(unsigned tid, unsigned *number)
{
	struct evtop_slot_ *const slots = evtop_map_slots_();
	const long monotonic = 1;
	long now[2] = { 0, 0 };
	unsigned i;

	for (i = 0; slots && i < EVTOP_SLOT_TRIES_; i++) {
		unsigned nobody = 0;

		*number = (tid + i) % EVTOP_SLOTS_;
		if (!__atomic_compare_exchange_n(&slots[*number].tid, &nobody, tid, 0,
						 __ATOMIC_RELAXED, __ATOMIC_RELAXED))
			continue;
		evtop_syscall_(SYS_clock_gettime, monotonic, now);
		__atomic_store_n(&slots[*number].sent_us,
				 (unsigned)(now[0] * 1000000 + now[1] / 1000), __ATOMIC_RELAXED);
		return &slots[*number];
	}
	return NULL;
}

static int evtop_await_slot_(struct evtop_slot_ *slot, unsigned tid)
{
	const long futex_wait = 0, patience[2] = { 1, 0 };

	while (__atomic_load_n(&slot->tid, __ATOMIC_RELAXED) == tid)
		if (evtop_syscall_(SYS_futex, &slot->tid, futex_wait, (long)tid, patience) < 0 &&
		    errno != EAGAIN && evtop_commands_() < 0)
			return 0;
	return 1;
}

#else

#define evtop_take_slot_(tid, number) NULL
#define evtop_await_slot_(slot, tid) 0

#endif

static char *evtop_put_text_(char *to, const char *text)
{
	while (*text)
		*to++ = *text++;
	return to;
}

static char *evtop_put_hex_(char *to, unsigned long value, int digits)
{
	while (digits--)
		*to++ = "0123456789abcdef"[(value >> (4 * digits)) & 15];
	return to;
}

/* Returns 0 if the channel is gone. The name travels in hexadecimal, so any byte may be in it. */
static int evtop_tell_(const char *name, size_t length)
{
	const int commands = evtop_commands_(), acks = evtop_descriptor_(1);
	const unsigned tid = (unsigned)evtop_syscall_(SYS_gettid);
	char line[40 + 2 * EVTOP_NAME_MAX], *end;
	struct evtop_slot_ *slot;
	unsigned number = 0;
	ssize_t done;
	size_t i;

	if (commands < 0 || acks < 0)
		return 0;
	slot = evtop_take_slot_(tid, &number);
	end = evtop_put_text_(line, name ? "region-begin 0x" : "region-end 0x");
	end = evtop_put_hex_(end, tid, 8);
	if (slot)
		end = evtop_put_hex_(evtop_put_text_(end, "@0x"), number, 3);
	*end++ = ' ';
	for (i = 0; i < length; i++)
		end = evtop_put_hex_(end, (unsigned char)name[i], 2);
	*end++ = '\n';
	do
		done = write(commands, line, (size_t)(end - line));
	while (done < 0 && errno == EINTR);
	if (done < 0)
		return 0;
	if (slot)
		return evtop_await_slot_(slot, tid);
	do
		done = read(acks, line, 5);
	while (done < 0 && errno == EINTR);
	return done > 0;
}

/* `name` is null for an end. */
__attribute__((noinline, unused)) static void evtop_mark_(const char *name)
{
	const volatile char *bytes = name;
	const int saved = errno;
	size_t length = 0;
	int mode;

	/* evtop reads the name where it cannot take a page fault, so take any here. */
	while (name && bytes[length] && length < EVTOP_NAME_MAX)
		length++;
	/* Another constructor may have come first. */
	if (__atomic_load_n(&evtop_mode_, __ATOMIC_RELAXED) == EVTOP_UNKNOWN_)
		evtop_start_();
	mode = __atomic_load_n(&evtop_mode_, __ATOMIC_RELAXED);
	if (mode == EVTOP_BY_PRCTL_)
		evtop_syscall_(SYS_prctl, (long)EVTOP_PRCTL,
			       (long)(name ? EVTOP_PRCTL_BEGIN : EVTOP_PRCTL_END), name, 0L, 0L);
	else if (mode == EVTOP_BY_CHANNEL_ && !evtop_tell_(name, length))
		__atomic_store_n(&evtop_mode_, EVTOP_ABSENT_, __ATOMIC_RELAXED);
	errno = saved;
}

__attribute__((unused)) static __inline__ void evtop_begin(const char *name)
{
	if (__builtin_expect(__atomic_load_n(&evtop_mode_, __ATOMIC_RELAXED), EVTOP_ABSENT_))
		evtop_mark_(name && *name ? name : "unnamed");
}

__attribute__((unused)) static __inline__ void evtop_end(void)
{
	if (__builtin_expect(__atomic_load_n(&evtop_mode_, __ATOMIC_RELAXED), EVTOP_ABSENT_))
		evtop_mark_(NULL);
}

__attribute__((unused)) static __inline__ void evtop_leave_(const int *scope)
{
	(void)scope;
	evtop_end();
}

/* A macro may put two scopes on one line. Newer clangs call __COUNTER__ an extension. */
#if defined(__clang__) && __clang_major__ > 21
#define EVTOP_UNIQUE_ __LINE__
#else
#define EVTOP_UNIQUE_ __COUNTER__
#endif
#define EVTOP_JOIN_(a, b) a##b
#define EVTOP_VARIABLE_(number) EVTOP_JOIN_(evtop_scope_, number)
#define EVTOP_SCOPE(name)                                                                          \
	const int EVTOP_VARIABLE_(EVTOP_UNIQUE_) __attribute__((cleanup(evtop_leave_), unused)) =  \
		(evtop_begin(name), 0)

#else

#define EVTOP_SCOPE(name) ((void)(name))
#define evtop_begin(name) ((void)(name))
#define evtop_end() ((void)0)

#endif
#endif
