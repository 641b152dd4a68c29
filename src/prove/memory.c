/* The deeds that fault. System calls are made directly, since a sanitizer wraps libc's. */
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/file.h"
#include "prove/workload.h"

enum {
	FAULT_AROUND = 64 * 1024,
	HUGE_PAGE = 2 * 1024 * 1024,
	SIGNAL_STACK = 256 * 1024,
	READ_WRITE = PROT_READ | PROT_WRITE,
	ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS,
};

static size_t size_of(const struct bench *bench)
{
	return bench->times * bench->page_size;
}

static bool map(struct bench *bench, size_t size, int protection, int file)
{
	void *memory = mmap(NULL, size, protection, file < 0 ? ANONYMOUS : MAP_SHARED, file, 0);

	bench->memory = memory;
	return memory != MAP_FAILED || bench_fail(bench, "map memory");
}

MEASURED static volatile char *next_page(struct bench *bench)
{
	bench->memory += bench->page_size;
	return bench->memory - bench->page_size;
}

static bool is_resident(const volatile char *page)
{
	unsigned char state = 0;

	return !syscall(SYS_mincore, page, 1, &state) && state & 1;
}

bool memory_fresh(struct bench *bench)
{
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	return map(bench, size_of(bench), READ_WRITE, -1);
}

static void idle(struct bench *bench)
{
	(void)bench;
	pause();
}

bool memory_shared_with_child(struct bench *bench)
{
	if (!memory_fresh(bench))
		return false;
	for (size_t i = 0; i < bench->times; i++)
		bench->memory[i * bench->page_size] = 1;
	return bench_fork(bench, idle);
}

static bool open_in_memory(struct bench *bench)
{
	bench->file = memfd_create("evtop-prove", MFD_CLOEXEC);
	return bench->file >= 0 || bench_fail(bench, "create a file in memory");
}

/* Writes a byte to each page, so that the file has no holes. */
static bool fill_file(struct bench *bench)
{
	for (size_t i = 1; i <= bench->times; i++)
		if (pwrite(bench->file, "x", 1, (off_t)(i * bench->page_size - 1)) != 1)
			return bench_fail(bench, "write a scratch file");
	return true;
}

bool memory_beside_file(struct bench *bench)
{
	return open_in_memory(bench) && fill_file(bench) &&
	       (!lseek(bench->file, 0, SEEK_SET) || bench_fail(bench, "seek")) &&
	       memory_fresh(bench);
}

/* The place to resume at lies at the foot of the signal stack, where the handler can find it. */
MEASURED static void resume(int signal, siginfo_t *info, void *interrupted)
{
	(void)signal;
	(void)info;
	setcontext(((ucontext_t *)interrupted)->uc_stack.ss_sp);
}

static bool survive_crashes(struct bench *bench)
{
	const struct sigaction action = { .sa_sigaction = resume,
					  .sa_flags = SA_SIGINFO | SA_ONSTACK };
	const stack_t stack = { .ss_sp = mmap(NULL, SIGNAL_STACK, READ_WRITE, ANONYMOUS, -1, 0),
				.ss_size = SIGNAL_STACK };

	return (stack.ss_sp != MAP_FAILED && !sigaltstack(&stack, NULL) &&
		!sigaction(SIGSEGV, &action, NULL) && !sigaction(SIGBUS, &action, NULL)) ||
	       bench_fail(bench, "catch signals");
}

bool memory_forbidden(struct bench *bench)
{
	return survive_crashes(bench) && map(bench, bench->page_size, PROT_NONE, -1);
}

bool memory_past_end(struct bench *bench)
{
	return survive_crashes(bench) && open_in_memory(bench) &&
	       map(bench, bench->page_size, PROT_READ, bench->file);
}

/* The very last page is the kernel's, and no architecture maps it. */
bool memory_of_kernel(struct bench *bench)
{
	bench->memory = (char *)-bench->page_size; /* NOLINT(performance-no-int-to-ptr) */
	return survive_crashes(bench);
}

static bool evict(const struct bench *bench)
{
	posix_fadvise(bench->file, 0, 0, POSIX_FADV_DONTNEED);
	for (size_t i = 0; i < bench->times; i++)
		if (is_resident(bench->memory + i * bench->page_size))
			return false;
	return true;
}

bool memory_evicted(struct bench *bench)
{
	const char *folder = getenv("TMPDIR");

	bench->file = open(folder ? folder : "/var/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	if (bench->file < 0)
		return bench_fail(bench, "create a scratch file in $TMPDIR or /var/tmp");
	if (!fill_file(bench) || !map(bench, size_of(bench), PROT_READ, bench->file))
		return false;
	madvise((void *)bench->memory, size_of(bench), MADV_RANDOM);
	/* This does not wait for the journal, but a stacked file system may ignore it. */
	sync_file_range(bench->file, 0, 0,
			SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE |
				SYNC_FILE_RANGE_WAIT_AFTER);
	return evict(bench) || (!fdatasync(bench->file) && evict(bench)) ||
	       bench_refuse(bench, "the scratch file's pages cannot be evicted, as on tmpfs; "
				   "set TMPDIR to a folder on a disk");
}

bool memory_cached(struct bench *bench)
{
	if (bench->page_size >= FAULT_AROUND)
		return bench_refuse(bench,
				    "a page here is as large as the stretch mapped around it");
	bench->blocks = (size_of(bench) + FAULT_AROUND - 1) / FAULT_AROUND;
	return open_in_memory(bench) && fill_file(bench) &&
	       map(bench, size_of(bench), PROT_READ, bench->file);
}

bool memory_huge(struct bench *bench)
{
	if (file_read_number(0, "/sys/kernel/mm/transparent_hugepage/hpage_pmd_size") != HUGE_PAGE)
		return bench_refuse(bench, "this kernel has no transparent huge pages of 2 MiB");
	if (!map(bench, (bench->times + 1) * HUGE_PAGE, READ_WRITE, -1))
		return false;
	bench->memory += -(uintptr_t)bench->memory % HUGE_PAGE;
	return !madvise((void *)bench->memory, bench->times * HUGE_PAGE, MADV_HUGEPAGE) ||
	       bench_fail(bench, "ask for huge pages");
}

MEASURED bool memory_write(struct bench *bench)
{
	*next_page(bench) = 1;
	return true;
}

MEASURED bool memory_read(struct bench *bench)
{
	(void)*next_page(bench);
	return true;
}

MEASURED bool memory_read_then_write(struct bench *bench)
{
	(void)*bench->memory;
	return memory_write(bench);
}

MEASURED bool memory_read_into(struct bench *bench)
{
	return syscall(SYS_read, bench->file, next_page(bench), 1) == 1 ||
	       bench_fail(bench, "read");
}

MEASURED bool memory_write_from(struct bench *bench)
{
	return syscall(SYS_write, bench->file, next_page(bench), 1) == 1 ||
	       bench_fail(bench, "write");
}

/* The word is 0, not 1, so the call returns at once. */
MEASURED bool memory_wait_on(struct bench *bench)
{
	syscall(SYS_futex, next_page(bench), FUTEX_WAIT_PRIVATE, 1, NULL);
	return true;
}

MEASURED bool memory_populate(struct bench *bench)
{
	return mmap(NULL, bench->page_size, READ_WRITE, ANONYMOUS | MAP_POPULATE, -1, 0) !=
		       MAP_FAILED ||
	       bench_fail(bench, "map memory");
}

/* Unlocked at once, to stay within any limit on locked memory. */
MEASURED bool memory_lock(struct bench *bench)
{
	const volatile char *page = next_page(bench);

	return (!syscall(SYS_mlock, page, bench->page_size) &&
		!syscall(SYS_munlock, page, bench->page_size)) ||
	       bench_fail(bench, "lock memory");
}

MEASURED bool memory_crash(struct bench *bench)
{
	volatile bool tried = false;
	stack_t stack;

	if (sigaltstack(NULL, &stack) || getcontext(stack.ss_sp))
		return bench_fail(bench, "catch signals");
	if (tried)
		return true;
	tried = true;
	(void)*bench->memory;
	return bench_refuse(bench, "the address turned out to be readable");
}

MEASURED bool memory_pass_pointer(struct bench *bench)
{
	syscall(SYS_getcpu, bench->memory, NULL, NULL);
	return true;
}

MEASURED bool memory_write_huge(struct bench *bench)
{
	const volatile char *end = bench->memory + HUGE_PAGE;

	memory_write(bench);
	if (!is_resident(end - bench->page_size))
		return bench_refuse(bench,
				    "the kernel gave no huge page: they are off, or none is free");
	while (bench->memory < end)
		memory_write(bench);
	return true;
}
