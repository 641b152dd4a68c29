#include "kernel/split/kernel_enums.h"

#include <limits.h>
#include <linux/btf.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/compat.h"
#include "base/text.h"

/* The kernel's struct btf_enum64, which older headers lack. */
struct wide_member {
	__u32 name_off, val_lo32, val_hi32;
};

/* What follows a type of each kind: once, and for each of its members. */
static const struct {
	uint8_t once, each;
} tails[] = {
	[BTF_KIND_INT] = { sizeof(__u32), 0 },
	[BTF_KIND_ARRAY] = { sizeof(struct btf_array), 0 },
	[BTF_KIND_STRUCT] = { 0, sizeof(struct btf_member) },
	[BTF_KIND_UNION] = { 0, sizeof(struct btf_member) },
	[BTF_KIND_ENUM] = { 0, sizeof(struct btf_enum) },
	[BTF_KIND_FUNC_PROTO] = { 0, sizeof(struct btf_param) },
	[BTF_KIND_VAR] = { sizeof(struct btf_var), 0 },
	[BTF_KIND_DATASEC] = { 0, sizeof(struct btf_var_secinfo) },
	[BTF_KIND_DECL_TAG] = { sizeof(__s32), 0 },
	[BTF_KIND_ENUM64] = { 0, sizeof(struct wide_member) },
};

static void read_file(struct kernel_enums *enums)
{
	char path[PATH_MAX];
	struct stat status;

	TEXT_FORMAT(path, "%s/sys/kernel/btf/vmlinux", enums->root);
	FILE *file = fopen(path, "re");

	if (!file)
		return;
	if (!fstat(fileno(file), &status)) {
		/* The byte to spare ends the last string. */
		VEC_RESIZE(enums->file, (size_t)status.st_size + 1);
		enums->file.len = fread(enums->file.at, 1, (size_t)status.st_size, file);
	}
	fclose(file);
}

static const char *string_at(const struct kernel_enums *enums, const struct btf_header *header,
			     __u32 offset)
{
	const size_t place = (size_t)header->hdr_len + header->str_off + offset;

	return place < enums->file.len ? enums->file.at + place : "";
}

static void add_members(struct kernel_enums *enums, const struct btf_header *header,
			const struct btf_type *type, const char *members)
{
	const size_t size = tails[BTF_INFO_KIND(type->info)].each;

	for (size_t i = 0; i < BTF_INFO_VLEN(type->info); i++) {
		struct wide_member member = { 0 };

		memcpy(&member, members + i * size, size);
		const bool is_signed = size < sizeof(member) && BTF_INFO_KFLAG(type->info);

		*VEC_PUSH(enums->enumerators) = (struct kernel_enumerator){
			string_at(enums, header, member.name_off),
			string_at(enums, header, type->name_off),
			is_signed ? (int32_t)member.val_lo32
				  : (int64_t)((uint64_t)member.val_hi32 << 32 | member.val_lo32)
		};
	}
}

static int compare_names(const void *a, const void *b)
{
	const struct kernel_enumerator *left = a, *right = b;

	return strcmp(left->name, right->name);
}

static void load(struct kernel_enums *enums)
{
	struct btf_header header;
	struct btf_type type;

	if (enums->tried)
		return;
	enums->tried = true;
	read_file(enums);
	if (enums->file.len < sizeof(header))
		return;
	memcpy(&header, enums->file.at, sizeof(header));
	size_t at = (size_t)header.hdr_len + header.type_off;
	const size_t end = at + header.type_len;

	while (header.magic == BTF_MAGIC && end <= enums->file.len && at + sizeof(type) <= end) {
		memcpy(&type, enums->file.at + at, sizeof(type));
		const size_t kind = BTF_INFO_KIND(type.info), members = at + sizeof(type);

		/* Nothing tells how long a type of a newer kind is. */
		if (kind >= ARRAY_LEN(tails))
			break;
		at = members + tails[kind].once +
		     (size_t)tails[kind].each * BTF_INFO_VLEN(type.info);
		if (at <= end && (kind == BTF_KIND_ENUM || kind == BTF_KIND_ENUM64))
			add_members(enums, &header, &type, enums->file.at + members);
	}
	VEC_SORT(enums->enumerators, compare_names);
}

bool kernel_enums_find(struct kernel_enums *enums, const char *name, int64_t *value)
{
	const struct kernel_enumerator wanted = { .name = name }, *found = NULL;

	load(enums);
	const struct kernel_enumerator *all = enums->enumerators.at;

	if (all)
		found = bsearch(&wanted, all, enums->enumerators.len, sizeof(*all), compare_names);
	if (!found)
		return false;
	while (found > all && text_equal(found[-1].name, name))
		found--;
	*value = found->value;
	for (; found < all + enums->enumerators.len && text_equal(found->name, name); found++)
		if (found->value != *value)
			return false;
	return true;
}

const struct kernel_enumerator *kernel_enums_next(struct kernel_enums *enums, const char *type,
						  size_t *position)
{
	load(enums);
	while (*position < enums->enumerators.len) {
		const struct kernel_enumerator *enumerator = &enums->enumerators.at[(*position)++];

		if (text_equal(enumerator->type, type))
			return enumerator;
	}
	return NULL;
}

void kernel_enums_free(struct kernel_enums *enums)
{
	VEC_FREE(enums->file);
	VEC_FREE(enums->enumerators);
}
