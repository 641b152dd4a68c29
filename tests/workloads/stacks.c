/*
 * stacks STEP...: each step calls fault() by a known way, and that takes one page fault. It is
 * built without frame pointers, and with lazy binding.
 *
 *   sorted       from qsort
 *   signalled    from a signal handler
 *   alternate    from a signal handler on a stack of its own
 *   threaded     in a second thread
 *   realigned    from a function that aligns its stack
 *   generated    through code in anonymous memory that keeps a frame pointer
 *   undescribed  through code with neither an unwind table nor a frame pointer
 *   small=N      below N small frames
 *   large=N      below N frames of 1 KiB
 *   framed=N     below N frames of 1 KiB that keep frame pointers
 *   secret       below 16 KiB of random bytes
 *   stepped      on x86, from a handler after each instruction of busy()
 *
 * The step busy=MS instead runs busy() for that long.
 */
#include <pthread.h>
#include <stdint.h>
#include <sys/random.h>

#include "tests/workloads/workload.h"

#ifdef __clang__
#define FRAME __attribute__((noinline, optnone))
#else
#define FRAME __attribute__((noipa))
#endif

#define UNUSED unused __attribute__((unused))

typedef void callback(void);
typedef void caller(callback *);

static volatile char *page;

static FRAME void fault(void)
{
	*page = 1;
}

static FRAME void forget_page(void)
{
	/* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c) */
	madvise((void *)page, 1, MADV_DONTNEED);
}

static FRAME int compare(const void *left, const void *right)
{
	fault();
	return *(const int *)left - *(const int *)right;
}

static FRAME void sorted(long UNUSED)
{
	int numbers[] = { 2, 1 };

	qsort(numbers, 2, sizeof(*numbers), compare);
}

static FRAME void handler(int UNUSED)
{
	fault();
	forget_page();
}

static FRAME void signalled(long UNUSED)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
}

static FRAME void alternate(long UNUSED)
{
	static char room[1 << 16];
	const struct sigaction action = { .sa_handler = handler, .sa_flags = SA_ONSTACK };

	if (sigaltstack(&(stack_t){ .ss_sp = room, .ss_size = sizeof(room) }, NULL) ||
	    sigaction(SIGUSR2, &action, NULL))
		err(1, "sigaltstack");
	raise(SIGUSR2);
}

static FRAME void *second_thread(void *UNUSED)
{
	fault();
	return NULL;
}

static FRAME void threaded(long UNUSED)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, second_thread, NULL) || pthread_join(thread, NULL))
		errx(1, "no thread");
}

static FRAME void realigned(long size)
{
	volatile char aligned[64] __attribute__((aligned(64)));
	volatile char *more = __builtin_alloca((size_t)size + 1);

	*aligned = *more = 0;
	fault();
	*more = *aligned;
}

extern const char with_record[], with_record_end[];
caller without_record;

#ifdef __aarch64__
__asm__(".text; .p2align 2; .globl with_record, with_record_end, without_record\n"
	"with_record: stp x29, x30, [sp, -16]!; mov x29, sp; blr x0; ldp x29, x30, [sp], 16; ret\n"
	"with_record_end: .type without_record, %function\n"
	"without_record: stp x30, x29, [sp, -16]!; mov x29, 1; blr x0; ldp x30, x29, [sp], 16; ret\n"
	".size without_record, . - without_record");
#else
__asm__(".text; .p2align 2; .globl with_record, with_record_end, without_record\n"
	"with_record: push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret\n"
	"with_record_end: .type without_record, @function\n"
	"without_record: push %rbx; call *%rdi; pop %rbx; ret\n"
	".size without_record, . - without_record");
#endif

static FRAME void generated(long UNUSED)
{
	const size_t size = (uintptr_t)with_record_end - (uintptr_t)with_record;
	char *code = (char *)map_pages(1);
	caller *call;

	/* On arm64, only a frame pointer tells where this frame is. */
	__asm__ volatile("" : : "r"(__builtin_frame_address(0)));
	memcpy(code, with_record, size);
	__builtin___clear_cache(code, code + size);
	if (mprotect(code, size, PROT_READ | PROT_EXEC))
		err(1, "mprotect");
	memcpy(&call, &code, sizeof(call));
	call(fault);
}

/* Its own frame pointer is still in the register, and would lead past it to main. */
static FRAME void undescribed(long UNUSED)
{
	__asm__ volatile("" : : "r"(__builtin_frame_address(0)));
	without_record(fault);
}

/* NOLINTBEGIN(misc-no-recursion) */
static FRAME void small(long depth)
{
	if (depth > 1)
		small(depth - 1);
	else
		fault();
}

/* The kernel's copy would end at a page that was never touched. */
static FRAME void large(long depth)
{
	volatile char room[1024];

	room[0] = 0;
	if (depth > 1)
		large(depth - 1);
	else
		fault();
	room[1] = room[0];
}

static FRAME void framed(long depth)
{
	volatile char room[1024];

	room[0] = 0;
	__asm__ volatile("" : : "r"(__builtin_frame_address(0)));
	if (depth > 1)
		framed(depth - 1);
	else
		fault();
	room[1] = room[0];
}
/* NOLINTEND(misc-no-recursion) */

static FRAME void secret(long UNUSED)
{
	char bytes[16 << 10];

	if (getrandom(bytes, sizeof(bytes), 0) != sizeof(bytes))
		err(1, "getrandom");
	fault();
}

/* Has prologues, epilogues, PLT stubs, the vDSO and, the first time, the dynamic linker. */
static FRAME void busy(long size)
{
	volatile char aligned[64] __attribute__((aligned(64)));
	volatile char *more = __builtin_alloca((size_t)size + 1);

	*aligned = *more = (char)(now_ns() + lrand48());
	*more = *aligned;
}

static FRAME void stepped(long UNUSED)
{
#ifdef __x86_64__
	/* The compiler's table overlooks that the flags are pushed. */
	__asm__ volatile("" : : "r"(__builtin_frame_address(0)));
	signal(SIGTRAP, handler);
	__builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | 0x100);
	busy(0);
	__builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~0x100ULL);
#endif
}

static FRAME void stay_busy(long ms)
{
	for (const long long end = thread_cpu_ns() + ms * 1000000; thread_cpu_ns() < end;)
		for (int i = 0; i < 1000; i++)
			busy(0);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long);
	} steps[] = {
		{ "sorted", sorted },
		{ "signalled", signalled },
		{ "threaded", threaded },
		{ "alternate", alternate },
		{ "realigned", realigned },
		{ "generated", generated },
		{ "undescribed", undescribed },
		{ "small", small },
		{ "large", large },
		{ "framed", framed },
		{ "secret", secret },
		{ "stepped", stepped },
		{ "busy", stay_busy },
	};

	page = map_pages(1);
	map_everything();
	for (int i = 1; i < argc; i++) {
		const char *name = strsep(&argv[i], "=");
		size_t step = 0;

		while (strcmp(steps[step].name, name) != 0)
			if (++step == sizeof(steps) / sizeof(*steps))
				errx(2, "no step '%s'", name);
		forget_page();
		steps[step].run(argv[i] ? number(argv[i]) : 0);
	}
	return 0;
}
