/* C++ functions for func: to find by their source names. Each makes its own number of getppid(). */
#include <sys/syscall.h>
#include <unistd.h>

/* Nor may the compiler make copies that have other parameters. */
#ifdef __clang__
#define WHOLE __attribute__((noinline))
#else
#define WHOLE __attribute__((noipa))
#endif

static volatile int finished;

static inline __attribute__((always_inline)) void always_inlined(int calls)
{
	while (calls--)
		syscall(SYS_getppid);
	finished = 1;
}

WHOLE void parse(int)
{
	always_inlined(1);
}

namespace app
{
WHOLE void parse(int)
{
	always_inlined(2);
}

WHOLE void emit(int, char)
{
	always_inlined(3);
}

WHOLE void emit(const char *)
{
	always_inlined(4);
}

template <typename T> WHOLE T twice(T value)
{
	always_inlined(sizeof(T));
	return value + value;
}

template <typename T> struct Box {
	WHOLE void get()
	{
		always_inlined(5);
	}

	WHOLE void get() const
	{
		always_inlined(6);
	}

	WHOLE void operator*()
	{
		always_inlined(7);
	}
};

/* The C library has a symbol of this name. */
WHOLE void getpgid()
{
	always_inlined(9);
}
} // namespace app

int main()
{
	app::Box<int> box;
	const app::Box<int> constant;

	parse(0);
	app::parse(0);
	app::emit(0, 0);
	app::emit("");
	app::twice<char>(0);
	app::twice<int>(0);
	box.get();
	constant.get();
	*box;
	app::getpgid();
	return getpgid(0) < 0;
}
