#include "kernel/resolve/syscalls.h"

#include <asm/unistd.h>

#include "base/alloc.h"
#include "base/text.h"

static const struct {
	uint32_t number;
	const char *name;
} calls[] = {
/* The build lists the names in <asm/unistd.h>, and the compiler works out their numbers. */
#include <syscall_names.h>

/* A kernel is often newer than the headers. From 424 on, these architectures number alike. */
#if defined(__x86_64__) || defined(__aarch64__) || defined(__riscv)
	{ 451, "cachestat" },         { 452, "fchmodat2" },        { 453, "map_shadow_stack" },
	{ 454, "futex_wake" },        { 455, "futex_wait" },       { 456, "futex_requeue" },
	{ 457, "statmount" },         { 458, "listmount" },        { 459, "lsm_get_self_attr" },
	{ 460, "lsm_set_self_attr" }, { 461, "lsm_list_modules" }, { 462, "mseal" },
	{ 463, "setxattrat" },        { 464, "getxattrat" },       { 465, "listxattrat" },
	{ 466, "removexattrat" },     { 467, "open_tree_attr" },   { 468, "file_getattr" },
	{ 469, "file_setattr" },      { 470, "listns" },
#endif
#ifdef __x86_64__
	{ 335, "uretprobe" },         { 336, "uprobe" },
#endif
};

const char *syscalls_name(uint32_t number)
{
	for (size_t i = 0; i < ARRAY_LEN(calls); i++)
		if (calls[i].number == number)
			return calls[i].name;
	return NULL;
}

bool syscalls_has_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(calls); i++)
		if (text_equal(calls[i].name, name))
			return true;
	return false;
}
