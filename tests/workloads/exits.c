/*
 * exits CASE TIMES: calls a function that ends in an unusual way. Each call makes one getppid,
 * unless its comment says otherwise, and another is made outside after each. It exits 0 only if all
 * went as it does without probes.
 */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "tests/workloads/workload.h"

/* NOLINTBEGIN(misc-no-recursion) */
#if __has_attribute(noipa)
#define PROBED __attribute__((noipa, used))
#else
#define PROBED __attribute__((noinline, used))
#endif

enum {
	STACK_SIZE = 64 * 1024,
	COROUTINES = 3,
};

static volatile long sink;

static PROBED void mark(void)
{
	sink = syscall(SYS_getppid);
}

static void expect(long got, long expected)
{
	if (got != expected)
		errx(1, "expected %ld, got %ld", expected, got);
}

/* Functions whose every instruction matters. */

long only_returns(long value), only_jumps(long value), jumps_if_odd(long value);
long loops_to_entry(long turns), holds_data(long value), starts_oddly(long value);
long has_no_size(long value), jumps_through(long value, long (*to)(long));

PROBED long doubles(long value);
long doubles(long value)
{
	mark();
	return 2 * value;
}

#define FUNCTION(name, body)                                                                       \
	__asm__(".pushsection .text\n.balign 16\n.globl " #name "\n.type " #name                   \
		", %function\n" #name ":\n" body "\n.size " #name ", . - " #name "\n.popsection")
#define UNSIZED(name, body)                                                                        \
	__asm__(".pushsection .text\n.balign 16\n.globl " #name "\n.type " #name                   \
		", %function\n" #name ":\n" body "\n.popsection")

#ifdef __aarch64__
FUNCTION(only_returns, "ret");
FUNCTION(only_jumps, "b doubles");
FUNCTION(jumps_if_odd, "tbnz x0, 0, doubles; ret");
FUNCTION(loops_to_entry, "0: subs x0, x0, 1; b.ne 0b; ret");
FUNCTION(holds_data, "tbz x0, 63, 1f; bl abort; 2: .word 0xd65f03c0; 1: ldr w0, 2b; ret");
FUNCTION(starts_oddly, "dmb ish; ldr x1, 1f; hint 25; hint 29; add x0, x0, x1; ret; 1: .quad 1");
FUNCTION(jumps_through, "mov x16, x1; br x16");
UNSIZED(has_no_size, "tbz x0, 0, 1f; ret; 1: ret");
#define DATA_IN_TEXT 0xd65f03c0
#else
FUNCTION(only_returns, "ret");
FUNCTION(only_jumps, "jmp doubles");
FUNCTION(jumps_if_odd, "test $1, %dil; jnz doubles; mov %rdi, %rax; ret");
FUNCTION(loops_to_entry, "0: dec %rdi; jnz 0b; mov %rdi, %rax; ret");
FUNCTION(holds_data, "test %rdi, %rdi; jns 1f; call abort@PLT; 2: .long 0xc3c3c3c3;"
		     "1: mov 2b(%rip), %eax; ret");
FUNCTION(starts_oddly, ".byte 0x0f, 0x1f, 0x44, 0, 0; lock orl $0, -4(%rsp); endbr64;"
		       "lea 1(%rdi), %rax; repz ret");
FUNCTION(jumps_through, "jmp *%rsi");
UNSIZED(has_no_size, "mov %rdi, %rax; test $1, %al; jz 1f; ret; 1: ret");
#define DATA_IN_TEXT 0xc3c3c3c3
#endif

static void shapes(long i)
{
	only_returns(i);
	expect(only_jumps(i), 2 * i);
	expect(jumps_if_odd(i), i % 2 ? 2 * i : i);
	expect(loops_to_entry(5), 0);
	expect(holds_data(i), DATA_IN_TEXT);
	expect(starts_oddly(i), i + 1);
	expect(has_no_size(i), i);
	expect(jumps_through(i, doubles), 2 * i);
	doubles(i);
}

/* What compilers make. */

PROBED long picks(long value), picks_alone(long value), interprets(const char *program);
PROBED long has_cold_part(long value), ends_in_library(void);
PROBED long is_even(long value), is_odd(long value);

#define CASES(step)                                                                                \
	case 0:                                                                                    \
		(step);                                                                            \
		return sink + 1;                                                                   \
	case 1:                                                                                    \
		(step);                                                                            \
		return sink * 3;                                                                   \
	case 2:                                                                                    \
		(step);                                                                            \
		return sink ^ 5;                                                                   \
	case 3:                                                                                    \
		(step);                                                                            \
		return sink << 2;                                                                  \
	case 4:                                                                                    \
		(step);                                                                            \
		return -sink;                                                                      \
	case 5:                                                                                    \
		(step);                                                                            \
		return sink / 7;                                                                   \
	case 6:                                                                                    \
		(step);                                                                            \
		return sink % 9

long picks(long value)
{
	switch (value) {
		CASES(mark());
	default:
		abort();
	}
}

/* Makes no getppid, and has no frame: its switch looks much like a tail call. */
long picks_alone(long value)
{
	switch (value) {
		CASES((void)0);
	default:
		return 0;
	}
}

long interprets(const char *program)
{
	static const void *const steps[] = { &&stop, &&add, &&call };
	long sum = 0;

	goto *steps[*program++ - '0'];
add:
	sum++;
	goto *steps[*program++ - '0'];
call:
	mark();
	goto *steps[*program++ - '0'];
stop:
	return sum;
}

static PROBED __attribute__((cold)) void rarely(void)
{
	mark();
}

long has_cold_part(long value)
{
	if (value % 2) {
		rarely();
		return sink;
	}
	mark();
	return value;
}

long ends_in_library(void)
{
	return syscall(SYS_getppid);
}

long is_even(long value)
{
	return value ? is_odd(value - 1) : doubles(1);
}

long is_odd(long value)
{
	return value ? is_even(value - 1) : doubles(0);
}

static void compiled(long i)
{
	picks(i % 7);
	picks_alone(i % 8);
	expect(interprets("11210"), 3);
	has_cold_part(i);
	ends_in_library();
	expect(is_even(i), i % 2 ? 0 : 2);
}

/* Calls that never return. */

static sigjmp_buf way_out;
static void *own_way_out[5];

enum leaving {
	BY_RETURN,
	BY_LONGJMP,
	BY_OWN_JUMP, /* which goes through no library */
	BY_SIGNAL,   /* after the handler has called it too, on its own stack */
	BY_CANCEL,
};

PROBED void work(enum leaving how);

static PROBED void jump_alone(void)
{
	__builtin_longjmp(own_way_out, 1);
}

void work(enum leaving how)
{
	mark();
	if (how == BY_LONGJMP)
		siglongjmp(way_out, 1);
	if (how == BY_OWN_JUMP)
		jump_alone();
	if (how == BY_SIGNAL)
		raise(SIGUSR1);
	if (how == BY_CANCEL) {
		pthread_cancel(pthread_self());
		pthread_testcancel();
	}
	sink++;
}

static PROBED void work_deeper(void)
{
	volatile long room[32] = { 0 };

	work(BY_RETURN);
	sink = room[0];
}

/* The first call leaves by the jump, and the rest come from a deeper frame. */
static void jump(long i)
{
	if (i)
		work_deeper();
	else if (!sigsetjmp(way_out, 0))
		work(BY_LONGJMP);
}

static PROBED void work_twice(void)
{
	work_deeper();
	work_deeper();
}

static void own_jump(long i)
{
	(void)i;
	if (!__builtin_setjmp(own_way_out))
		work(BY_OWN_JUMP);
	work_twice();
}

static volatile sig_atomic_t handler_jumps;

static void handle(int signal)
{
	(void)signal;
	work(BY_RETURN);
	if (handler_jumps)
		siglongjmp(way_out, 1);
}

static PROBED void work_until_signal(void)
{
	if (!sigsetjmp(way_out, 1))
		work(BY_SIGNAL);
}

/* The handler's stack lies above the call that it interrupts. Every second handler jumps out. */
static void signal_stack(long i)
{
	char stack[STACK_SIZE];

	if (sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL) ||
	    sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handle, .sa_flags = SA_ONSTACK },
		      NULL))
		err(1, "sigaltstack");
	handler_jumps = i % 2 != 0;
	work_until_signal();
	sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL);
}

static void *work_until_cancelled(void *unused)
{
	work(BY_CANCEL);
	return unused;
}

static void *in_thread(void *(*run)(void *), void *argument)
{
	pthread_t thread;
	void *result;

	if (pthread_create(&thread, NULL, run, argument) || pthread_join(thread, &result))
		errx(1, "cannot run a thread");
	return result;
}

static void cancel(long i)
{
	(void)i;
	expect(in_thread(work_until_cancelled, NULL) == PTHREAD_CANCELED, 1);
}

/* Coroutines. */

static ucontext_t scheduler, coroutines[COROUTINES];

PROBED void yields(int own);

/* Makes one getppid before it yields, and one after. */
void yields(int own)
{
	mark();
	swapcontext(&coroutines[own], &scheduler);
	mark();
	sink++;
}

static void *resume(void *coroutine)
{
	swapcontext(&scheduler, coroutine);
	return NULL;
}

/* All are inside at once. The first goes on here, the second on another thread, the third never. */
static void coroutine(long i)
{
	static char stacks[COROUTINES][STACK_SIZE] __attribute__((aligned(16)));

	(void)i;
	for (int own = 0; own < COROUTINES; own++) {
		getcontext(&coroutines[own]);
		coroutines[own].uc_stack = (stack_t){ .ss_sp = stacks[own], .ss_size = STACK_SIZE };
		coroutines[own].uc_link = &scheduler;
		makecontext(&coroutines[own], (void (*)(void))yields, 1, own);
		resume(&coroutines[own]);
		mark();
	}
	resume(&coroutines[0]);
	in_thread(resume, &coroutines[1]);
}

/* Processes. */

static void returns_twice(long i)
{
	int status = 1;
	const pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */

	(void)i;
	if (!child)
		_exit(0);
	waitpid(child, &status, 0);
	expect(status, 0);
}

/* Siblings take turns on one CPU, and exit one by one. They make 1, 2, 3 and 4 times 5 calls. */
static void *fork_siblings(void *unused)
{
	for (long sibling = 1; sibling <= 4; sibling++) {
		if (fork())
			continue;
		for (long call = 0; call < 5 * sibling; call++) {
			work(BY_RETURN);
			sched_yield();
		}
		_exit(0);
	}
	while (wait(NULL) > 0)
		;
	return unused;
}

static void siblings(long i)
{
	(void)i;
	run_on(sched_getcpu());
	if (!fork()) {
		in_thread(fork_siblings, NULL);
		_exit(0);
	}
	wait(NULL);
}

static const struct {
	const char *name;
	void (*run)(long i);
} cases[] = {
	{ "shapes", shapes },       { "compiled", compiled },   { "longjmp", jump },
	{ "own-jump", own_jump },   { "signal", signal_stack }, { "cancel", cancel },
	{ "coroutine", coroutine }, { "vfork", returns_twice }, { "siblings", siblings },
};

int main(int argc, char **argv)
{
	for (size_t at = 0; argc == 3 && at < sizeof(cases) / sizeof(*cases); at++) {
		if (strcmp(cases[at].name, argv[1]) != 0)
			continue;
		for (long i = 0; i < number(argv[2]); i++) {
			cases[at].run(i);
			mark();
		}
		return 0;
	}
	errx(2, "usage: exits CASE TIMES");
}
/* NOLINTEND(misc-no-recursion) */
