/*
 * calls STEP...: makes syscalls whose errors, paths and descriptors are known. Where only it can
 * know how one should read, it prints that, a line each. The tests look only at calls that neither
 * the loader nor the C library makes: mkdirat for paths, and fdatasync for descriptors.
 */
#include <arpa/inet.h>
#include <evtop.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "tests/workloads/workload.h"

void load_settings(void);

static const char *self;
static int wakeup[2];

static int must(long result)
{
	if (result < 0)
		err(1, "a call that should work");
	return (int)result;
}

static void make_directory(const void *path, int times)
{
	while (times--)
		syscall(SYS_mkdirat, AT_FDCWD, path, 0700);
}

static void use(int fd)
{
	syscall(SYS_fdatasync, fd);
}

/* The text is in a page that the process has not touched. */
static const char *not_in_memory(const char *text)
{
	const int fd = must(memfd_create("text", MFD_CLOEXEC));

	must(write(fd, text, strlen(text) + 1));
	return mmap(NULL, strlen(text) + 1, PROT_READ, MAP_PRIVATE, fd, 0);
}

static void make_errors(void)
{
	make_directory("made", 4);
	make_directory("missing/child", 5);
	make_directory("/dev/null/child", 2);
}

static void give_odd_paths(void)
{
	char name[301] = { 0 };

	make_directory(NULL, 1);
	make_directory((const void *)8, 2);
	make_directory("", 3);
	make_directory("(null)", 4);
	make_directory("a\033[2J\n\"\xff", 5);
	make_directory(not_in_memory("untouched"), 1);
	make_directory(memset(name, 'x', 255), 6);
	make_directory(memset(name, 'x', 300), 7);
}

static void give_many_paths(void)
{
	char name[32];

	for (int i = 0; i < 40000; i++) {
		snprintf(name, sizeof(name), "/dev/null/%d", i);
		make_directory(name, 1);
	}
}

static void execute(void)
{
	execl(not_in_memory("missing"), "missing", NULL);
	execl(not_in_memory(self), self, NULL);
	err(1, "exec");
}

static void wake(int signal)
{
	(void)signal;
	must(write(wakeup[1], "", 1));
}

/* The signal is pending as the call begins, so that it is interrupted however slow the machine. */
static void interrupt(void)
{
	sigset_t blocked, none;

	must(pipe(wakeup));
	sigemptyset(&none);
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGUSR1);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = wake }, NULL);
	for (int i = 0; i < 3; i++) {
		raise(SIGUSR1);
		sigsuspend(&none);
	}
}

static void use_by_inode(const char *kind, int fd)
{
	struct stat status;

	must(fstat(fd, &status));
	printf("%s:[%lu]\n", kind, (unsigned long)status.st_ino);
	use(fd);
}

static void use_files(void)
{
	char *here = getcwd(NULL, 0);
	const int gone = must(open("gone", O_CREAT | O_WRONLY, 0600));
	int ends[2];

	use(gone);
	must(unlink("gone"));
	use(gone);
	close(gone);
	use(gone);
	printf("%s/gone\n%s/gone (deleted)\n(not open)\n", here, here);
	use(must(open("/", O_PATH)));
	use(must(open("/dev/null", O_RDONLY)));
	use(must(open("/proc/sys/kernel/ostype", O_RDONLY)));
	use(must(eventfd(0, 0)));
	use(must(memfd_create("scratch", 0)));
	puts("/\n/dev/null\n/proc/sys/kernel/ostype\nanon_inode:[eventfd]\nmemfd:scratch");
	use(must(syscall(SYS_pidfd_open, getpid(), 0)));
	puts("anon_inode:[pidfd]");
	must(pipe(ends));
	use_by_inode("pipe", ends[0]);
	use_by_inode("namespace", must(open("/proc/self/ns/uts", O_RDONLY)));
	free(here);
}

/* Of its 300 bytes and more, the last two names fit. */
static void use_long_path(void)
{
	char name[101] = { 0 };
	int fd = AT_FDCWD;

	memset(name, 'd', sizeof(name) - 1);
	for (int depth = 0; depth < 3; depth++) {
		mkdirat(fd, name, 0700);
		fd = must(openat(fd, name, O_PATH));
	}
	use(fd);
	printf(".../%s/%s\n", name, name);
}

static void use_unix(const char *name, size_t length, const char *shown)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
	const int server = must(socket(AF_UNIX, SOCK_STREAM, 0));
	const int client = must(socket(AF_UNIX, SOCK_STREAM, 0));

	memcpy(address.sun_path, name, length);
	use_by_inode("unix", client);
	must(bind(server, (const void *)&address, size));
	must(listen(server, 1));
	must(connect(client, (const void *)&address, size));
	use(server);
	use(client);
	printf("unix:%s\nunix:->%s\n", shown, shown);
}

/* Both families have their port in the same place. */
static unsigned port_of(int fd)
{
	struct sockaddr_in6 address = { 0 };

	must(getsockname(fd, (void *)&address, &(socklen_t){ sizeof(address) }));
	return ntohs(address.sin6_port);
}

static void use_internet(int type, struct sockaddr *address, socklen_t size, const char *host)
{
	const char *protocol = type == SOCK_STREAM ? "tcp" : "udp";
	const int server = socket(address->sa_family, type, 0);
	const int client = socket(address->sa_family, type, 0);

	if (bind(server, address, size)) {
		warn("left out %s", host);
		return;
	}
	must(getsockname(server, address, &size));
	listen(server, 1);
	use(client);
	must(connect(client, address, size));
	use(server);
	use(client);
	printf("%s:(unbound)\n%s:%s:%u\n", protocol, protocol, host, port_of(server));
	printf("%s:%s:%u->%s:%u\n", protocol, host, port_of(client), host, port_of(server));
}

static void use_sockets(void)
{
	struct sockaddr_in old = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	struct sockaddr_in6 new = { .sin6_family = AF_INET6, .sin6_addr = in6addr_loopback };
	char name[32], shown[32];

	use_unix("socket", strlen("socket"), "socket");
	snprintf(shown, sizeof(shown), "@calls-%d", getpid());
	memcpy(name, shown, sizeof(name));
	name[0] = '\0';
	use_unix(name, strlen(shown), shown);
	use_internet(SOCK_STREAM, (void *)&old, sizeof(old), "127.0.0.1");
	use_internet(SOCK_DGRAM, (void *)&new, sizeof(new), "[::1]");
	use_by_inode("netlink", must(socket(AF_NETLINK, SOCK_RAW, 0)));
}

static void use_directory(void)
{
	const int fd = must(open("/dev", O_PATH));
	struct statx status;

	syscall(SYS_statx, fd, "null", 0, 0, &status);
	syscall(SYS_statx, fd, "", AT_EMPTY_PATH, 0, &status);
	syscall(SYS_statx, AT_FDCWD, "missing", 0, 0, &status);
	close(fd);
}

static void write_sizes(void)
{
	static const char bytes[4096];
	const int fd = must(open("/dev/null", O_WRONLY));

	for (size_t size = 1; size <= sizeof(bytes); size *= 16)
		must(pwrite(fd, bytes, size, 0));
}

static void call_unnamed(void)
{
	syscall(500);
}

/* Numbers 20 and 6 are getpid and close there. */
static void call_32_bit(void)
{
#ifdef __x86_64__
	for (long call = 0; call < 3; call++) {
		long result = call ? 6 : 20;

		__asm__ volatile("int $0x80" : "+a"(result) : "b"(-1) : "r8", "r9", "r10", "r11");
	}
#endif
}

__attribute__((noinline)) void load_settings(void)
{
	make_directory("", 4);
	syscall(SYS_getppid);
}

static void nest(void)
{
	make_directory("", 1);
	evtop_begin("outer");
	make_directory("", 2);
	evtop_begin("inner");
	make_directory("", 3);
	load_settings();
	evtop_end();
	use(-1);
	evtop_end();
}

static const struct {
	const char *name;
	void (*run)(void);
} steps[] = {
	{ "errors", make_errors }, { "odd-paths", give_odd_paths }, { "many", give_many_paths },
	{ "exec", execute },       { "interrupt", interrupt },      { "files", use_files },
	{ "long", use_long_path }, { "sockets", use_sockets },      { "dirfd", use_directory },
	{ "sizes", write_sizes },  { "unnamed", call_unnamed },     { "32-bit", call_32_bit },
	{ "nest", nest },
};

int main(int count, char **words)
{
	self = words[0];
	for (int word = 1; word < count; word++) {
		size_t step = 0;

		while (strcmp(steps[step].name, words[word]) != 0)
			if (++step == sizeof(steps) / sizeof(*steps))
				errx(2, "unknown step %s", words[word]);
		steps[step].run();
	}
	return 0;
}
