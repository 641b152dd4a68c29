/*
 * What the running process has mapped at an address.
 *
 * bpf_find_vma() does not serve. It fails while any other thread holds or awaits the address
 * space's lock, and where interrupts are off it has the CPU interrupt itself to unlock, which costs
 * more than the fault. So this reads the kernel's tree of mappings with no lock, by reads that
 * cannot crash, and checks that what it found is a mapping of that address in that process.
 */
#pragma once

#include "kernel/engine/bpf/kernel_files.h"
#include "kernel/engine/bpf/maps.h"

struct anon_vma {
	struct anon_vma *root;
} RELOCATED;

struct vm_area_struct {
	unsigned long vm_start, vm_end, vm_flags, vm_pgoff;
	struct mm_struct *vm_mm;
	const void *vm_ops;
	struct file *vm_file;
	struct anon_vma *anon_vma;
} RELOCATED;

struct maple_tree {
	void *ma_root;
} RELOCATED;

/* Leaves are laid out like this too. */
struct maple_range_64 {
	void *slot[1];
} RELOCATED;

struct maple_arange_64 {
	void *slot[1];
} RELOCATED;

enum maple_type {
	maple_leaf_64 = 1,
	maple_arange_64 = 3,
};

struct mm_struct {
	struct maple_tree mm_mt;
	unsigned long start_code, end_code, start_stack, env_end;
	struct file *exe_file;
	struct {
		void *vdso;
	} context;
} RELOCATED;

struct mm_struct___before_6_14 {
	int mm_lock_seq;
} RELOCATED;

struct seqcount {
	unsigned int sequence;
} RELOCATED;

struct mm_struct___since_6_14 {
	struct seqcount mm_lock_seq;
} RELOCATED;

/* Changes whenever a mapping does. Before Linux 6.4 there is no such count, and this gives 0. */
static __always_inline __u64 version_of_mappings(const struct mm_struct *memory)
{
	const struct mm_struct___before_6_14 *older = (const void *)memory;
	const struct mm_struct___since_6_14 *newer = (const void *)memory;
	const __u64 known = 1ULL << 32;

	if (bpf_core_field_exists(newer->mm_lock_seq.sequence))
		return known | loaded(newer->mm_lock_seq.sequence);
	return bpf_core_field_exists(older->mm_lock_seq) ? known | loaded((__u32)older->mm_lock_seq)
							 : 0;
}

enum {
	MAPPING_EXECUTABLE = 0x4, /* in vm_flags */
	MAPPING_SHARED = 0x8,
	MAPPING_GROWS_DOWN = 0x100,
	TREE_NODE_WORDS = 32,
	INODE_WORDS = 256,
	TREE_DEPTH_MAX = 8, /* enough for millions of mappings */
};

struct mapping_search {
	__u64 memory, root; /* the mm_struct, and the top of its tree */
	__u64 address;
	__u64 entry;       /* of the tree: a node with its type, and in the end a mapping or 0 */
	__u64 first, last; /* the addresses that `entry` covers */
	__u64 words[TREE_NODE_WORDS]; /* a copy of what `entry` points to */
	__u64 inode[INODE_WORDS];     /* and of the start of a mapped file's inode */
};

MAP(mapping_searches, PERCPU_ARRAY, 0, 4, sizeof(struct mapping_search), HIT_SCRATCHES);

/* A field of the mapping that was found. One copy of it is cheaper than a read for each field. */
#define MAPPING_FIELD(search, field)                                                               \
	((search)->words[bpf_core_field_offset(((struct vm_area_struct *)NULL)->field) /           \
			 sizeof(__u64) % TREE_NODE_WORDS])

/* Goes from a node to its entry for the address. Returns 1 if that is a node again. */
GLOBAL(descend_tree, __u32 scratch)
{
	enum {
		NODE_MASK = 0xff,
		TYPE_SHIFT = 3,
		TYPE_MASK = 0xf
	};
	struct mapping_search *search = element(&mapping_searches, scratch);

	if (!search)
		return 0;
	const __u64 type = search->entry >> TYPE_SHIFT & TYPE_MASK;
	/* A node is its parent, the last address of each entry but the last, and the entries. */
	const __u32 entries_at =
		(type == bpf_core_enum_value(enum maple_type, maple_arange_64)
			 ? bpf_core_field_offset(((struct maple_arange_64 *)NULL)->slot)
			 : bpf_core_field_offset(((struct maple_range_64 *)NULL)->slot)) /
		sizeof(__u64);
	__u32 index = 0;

	/* A read that fails gives zeroes, which lead to no mapping. */
	bpf_probe_read_kernel(search->words, sizeof(search->words),
			      (const void *)(search->entry & ~(__u64)NODE_MASK));
	for (; index < TREE_NODE_WORDS / 2 && index + 1 < entries_at; index++) {
		const __u64 last = search->words[index + 1];

		if (!last)
			break;
		if (last >= search->address) {
			search->last = last;
			break;
		}
		search->first = last + 1;
	}
	search->entry = search->words[(entries_at + index) % TREE_NODE_WORDS];
	return search->entry && type != bpf_core_enum_value(enum maple_type, maple_leaf_64);
}

/* Returns whether there is one. Otherwise `first` and `last` bound the hole. */
static __always_inline bool search_mapping(struct mapping_search *search, __u32 scratch,
					   __u64 address)
{
	const __u32 size = bpf_core_type_size(struct vm_area_struct);

	search->address = address;
	search->entry = search->root;
	search->first = 0;
	search->last = ~0ULL;
	for (__u32 depth = 0; depth < TREE_DEPTH_MAX && descend_tree(scratch); depth++)
		;
	return search->entry &&
	       !bpf_probe_read_kernel(search->words,
				      size < sizeof(search->words) ? size : sizeof(search->words),
				      (const void *)search->entry) &&
	       MAPPING_FIELD(search, vm_mm) == search->memory &&
	       MAPPING_FIELD(search, vm_start) <= address &&
	       address < MAPPING_FIELD(search, vm_end);
}

/* Comes before search_mapping(). NULL cannot happen. */
static __always_inline struct mapping_search *begin_searches(__u32 scratch,
							     const struct mm_struct *memory)
{
	struct mapping_search *search = element(&mapping_searches, scratch);

	if (search) {
		search->memory = (__u64)memory;
		search->root = (__u64)memory->mm_mt.ma_root;
	}
	return search;
}

#define INODE_OFFSET(type, field) bpf_core_field_offset(((struct type *)NULL)->field)

/*
 * Where an inode has the seconds and nanoseconds of its last change. loaded() keeps each offset in
 * its branch, since a program that so much as mentions a missing field is refused.
 */
static __always_inline __u32 change_time_offset(bool nanoseconds)
{
	const __u32 in_timespec = nanoseconds ? offsetof(struct timespec64, tv_nsec) : 0;

	if (bpf_core_field_exists(((struct inode___before_6_6 *)NULL)->i_ctime))
		return (__u32)loaded(INODE_OFFSET(inode___before_6_6, i_ctime)) + in_timespec;
	if (bpf_core_field_exists(((struct inode___before_6_11 *)NULL)->__i_ctime))
		return (__u32)loaded(INODE_OFFSET(inode___before_6_11, __i_ctime)) + in_timespec;
	return (__u32)loaded(nanoseconds ? INODE_OFFSET(inode, i_ctime_nsec)
					 : INODE_OFFSET(inode, i_ctime_sec));
}

/*
 * `fields` is the inode or a copy, and `where` tells it from those of other file systems. The time
 * of the last change tells a rebuilt file from the one that had the inode before.
 */
static __always_inline __u64 hash_inode(__u64 where, const char *fields)
{
	/* The top bit of the nanoseconds only says that somebody has looked at the time. */
	const __u32 nanoseconds = *(const __u32 *)(fields + change_time_offset(true)) << 1;
	const __u64 seconds = *(const __u64 *)(fields + change_time_offset(false));

	return hit_mix(hit_mix(where, *(const __u64 *)(fields + INODE_OFFSET(inode, i_ino))),
		       seconds << 32 | nanoseconds);
}

static __always_inline __u64 hash_program(const struct mm_struct *memory)
{
	const struct inode *inode = memory->exe_file->f_inode;

	return hash_inode(inode->i_sb->s_dev, (const char *)inode);
}

/* Of the mapping that was found. */
static __always_inline __u64 hash_mapped_file(struct mapping_search *search)
{
	const struct file *file = (const void *)MAPPING_FIELD(search, vm_file);
	const struct inode *inode = BPF_CORE_READ(file, f_inode);
	const __u32 offsets[] = { INODE_OFFSET(inode, i_ino), change_time_offset(false),
				  change_time_offset(true) };
	__u32 last = 0;

	for (__u32 i = 0; i < sizeof(offsets) / sizeof(offsets[0]); i++)
		last = offsets[i] > last ? offsets[i] : last;
	bpf_probe_read_kernel(search->inode, last + sizeof(__u64), inode);
	return hash_inode((__u64)inode, (const char *)search->inode);
}
