/*
 * throws: calls each function 100 times, and every tenth call throws. A call makes one getppid, and
 * another is made outside after each. It exits 0 only if every exception and destructor arrived.
 */
#include <sys/syscall.h>
#include <unistd.h>

#define PROBED extern "C" __attribute__((noinline))

static int destroyed;

struct guard {
	~guard()
	{
		destroyed++;
	}
};

PROBED void parse(int i)
{
	const guard held;

	syscall(SYS_getppid);
	if (i % 10 == 0)
		throw i;
}

/* Only its exception table leads to the second return. */
PROBED int catches(int i)
{
	try {
		parse(i);
	} catch (int) {
		return 1;
	}
	return 0;
}

int main()
{
	int caught = 0;

	for (int i = 0; i < 100; i++) {
		caught += catches(i);
		syscall(SYS_getppid);
	}
	return caught != 10 || destroyed != 100;
}
