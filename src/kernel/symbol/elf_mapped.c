#include "kernel/symbol/elf_mapped.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel/symbol/elf_file.h"

enum {
	TABLE_BYTES_MAX = 256 << 20
};

/* Every 64-bit process has the same vDSO as evtop. */
static int copy_vdso(void)
{
	const Elf64_Ehdr *image =
		(const void *)getauxval(AT_SYSINFO_EHDR); /* NOLINT(performance-no-int-to-ptr) */
	int fd = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	/* The section headers come last. */
	if (fd >= 0 &&
	    write(fd, image, image->e_shoff + (size_t)image->e_shnum * image->e_shentsize) < 0)
		file_close(&fd);
	return fd;
}

/* An overlay file system may put the number of its layer in an inode's high bits. */
static int open_if_same(const char *path, const struct mapping *mapping)
{
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode) ||
	    (uint32_t)status.st_ino != (uint32_t)mapping->inode)
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int elf_file_mapped_open(const struct mapping *mapping, pid_t pid)
{
	char inside[PATH_MAX + 32], held[96], program[32];
	const char *const places[] = { inside, mapping->path, program, held };
	int fd = -1;

	if (text_equal(mapping->path, "[vdso]") && mapping->start > UINT32_MAX)
		return copy_vdso();
	TEXT_FORMAT(inside, "/proc/%d/root%s", pid, mapping->path);
	TEXT_FORMAT(program, "/proc/%d/exe", pid);
	TEXT_FORMAT(held, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, mapping->start,
		    mapping->end);
	for (size_t i = 0; i < ARRAY_LEN(places) && fd < 0 && mapping->inode; i++)
		fd = open_if_same(places[i], mapping);
	return fd;
}

/* The innermost function wins, and of its aliases the plainest: read, not __libc_read. */
static uint32_t rank_of(const struct symbol *symbol)
{
	const size_t underscores = strspn(symbol->name, "_"), length = strcspn(symbol->name, "@");

	return ~(uint32_t)(MIN(symbol->size, 0xfffff) << 12 | MIN(underscores, 3) << 10 |
			   MIN(length, 1023));
}

static void add_functions(struct elf_file *binary, struct symtab *functions)
{
	symbol_list symbols = { 0 };
	uint64_t offset;

	elf_file_symbols(binary, &symbols);
	VEC_EACH(symbol, symbols)
		if ((symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC ||
		     symbol->type == STT_NOTYPE) &&
		    symbol->defined && symbol->size && symtab_bytes(functions) < TABLE_BYTES_MAX &&
		    elf_file_code_offset(binary, symbol->address, &offset))
			symtab_add(functions, offset, symbol->size, rank_of(symbol), symbol->name);
	symtab_sort(functions);
	VEC_FREE(symbols);
}

void elf_file_mapped_functions(const struct mapping *mapping, pid_t pid, struct symtab *functions)
{
	int fd = elf_file_mapped_open(mapping, pid);
	struct elf_file binary;
	struct error ignored;
	char path[32];

	TEXT_FORMAT(path, "/proc/self/fd/%d", fd);
	if (fd >= 0 && !elf_file_open(&binary, path, &ignored)) {
		add_functions(&binary, functions);
		elf_file_close(&binary);
	}
	file_close(&fd);
}
