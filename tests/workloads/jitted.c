/*
 * jitted STEP...: acts as a JIT whose code always has the same addresses, and prints its map's
 * path.
 *
 *   spin=MS    runs the function "loop" for that much CPU time
 *   left=N     has the function "left" call "nap", which sleeps, N times; right=N likewise
 *   list=TEXT  adds all four to the map, with TEXT before their names
 *   pause=MS   sleeps
 *   hold=FIFO  waits until that has been opened and closed
 *   exec       runs the steps that follow as a new program
 */
#include <stdint.h>
#include <stdio.h>

#include "tests/workloads/workload.h"

#define CODE_ADDRESS ((uintptr_t)1 << 36)

enum function {
	LOOP,
	NAP,
	LEFT,
	RIGHT,
	FUNCTIONS
};

enum {
	FUNCTION_SIZE = 64,
	TURNS = 1000000
};

/* The first counts its argument down. The second calls its first argument with the other two. */
#ifdef __aarch64__
static const uint32_t countdown[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
static const uint32_t relay[] = { 0xa9bf7bfd, 0x910003fd, 0xaa0003e9, 0xaa0103e0,
				  0xaa0203e1, 0xd63f0120, 0xa8c17bfd, 0xd65f03c0 };
#else
static const uint8_t countdown[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
static const uint8_t relay[] = { 0x55, 0x48, 0x89, 0xe5, 0x48, 0x89, 0xf8, 0x48, 0x89,
				 0xf7, 0x48, 0x89, 0xd6, 0xff, 0xd0, 0x5d, 0xc3 };
#endif

static char *address_of(enum function function)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (char *)(CODE_ADDRESS + (uintptr_t)function * FUNCTION_SIZE);
}

static void generate(void)
{
	if (mmap(address_of(0), (size_t)FUNCTIONS * FUNCTION_SIZE,
		 PROT_READ | PROT_WRITE | PROT_EXEC,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED)
		err(1, "mmap");
	memcpy(address_of(LOOP), countdown, sizeof(countdown));
	for (enum function function = NAP; function < FUNCTIONS; function++)
		memcpy(address_of(function), relay, sizeof(relay));
	__builtin___clear_cache(address_of(0), address_of(FUNCTIONS));
}

static void spin(long ms)
{
	for (const long long until = thread_cpu_ns() + ms * 1000000; thread_cpu_ns() < until;)
		((void (*)(long))(void *)address_of(LOOP))(TURNS);
}

static void nap_through(enum function caller, long times)
{
	while (times-- > 0)
		((void (*)(void *, int (*)(useconds_t), long))(void *)address_of(caller))(
			address_of(NAP), usleep, 1000);
}

static void list(const char *path, const char *prefix)
{
	static const char *const names[FUNCTIONS] = { "loop", "nap", "left", "right" };
	FILE *map = fopen(path, "a");

	if (!map)
		err(1, "%s", path);
	for (enum function function = 0; function < FUNCTIONS; function++)
		fprintf(map, "%p %x %s%s\n", (void *)address_of(function), FUNCTION_SIZE, prefix,
			names[function]);
	fclose(map);
}

int main(int argc, char **argv)
{
	char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	generate();
	for (int i = 1; i < argc; i++) {
		const char *value = strchr(argv[i], '=');

		if (!value) {
			argv[i] = argv[0];
			execv(argv[0], argv + i);
			err(1, "%s", argv[0]);
		}
		if (!strncmp(argv[i], "spin=", 5))
			spin(number(value + 1));
		else if (!strncmp(argv[i], "list=", 5))
			list(path, value + 1);
		else if (!strncmp(argv[i], "hold=", 5))
			await_fifo(value + 1);
		else if (!strncmp(argv[i], "pause=", 6))
			sleep_us(1000 * number(value + 1));
		else
			nap_through(argv[i][0] == 'l' ? LEFT : RIGHT, number(value + 1));
	}
	puts(path);
	return 0;
}
