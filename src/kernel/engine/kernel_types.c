#include "kernel/engine/kernel_types.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/intern.h"
#include "kernel/engine/libbpf.h"

static bool has_fields_or_values(const struct btf_type *type)
{
	return type->name_off && (btf_is_composite(type) || btf_is_any_enum(type));
}

/* Three underscores begin a suffix that only tells apart several views of one type. */
static struct intern list_names(const struct btf *own)
{
	struct intern names = { 0 };

	for (uint32_t id = 1; id < libbpf.btf__type_cnt(own); id++) {
		const struct btf_type *type = libbpf.btf__type_by_id(own, id);

		if (!has_fields_or_values(type))
			continue;
		const char *name = libbpf.btf__name_by_offset(own, type->name_off);
		const char *suffix = strstr(name, "___");

		intern_add(&names, name, suffix ? (size_t)(suffix - name) : strlen(name));
	}
	return names;
}

/* `chosen` has the kernel's ids, in the order of their new ones. Returns the new one. */
static uint32_t choose(struct intern *chosen, uint32_t id)
{
	return id ? intern_add(chosen, &id, sizeof(id)) + 1 : 0;
}

static void choose_by_name(struct intern *chosen, const struct btf *kernel, const struct btf *own)
{
	struct intern names = list_names(own);
	const uint32_t count = libbpf.btf__type_cnt(kernel);

	for (uint32_t id = 1, number; id < count; id++) {
		const struct btf_type *type = libbpf.btf__type_by_id(kernel, id);

		if (!has_fields_or_values(type))
			continue;
		const char *name = libbpf.btf__name_by_offset(kernel, type->name_off);

		if (intern_find(&names, name, strlen(name), &number))
			choose(chosen, id);
	}
	intern_free(&names);
}

static void choose_parts(struct intern *chosen, struct btf_type *copy)
{
	if (btf_is_composite(copy)) {
		for (uint32_t i = 0; i < btf_vlen(copy); i++)
			btf_members(copy)[i].type = choose(chosen, btf_members(copy)[i].type);
	} else if (btf_is_array(copy)) {
		btf_array(copy)->type = choose(chosen, btf_array(copy)->type);
		btf_array(copy)->index_type = choose(chosen, btf_array(copy)->index_type);
	} else if (btf_is_ptr(copy)) {
		copy->type = 0;
	} else if (btf_is_mod(copy) || btf_is_typedef(copy)) {
		copy->type = choose(chosen, copy->type);
	}
}

int kernel_types_write(const struct btf *kernel, const struct btf *own, int fd, uint32_t *ids,
		       size_t count)
{
	struct btf *few = libbpf.btf__new_empty();
	struct intern chosen = { 0 };
	int code = few ? 0 : -ENOMEM;
	uint32_t size;

	choose_by_name(&chosen, kernel, own);
	if (chosen.ends.len >= count)
		code = -E2BIG;
	for (uint32_t number = 0, id; code >= 0 && number < chosen.ends.len; number++) {
		memcpy(&id, intern_key(&chosen, number), sizeof(id));
		if (number + 1 < count)
			ids[number + 1] = id;
		code = libbpf.btf__add_type(few, kernel, libbpf.btf__type_by_id(kernel, id));
		if (code >= 0)
			choose_parts(&chosen,
				     (struct btf_type *)libbpf.btf__type_by_id(few, number + 1));
	}
	if (code >= 0) {
		const void *bytes = libbpf.btf__raw_data(few, &size);

		code = bytes && write(fd, bytes, size) == size ? 0 : -ENOMEM;
	}
	libbpf.btf__free(few);
	intern_free(&chosen);
	return code;
}
