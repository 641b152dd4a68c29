/* The workloads that fault. System calls are made directly, since a sanitizer wraps libc's. */
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "prove/workload.h"

#define FAULT_AROUND (64UL * 1024)
#define HUGE_PAGE (2UL * 1024 * 1024)
#define SIGNAL_STACK (256UL * 1024)
#define READ_WRITE (PROT_READ | PROT_WRITE)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

static size_t size_of(const struct workload *workload)
{
	return workload->times * workload->page_size;
}

/* Maps the file, or anonymous memory if `file` is -1. */
static bool map(struct workload *workload, size_t size, int protection, int file)
{
	void *memory = mmap(NULL, size, protection, file < 0 ? ANONYMOUS : MAP_SHARED, file, 0);

	workload->memory = memory;
	return memory != MAP_FAILED || workload_fail(workload, "map memory");
}

MEASURED static volatile char *next_page(struct workload *workload)
{
	workload->memory += workload->page_size;
	return workload->memory - workload->page_size;
}

static bool is_resident(const volatile char *page)
{
	unsigned char state = 0;

	return !syscall(SYS_mincore, page, 1, &state) && state & 1;
}

/* Huge pages are switched off, since one would serve hundreds of touches with one fault. */
bool memory_fresh(struct workload *workload)
{
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	return map(workload, size_of(workload), READ_WRITE, -1);
}

static void idle(struct workload *workload)
{
	(void)workload;
	pause();
}

bool memory_shared_with_child(struct workload *workload)
{
	if (!memory_fresh(workload))
		return false;
	for (size_t i = 0; i < workload->times; i++)
		workload->memory[i * workload->page_size] = 1;
	return workload_fork(workload, idle);
}

static bool open_in_memory(struct workload *workload)
{
	workload->file = memfd_create("evtop-prove", MFD_CLOEXEC);
	return workload->file >= 0 || workload_fail(workload, "create a file in memory");
}

/* Writes a byte to each page, so that the file has no holes. */
static bool fill_file(struct workload *workload)
{
	for (size_t i = 1; i <= workload->times; i++)
		if (pwrite(workload->file, "x", 1, (off_t)(i * workload->page_size - 1)) != 1)
			return workload_fail(workload, "write a scratch file");
	return true;
}

bool memory_beside_file(struct workload *workload)
{
	return open_in_memory(workload) && fill_file(workload) &&
	       (!lseek(workload->file, 0, SEEK_SET) || workload_fail(workload, "seek")) &&
	       memory_fresh(workload);
}

/* The place to resume at lies at the foot of the signal stack, where the handler can find it. */
MEASURED static void resume(int signal, siginfo_t *info, void *interrupted)
{
	(void)signal;
	(void)info;
	setcontext(((ucontext_t *)interrupted)->uc_stack.ss_sp);
}

static bool survive_crashes(struct workload *workload)
{
	const struct sigaction action = { .sa_sigaction = resume,
					  .sa_flags = SA_SIGINFO | SA_ONSTACK };
	const stack_t stack = { .ss_sp = mmap(NULL, SIGNAL_STACK, READ_WRITE, ANONYMOUS, -1, 0),
				.ss_size = SIGNAL_STACK };

	return (stack.ss_sp != MAP_FAILED && !sigaltstack(&stack, NULL) &&
		!sigaction(SIGSEGV, &action, NULL) && !sigaction(SIGBUS, &action, NULL)) ||
	       workload_fail(workload, "catch signals");
}

bool memory_forbidden(struct workload *workload)
{
	return survive_crashes(workload) && map(workload, workload->page_size, PROT_NONE, -1);
}

bool memory_past_end(struct workload *workload)
{
	return survive_crashes(workload) && open_in_memory(workload) &&
	       map(workload, workload->page_size, PROT_READ, workload->file);
}

/* The very last page is the kernel's, and no architecture maps it. */
bool memory_of_kernel(struct workload *workload)
{
	workload->memory = (char *)-workload->page_size; /* NOLINT(performance-no-int-to-ptr) */
	return survive_crashes(workload);
}

static bool evict(const struct workload *workload)
{
	posix_fadvise(workload->file, 0, 0, POSIX_FADV_DONTNEED);
	for (size_t i = 0; i < workload->times; i++)
		if (is_resident(workload->memory + i * workload->page_size))
			return false;
	return true;
}

bool memory_evicted(struct workload *workload)
{
	const char *folder = getenv("TMPDIR");

	workload->file = open(folder ? folder : "/var/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	if (workload->file < 0)
		return workload_fail(workload, "create a scratch file in $TMPDIR or /var/tmp");
	if (!fill_file(workload) || !map(workload, size_of(workload), PROT_READ, workload->file))
		return false;
	madvise((void *)workload->memory, size_of(workload), MADV_RANDOM);
	/* This does not wait for the journal, but a stacked file system may ignore it. */
	sync_file_range(workload->file, 0, 0,
			SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE |
				SYNC_FILE_RANGE_WAIT_AFTER);
	return evict(workload) || (!fdatasync(workload->file) && evict(workload)) ||
	       workload_refuse(workload, "the scratch file's pages cannot be evicted, as on tmpfs; "
					 "set TMPDIR to a folder on a disk");
}

bool memory_cached(struct workload *workload)
{
	if (workload->page_size >= FAULT_AROUND)
		return workload_refuse(workload,
				       "a page here is as large as the stretch mapped around it");
	workload->blocks = (long)((size_of(workload) + FAULT_AROUND - 1) / FAULT_AROUND);
	return open_in_memory(workload) && fill_file(workload) &&
	       map(workload, size_of(workload), PROT_READ, workload->file);
}

static size_t huge_page_size(void)
{
	const int file =
		open("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size", O_RDONLY | O_CLOEXEC);
	char text[32] = "";

	return file >= 0 && read(file, text, sizeof(text) - 1) > 0 ? strtoul(text, NULL, 10) : 0;
}

bool memory_huge(struct workload *workload)
{
	if (huge_page_size() != HUGE_PAGE)
		return workload_refuse(workload,
				       "this kernel has no transparent huge pages of 2 MiB");
	if (!map(workload, (workload->times + 1) * HUGE_PAGE, READ_WRITE, -1))
		return false;
	workload->memory += -(uintptr_t)workload->memory % HUGE_PAGE;
	return !madvise((void *)workload->memory, workload->times * HUGE_PAGE, MADV_HUGEPAGE) ||
	       workload_fail(workload, "ask for huge pages");
}

MEASURED bool memory_write(struct workload *workload)
{
	*next_page(workload) = 1;
	return true;
}

MEASURED bool memory_read(struct workload *workload)
{
	(void)*next_page(workload);
	return true;
}

MEASURED bool memory_read_then_write(struct workload *workload)
{
	(void)*workload->memory;
	return memory_write(workload);
}

MEASURED bool memory_read_into(struct workload *workload)
{
	return syscall(SYS_read, workload->file, next_page(workload), 1) == 1 ||
	       workload_fail(workload, "read");
}

MEASURED bool memory_write_from(struct workload *workload)
{
	return syscall(SYS_write, workload->file, next_page(workload), 1) == 1 ||
	       workload_fail(workload, "write");
}

/* The word is 0, not 1, so the call returns at once. */
MEASURED bool memory_wait_on(struct workload *workload)
{
	syscall(SYS_futex, next_page(workload), FUTEX_WAIT_PRIVATE, 1, NULL);
	return true;
}

MEASURED bool memory_populate(struct workload *workload)
{
	return mmap(NULL, workload->page_size, READ_WRITE, ANONYMOUS | MAP_POPULATE, -1, 0) !=
		       MAP_FAILED ||
	       workload_fail(workload, "map memory");
}

/* Unlocked at once, to stay within any limit on locked memory. */
MEASURED bool memory_lock(struct workload *workload)
{
	const volatile char *page = next_page(workload);

	return (!syscall(SYS_mlock, page, workload->page_size) &&
		!syscall(SYS_munlock, page, workload->page_size)) ||
	       workload_fail(workload, "lock memory");
}

MEASURED bool memory_crash(struct workload *workload)
{
	volatile bool tried = false;
	stack_t stack;

	if (sigaltstack(NULL, &stack) || getcontext(stack.ss_sp))
		return workload_fail(workload, "catch signals");
	if (tried)
		return true;
	tried = true;
	(void)*workload->memory;
	return workload_refuse(workload, "the address turned out to be readable");
}

MEASURED bool memory_pass_pointer(struct workload *workload)
{
	syscall(SYS_getcpu, workload->memory, NULL, NULL);
	return true;
}

MEASURED bool memory_write_huge(struct workload *workload)
{
	const volatile char *end = workload->memory + HUGE_PAGE;

	memory_write(workload);
	if (!is_resident(end - workload->page_size))
		return workload_refuse(
			workload, "the kernel gave no huge page: they are off, or none is free");
	while (workload->memory < end)
		memory_write(workload);
	return true;
}
