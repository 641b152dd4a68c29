/*
 * To find the offsets of fields, libbpf goes through all of the kernel's 150,000 types once for
 * each type that the programs name. That takes longer than the verifier, so it is given only the
 * few hundred that matter.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct btf;

/*
 * Writes, as BTF, those of the kernel's types that have the name of one in `own`, with all that
 * they embed. Their pointers point to void. Those with the names come first,
 * and ids[N] gets the kernel's id of type N, for each N below `count`. Returns 0 or -errno.
 */
int kernel_types_write(const struct btf *kernel, const struct btf *own, int fd, uint32_t *ids,
		       size_t count);
