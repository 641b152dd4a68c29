/*
 * hot STEP...: spends CPU time in functions whose names are known. A step is VERB=ARGUMENT, most of
 * them in milliseconds of the thread's own time, which $HOT_STRETCH multiplies; any other word is
 * sent as a control command.
 */
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "evtop.h"
#include "tests/workloads/workload.h"

/* Asking for its own frame gives a function a frame pointer, whatever the compiler's flags. */
#define FUNCTION(symbol, name)                                                                     \
	void name(const char *text) __asm__(symbol);                                               \
	__attribute__((noinline)) void name(const char *text)
#define KEEP_FRAME() __asm__ volatile("" : : "r"(__builtin_frame_address(0)) : "memory")

#define FOR_MS(text) for (const long long until = own_ns() + duration_ns(text); own_ns() < until;)

enum {
	TURNS = 5000000
};

static long long own_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static long long duration_ns(const char *ms)
{
	const char *stretch = getenv("HOT_STRETCH");

	return number(ms) * (stretch ? number(stretch) : 1) * 1000000;
}

/* The number keeps the linker from folding them into one. */
#define SPINNER(symbol, name, unique)                                                              \
	FUNCTION(symbol, name)                                                                     \
	{                                                                                          \
		KEEP_FRAME();                                                                      \
		FOR_MS(text)                                                                       \
		for (unsigned long left = TURNS + (unique); left; left--)                          \
			__asm__ volatile("");                                                      \
	}

SPINNER("inside", inside, 1)
SPINNER("outside", outside, 2)
SPINNER("_ZN6shapes6Circle4areaEPKc", mangled, 3)

FUNCTION("caller", caller)
{
	inside(text);
	KEEP_FRAME();
}

FUNCTION("in_library", in_library)
{
	unsigned seed = 1;

	FOR_MS(text)
	for (int i = 0; i < TURNS / 50; i++)
		rand_r(&seed);
}

FUNCTION("in_vdso", in_vdso)
{
	struct timespec resolution;

	FOR_MS(text)
	for (int i = 0; i < TURNS / 50; i++)
		clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
}

FUNCTION("in_read", in_read)
{
	static char bytes[1 << 20];
	const int fd = open("/dev/urandom", O_RDONLY);

	FOR_MS(text)
	if (read(fd, bytes, sizeof(bytes)) < 0)
		err(1, "read");
	close(fd);
}

FUNCTION("call", call)
{
	for (long left = number(text); left > 0; left--)
		syscall(SYS_getppid);
}

FUNCTION("touch", touch)
{
	volatile char *memory = map_pages(number(text));

	for (long page = number(text), size = getpagesize(); page > 0; page--)
		memory[page * size] = 1;
}

/* Counts its argument down to 0 and returns. */
static const unsigned char countdown[] = {
#ifdef __aarch64__
	0x00, 0x04, 0x00, 0xf1, 0xe1, 0xff, 0xff, 0x54, 0xc0, 0x03, 0x5f, 0xd6
#else
	0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3
#endif
};

/* The map is written only afterwards, and with rubbish. */
static void generated(const char *text)
{
	char *code = mmap(NULL, sizeof(countdown), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[32];
	FILE *map;

	if (code == MAP_FAILED)
		err(1, "mmap");
	memcpy(code, countdown, sizeof(countdown));
	__builtin___clear_cache(code, code + sizeof(countdown));
	FOR_MS(text)
	((void (*)(long))(void *)code)(TURNS);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	if (!(map = fopen(path, "wx")))
		err(1, "%s", path);
	fprintf(map, "rubbish\n\nffffffffffffffff ff wraps\n%lx 40 script \033[1mhot\n%p 40 cut",
		(unsigned long)code, (void *)code);
	fclose(map);
	puts(path);
}

static void *spin_in_thread(void *text)
{
	prctl(PR_SET_NAME, "worker");
	outside(text);
	return NULL;
}

static void in_thread(const char *text)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, spin_in_thread, (void *)text) ||
	    pthread_join(thread, NULL))
		errx(1, "cannot run a thread");
}

/* What follows runs in a child, which the parent waits for. */
static void fork_and_wait(const char *unused)
{
	int status = 1;

	(void)unused;
	if (fork())
		_exit(wait(&status) < 0 || status);
}

static void mark(const char *name)
{
	if (*name)
		evtop_begin(name);
	else
		evtop_end();
}

static void rename_self(const char *name)
{
	prctl(PR_SET_NAME, name);
}

static void call_other(const char *unused)
{
	(void)unused;
	syscall(SYS_getuid);
}

static void command(const char *text)
{
	char reply[8];

	if (dprintf((int)number(getenv("PERF_CTL_FD")), "%s\n", text) < 0 ||
	    read((int)number(getenv("PERF_CTL_ACK_FD")), reply, sizeof(reply)) < 1)
		err(1, "%s", text);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *verb;
		void (*run)(const char *argument);
	} steps[] = {
		{ "inside=", inside },      { "outside=", outside },    { "mangled=", mangled },
		{ "caller=", caller },      { "library=", in_library }, { "vdso=", in_vdso },
		{ "read=", in_read },       { "call=", call },          { "touch=", touch },
		{ "jit=", generated },      { "thread=", in_thread },   { "fork=", fork_and_wait },
		{ "region=", mark },        { "name=", rename_self },   { "getuid=", call_other },
		{ "create=", create_file }, { "await=", await_fifo },
	};

	for (char **word = argv + 1; word < argv + argc; word++) {
		const char *equals = strchr(*word, '=');

		if (!strcmp(*word, "exec")) {
			execv(word[1], word + 1);
			err(1, "%s", word[1]);
		}
		if (!equals)
			command(*word);
		for (size_t i = 0; equals && i < sizeof(steps) / sizeof(steps[0]); i++)
			if (!strncmp(*word, steps[i].verb, strlen(steps[i].verb)))
				steps[i].run(equals + 1);
	}
	KEEP_FRAME();
	return 0;
}
