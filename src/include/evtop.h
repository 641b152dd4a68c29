/*
 * Marks regions of a C or C++ program for `evtop --in region`. There is nothing to link.
 *
 *	evtop_begin("parse");
 *	...
 *	evtop_end();
 *
 * Where a return or a C++ exception could skip the end, EVTOP_SCOPE("parse"); declares a region
 *that lasts until its block is left.
 *
 * Regions belong to their thread and nest 8 deep. The first 63 bytes of a name count, and it need
 * not outlive the call. Both calls keep errno. Unless evtop has set EVTOP_REGIONS, each is the test
 * of one variable. The evtop manual's page on windows describes what they do otherwise.
 */
#ifndef EVTOP_H
#define EVTOP_H

#if defined(__linux__) && defined(__GNUC__)

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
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

/* syscall(), which a strict language standard hides. */
extern long evtop_syscall_(long number, ...) __asm__("syscall");

static int evtop_read_mode_(const char *text)
{
	char *end;
	int i;

	if (text && strcmp(text, "1") == 0)
		return EVTOP_BY_PRCTL_;
	if (!text || strncmp(text, "fd:", 3) != 0)
		return EVTOP_ABSENT_;
	for (text += 3, i = 0; i < 4; text = end + 1, i++) {
		evtop_channel_[i] = strtoul(text, &end, 10);
		if (end == text || *end != ",:,"[i])
			return EVTOP_ABSENT_;
	}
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

static char *evtop_put_hex_(char *to, unsigned long value, int digits)
{
	while (digits--)
		*to++ = "0123456789abcdef"[(value >> (4 * digits)) & 15];
	return to;
}

/* Returns 0 if the channel is gone. The name travels in hexadecimal, so any byte may be in it. */
static int evtop_tell_(const char *name, size_t length)
{
	const char *verb = name ? "region-begin 0x" : "region-end 0x";
	const int acks = evtop_descriptor_(1);
	char line[32 + 2 * EVTOP_NAME_MAX], *end = line;
	struct pollfd commands;
	ssize_t done;
	size_t i;

	commands.fd = evtop_descriptor_(0);
	commands.events = 0;
	/* A pipe that nobody reads polls as an error, and writing to it would raise SIGPIPE. */
	if (commands.fd < 0 || acks < 0 || poll(&commands, 1, 0) > 0)
		return 0;
	while (*verb)
		*end++ = *verb++;
	end = evtop_put_hex_(end, (unsigned long)evtop_syscall_(SYS_gettid), 8);
	*end++ = ' ';
	for (i = 0; i < length; i++)
		end = evtop_put_hex_(end, (unsigned char)name[i], 2);
	*end++ = '\n';
	do
		done = write(commands.fd, line, (size_t)(end - line));
	while (done < 0 && errno == EINTR);
	if (done < 0)
		return 0;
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

#define EVTOP_JOIN_(a, b) a##b
#define EVTOP_VARIABLE_(line) EVTOP_JOIN_(evtop_scope_, line)
#define EVTOP_SCOPE(name)                                                                          \
	const int EVTOP_VARIABLE_(__LINE__) __attribute__((cleanup(evtop_leave_), unused)) =       \
		(evtop_begin(name), 0)

#else

#define EVTOP_SCOPE(name) ((void)(name))
#define evtop_begin(name) ((void)(name))
#define evtop_end() ((void)0)

#endif
#endif
