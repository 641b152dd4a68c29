/* Describes the socket behind a descriptor. */
#pragma once

#include <bpf/bpf_endian.h>

#include "kernel/engine/bpf/split/call_entries.h"

struct in6_addr {
	__u8 bytes[16];
};

struct sock_common {
	__u32 skc_daddr, skc_rcv_saddr;
	__u16 skc_dport, skc_num;
	unsigned short skc_family;
	struct in6_addr skc_v6_daddr, skc_v6_rcv_saddr; /* only with IPv6 */
} RELOCATED;

/* It starts with a struct sock_common. */
struct sock {
	__u16 sk_protocol;
} RELOCATED;

struct socket {
	struct sock *sk;
} RELOCATED;

struct unix_address {
	int len; /* of the struct sockaddr_un that follows this header */
} RELOCATED;

struct unix_sock {
	struct unix_address *addr;
	struct sock *peer;
} RELOCATED;

enum {
	FAMILY_UNIX = 1,
	FAMILY_IPV4 = 2,
	FAMILY_IPV6 = 10,
	FAMILY_NETLINK = 16,
	UNIX_PATH_SIZE = 108,
};

static __always_inline __u64 describe_internet(struct split_call_entry *entry,
					       const struct sock *sock, __u16 family)
{
	const struct sock_common *common = (const void *)sock;
	struct internet_socket *to = (void *)entry->fd_text;

	*to = (struct internet_socket){ family,
					BPF_CORE_READ(sock, sk_protocol),
					{ 0, BPF_CORE_READ(common, skc_dport) },
					{ { 0 } } };
	const __u16 own_port = BPF_CORE_READ(common, skc_num);

	to->ports[0] = bpf_htons(own_port);
	if (family == FAMILY_IPV4) {
		bpf_core_read(to->addresses[0], sizeof(__u32), &common->skc_rcv_saddr);
		bpf_core_read(to->addresses[1], sizeof(__u32), &common->skc_daddr);
	} else if (bpf_core_field_exists(common->skc_v6_daddr)) {
		bpf_core_read(to->addresses[0], sizeof(struct in6_addr), &common->skc_v6_rcv_saddr);
		bpf_core_read(to->addresses[1], sizeof(struct in6_addr), &common->skc_v6_daddr);
	}
	return of_kind(ARGUMENT_INTERNET, sizeof(*to));
}

/* Returns 0 if neither end has a name. */
static __always_inline __u64 describe_unix(struct split_call_entry *entry,
					   const struct unix_sock *sock)
{
	const struct unix_address *own = BPF_CORE_READ(sock, addr);
	const struct unix_sock *peer = own ? NULL : (const void *)BPF_CORE_READ(sock, peer);
	const struct unix_address *address = peer ? BPF_CORE_READ(peer, addr) : own;
	const __u64 size =
		loaded(address ? (__u64)BPF_CORE_READ(address, len) - sizeof(__u16) : ~0ULL);

	if (size > UNIX_PATH_SIZE + 1 ||
	    bpf_probe_read_kernel(entry->fd_text, (__u32)size,
				  (const char *)address + bpf_core_type_size(struct unix_address) +
					  sizeof(__u16)))
		return 0;
	return of_kind(own ? ARGUMENT_UNIX : ARGUMENT_UNIX_CLIENT, size);
}

/* The entry's text starts out as the number of the socket's inode. */
GLOBAL(describe_socket, __u32 slot, __u64 socket_address)
{
	struct split_call_entry *entry = element(&call_entries, slot);
	const struct socket *socket = (const void *)socket_address;
	const struct sock *sock = BPF_CORE_READ(socket, sk);
	const struct sock_common *common = (const void *)sock;
	const __u16 family = BPF_CORE_READ(common, skc_family);

	if (!entry)
		return 0;
	if (family == FAMILY_IPV4 || family == FAMILY_IPV6)
		return (long)describe_internet(entry, sock, family);
	if (family == FAMILY_UNIX && bpf_core_type_exists(struct unix_sock)) {
		const __u64 named = describe_unix(entry, (const void *)sock);

		return (long)(named ? named : of_kind(ARGUMENT_UNIX_UNNAMED, sizeof(__u64)));
	}
	return (long)of_kind(family == FAMILY_NETLINK ? ARGUMENT_NETLINK : ARGUMENT_SOCKET,
			     sizeof(__u64));
}
