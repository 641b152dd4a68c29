#include "kernel/split/syscall_values.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <string.h>

#include "base/compat.h"
#include "base/text.h"
#include "kernel/split/split_call.h"

#define CUT_MARK "..."

/* The kernel's own codes, which a tracer sees and a program should not. */
static const char *const kernel_errors[] = {
	"ERESTARTSYS",           "ERESTARTNOINTR", "ERESTARTNOHAND",  "ENOIOCTLCMD",
	"ERESTART_RESTARTBLOCK", "EPROBE_DEFER",   [12] = "ENOTSUPP",
};

enum {
	FIRST_KERNEL_ERROR = 512
};

/* These have no bytes. */
static const char *const kind_words[] = {
	[ARGUMENT_UNKNOWN] = "(unknown)", [ARGUMENT_MISSED] = "(entry not seen)",
	[ARGUMENT_NULL] = "(null)",       [ARGUMENT_NOT_OPEN] = "(not open)",
	[ARGUMENT_AT_FDCWD] = "AT_FDCWD", [ARGUMENT_PIDFD] = "anon_inode:[pidfd]",
};

/* These go by the number of their inode. */
static const char *const inode_words[] = {
	[ARGUMENT_PIPE] = "pipe",         [ARGUMENT_NAMESPACE] = "namespace",
	[ARGUMENT_SOCKET] = "socket",     [ARGUMENT_NETLINK] = "netlink",
	[ARGUMENT_UNIX_UNNAMED] = "unix",
};

static const char *const protocols[] = {
	[IPPROTO_ICMP] = "icmp",     [IPPROTO_TCP] = "tcp",   [IPPROTO_UDP] = "udp",
	[IPPROTO_ICMPV6] = "icmpv6", [IPPROTO_SCTP] = "sctp",
};

#define WORD_AT(words, index) ((index) < ARRAY_LEN(words) ? (words)[index] : NULL)

static void print_error(uint64_t error, char *to, size_t size)
{
	const char *name = error ? strerrorname_np((int)error) : "ok";

	if (name || (name = WORD_AT(kernel_errors, error - FIRST_KERNEL_ERROR)))
		text_copy(to, size, name);
	else
		text_format(to, size, "errno %" PRIu64, error);
}

/* No file can pass for one of the words in parentheses, since it gets ./ in front. */
static void print_path(const char *bytes, size_t length, bool is_cut, char *to, size_t size)
{
	if (length)
		text_format(to, size, "%s%.*s%s", *bytes == '(' ? "./" : "", (int)length, bytes,
			    is_cut ? CUT_MARK : "");
	else
		text_copy(to, size, "(empty)");
}

static void print_file(const char *names, size_t length, bool is_cut, char *to, size_t size)
{
	text_copy(to, size, is_cut ? CUT_MARK : length ? "" : "/");
	while (length) {
		const char *before = memrchr(names, '\0', length - 1);
		const size_t start = before ? (size_t)(before + 1 - names) : 0;

		text_append(to, size, "/%.*s", (int)(length - start), names + start);
		length = start;
	}
}

/* An abstract name starts with a NUL and may hold more. Each reads as @, as ss has it. */
static void print_unix(const char *bytes, size_t length, bool of_peer, char *to, size_t size)
{
	const size_t end = length && *bytes ? strnlen(bytes, length) : length;

	text_copy(to, size, of_peer ? "unix:->" : "unix:");
	for (size_t i = 0; i < end; i++)
		text_append(to, size, "%c", bytes[i] ? bytes[i] : '@');
}

static void append_end(const struct internet_socket *socket, size_t end, char *to, size_t size)
{
	char address[INET6_ADDRSTRLEN] = "";

	inet_ntop(socket->family, socket->addresses[end], address, sizeof(address));
	text_append(to, size, socket->family == AF_INET6 ? "[%s]:%u" : "%s:%u", address,
		    ntohs(socket->ports[end]));
}

static void print_internet(const void *bytes, char *to, size_t size)
{
	struct internet_socket socket;

	memcpy(&socket, bytes, sizeof(socket));
	if (WORD_AT(protocols, socket.protocol))
		text_format(to, size, "%s:", protocols[socket.protocol]);
	else
		text_format(to, size, "ip-%u:", socket.protocol);
	if (socket.ports[0])
		append_end(&socket, 0, to, size);
	else
		text_append(to, size, "(unbound)");
	if (socket.ports[1]) {
		text_append(to, size, "->");
		append_end(&socket, 1, to, size);
	}
}

static void print_inode(const char *word, const void *bytes, char *to, size_t size)
{
	uint64_t inode;

	memcpy(&inode, bytes, sizeof(inode));
	text_format(to, size, "%s:[%" PRIu64 "]", word, inode);
}

static void print_argument(struct split_value value, char *to, size_t size)
{
	const uint64_t kind = value.number >> BYTES_KIND_SHIFT;
	const size_t length = value.number & BYTES_SIZE;
	const bool is_cut = value.number & BYTES_CUT;

	if (WORD_AT(kind_words, kind))
		text_copy(to, size, kind_words[kind]);
	else if (WORD_AT(inode_words, kind))
		print_inode(inode_words[kind], value.bytes, to, size);
	else if (kind == ARGUMENT_PATH)
		print_path(value.bytes, length, is_cut, to, size);
	else if (kind == ARGUMENT_UNIX || kind == ARGUMENT_UNIX_CLIENT)
		print_unix(value.bytes, length, kind == ARGUMENT_UNIX_CLIENT, to, size);
	else if (kind == ARGUMENT_INTERNET)
		print_internet(value.bytes, to, size);
	else if (kind == ARGUMENT_ANONYMOUS || kind == ARGUMENT_MEMORY)
		text_format(to, size, "%s%.*s", kind == ARGUMENT_ANONYMOUS ? "anon_inode:" : "",
			    (int)length, (const char *)value.bytes);
	else
		print_file(value.bytes, length, is_cut, to, size);
	if (kind == ARGUMENT_DELETED_FILE)
		text_append(to, size, " (deleted)");
}

void syscall_values_print(enum split_source source, struct split_value value, char *to, size_t size)
{
	if (source == SPLIT_ERROR)
		print_error(value.number, to, size);
	else if (value.number & BYTES_ABSENT)
		text_copy(to, size, "(none)");
	else if (value.number & BYTES_UNREADABLE)
		text_copy(to, size, "(unreadable)");
	else
		print_argument(value, to, size);
}
