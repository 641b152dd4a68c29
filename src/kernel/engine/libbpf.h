/* The functions of libbpf that the engine calls. engine_check() loads them. */
#pragma once

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <string.h>

#include "base/dynlib.h"

#define LIBBPF_FUNCTIONS(F)                                                                        \
	F(bpf_iter_create)                                                                         \
	F(bpf_link_create)                                                                         \
	F(bpf_map__fd)                                                                             \
	F(bpf_map__name)                                                                           \
	F(bpf_map__reuse_fd)                                                                       \
	F(bpf_map__set_initial_value)                                                              \
	F(bpf_map__set_max_entries)                                                                \
	F(bpf_map__set_value_size)                                                                 \
	F(bpf_map_create)                                                                          \
	F(bpf_map_delete_elem)                                                                     \
	F(bpf_map_get_next_key)                                                                    \
	F(bpf_map_lookup_elem)                                                                     \
	F(bpf_map_update_elem)                                                                     \
	F(bpf_obj_get_info_by_fd)                                                                  \
	F(bpf_object__btf)                                                                         \
	F(bpf_object__close)                                                                       \
	F(bpf_object__find_map_by_name)                                                            \
	F(bpf_object__find_program_by_name)                                                        \
	F(bpf_object__load)                                                                        \
	F(bpf_object__next_map)                                                                    \
	F(bpf_object__next_program)                                                                \
	F(bpf_object__open_mem)                                                                    \
	F(bpf_prog_test_run_opts)                                                                  \
	F(bpf_program__fd)                                                                         \
	F(bpf_program__set_autoload)                                                               \
	F(bpf_raw_tracepoint_open)                                                                 \
	F(btf__add_type)                                                                           \
	F(btf__find_by_name_kind)                                                                  \
	F(btf__free)                                                                               \
	F(btf__load_vmlinux_btf)                                                                   \
	F(btf__name_by_offset)                                                                     \
	F(btf__new_empty)                                                                          \
	F(btf__raw_data)                                                                           \
	F(btf__type_by_id)                                                                         \
	F(btf__type_cnt)                                                                           \
	F(libbpf_num_possible_cpus)                                                                \
	F(libbpf_set_print)                                                                        \
	F(ring_buffer__consume)                                                                    \
	F(ring_buffer__free)                                                                       \
	F(ring_buffer__new)

DYNLIB_DECLARE(libbpf, LIBBPF_FUNCTIONS);

/* libbpf refuses options with any stray byte, and an initialiser leaves padding as it finds it. */
#define LIBBPF_CLEAR_OPTIONS(options)                                                              \
	(memset(&(options), 0, sizeof(options)), (options).sz = sizeof(options))

/* Returns the link's descriptor, or -errno. */
static inline int libbpf_link_to_event(int program, int event, uint64_t cookie)
{
	struct bpf_link_create_opts options;

	LIBBPF_CLEAR_OPTIONS(options);
	options.perf_event.bpf_cookie = cookie;
	return libbpf.bpf_link_create(program, event, BPF_PERF_EVENT, &options);
}
