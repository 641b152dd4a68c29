#include "kernel/symbol/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/isolate.h"
#include "base/text.h"

/* Far more than linkers make. Parts of a file can share their bytes, and would take hours to read.
 */
enum {
	NAME_BYTES_MAX = 1 << 30, /* of one table of symbols */
	SEGMENTS_MAX = 64,
	RELOCATION_TABLES_MAX = 8,
};

/* It needs the descriptor no longer. */
static Elf *begin(int fd)
{
	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);

	if (elf)
		elf_cntl(elf, ELF_C_FDREAD);
	return elf;
}

struct loading {
	const char *path;
	Elf *elf;
	int failure;
};

/* Any regular file, whatever it holds. */
static void load(void *context)
{
	struct loading *loading = context;
	struct stat status;
	int fd;

	if (stat(loading->path, &status) < 0) {
		loading->failure = errno;
		return;
	}
	errno = S_ISDIR(status.st_mode) ? EISDIR : ENOEXEC;
	if (!S_ISREG(status.st_mode) || (fd = open(loading->path, O_RDONLY | O_CLOEXEC)) < 0) {
		loading->failure = errno;
		return;
	}
	loading->elf = begin(fd);
	close(fd);
}

static int refuse_format(Elf *elf, const char *path, struct error *error)
{
	size_t size = 0;
	const char *bytes = elf_rawfile(elf, &size);

	if (bytes && size > 2 && bytes[0] == '#' && bytes[1] == '!') {
		error_describe(error, "'%s' is a script, and has no machine code of its own", path);
		error_advise(error, "Name the program or library that holds the function, as in "
				    "func:BINARY:NAME, or mark the stretch and use --in region.");
	} else {
		error_describe(error, "'%s' is neither an executable nor a shared library", path);
	}
	return -ENOEXEC;
}

static bool read_header(struct elf_file *file)
{
	return gelf_getehdr(file->elf, &file->header) &&
	       (file->header.e_type == ET_EXEC || file->header.e_type == ET_DYN);
}

/* A path such as /proc/1/root/bin/sh or /proc/1/exe leads through a process. */
static char *root_of(const char *path)
{
	const size_t start = strlen("/proc/");
	const size_t digits =
		text_starts_with(path, "/proc/") ? strspn(path + start, "0123456789") : 0;

	return digits ? alloc_printf("%.*s/root", (int)(start + digits), path) : NULL;
}

int elf_file_open(struct elf_file *file, const char *path, struct error *error)
{
	struct loading loading = { path, .failure = ENOEXEC };
	int code;

	isolate_call(load, &loading);
	*file = (struct elf_file){ .elf = loading.elf };
	errno = loading.failure;
	if (!file->elf)
		return error_from_errno(error, "cannot read '%s'", path);
	if (read_header(file)) {
		file->path = alloc_string(path);
		file->root = root_of(path);
		return 0;
	}
	code = refuse_format(file->elf, path, error);
	elf_end(file->elf);
	return code;
}

bool elf_file_open_at(struct elf_file *file, int fd, const char *path)
{
	*file = (struct elf_file){ .path = alloc_string(path), .elf = begin(fd) };
	if (file_stamp_take(fd, &file->stamp) && read_header(file))
		return true;
	elf_file_close(file);
	return false;
}

bool elf_file_open_image(struct elf_file *file, const char *name, void *image, size_t size)
{
	elf_version(EV_CURRENT);
	*file = (struct elf_file){ .path = alloc_string(name),
				   .elf = elf_memory(image, size),
				   .image = image };
	if (read_header(file))
		return true;
	elf_file_close(file);
	return false;
}

bool elf_file_open_vdso(struct elf_file *file)
{
	const Elf64_Ehdr *own =
		(const void *)getauxval(AT_SYSINFO_EHDR); /* NOLINT(performance-no-int-to-ptr) */
	/* The section headers come last. */
	const size_t size = own ? own->e_shoff + (size_t)own->e_shnum * own->e_shentsize : 0;

	return own && elf_file_open_image(file, "[vdso]", alloc_copy(own, size), size);
}

static void release(struct elf_file *file)
{
	elf_end(file->elf);
	free(file->image);
	free(file->path);
	free(file->root);
	name_list_free(&file->kept_names);
}

void elf_file_close(struct elf_file *file)
{
	if (file->debug)
		release(file->debug);
	free(file->debug);
	release(file);
}

/* The next section of that type after `section`, which is NULL at first. */
static Elf_Scn *next_of_type(Elf *elf, Elf_Scn *section, uint32_t type, GElf_Shdr *header)
{
	while ((section = elf_nextscn(elf, section)))
		if (gelf_getshdr(section, header) && header->sh_type == type)
			break;
	return section;
}

static Elf_Scn *section_named(Elf *elf, const char *wanted)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names) < 0)
		return NULL;
	while ((section = elf_nextscn(elf, section))) {
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(elf, names, header.sh_name)
					   : NULL;

		if (name && text_equal(name, wanted))
			break;
	}
	return section;
}

Elf_Data *elf_file_section(const struct elf_file *file, const char *name)
{
	Elf_Data *data = elf_getdata(section_named(file->elf, name), NULL);

	return data && data->d_buf && data->d_size ? data : NULL;
}

static struct build_id build_id_of(Elf *elf)
{
	Elf_Data *data = elf_getdata(section_named(elf, ".note.gnu.build-id"), NULL);
	struct build_id id = { "" };
	size_t name_at, bytes_at;
	GElf_Nhdr note;

	if (data && data->d_buf && gelf_getnote(data, 0, &note, &name_at, &bytes_at))
		for (size_t i = 0; i < note.n_descsz && i < sizeof(id.hex) / 2; i++)
			TEXT_APPEND(id.hex, "%02x", ((const uint8_t *)data->d_buf)[bytes_at + i]);
	return id;
}

struct build_id elf_file_build_id(const struct elf_file *file)
{
	return build_id_of(file->elf);
}

struct build_id elf_file_build_id_at(int fd)
{
	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	const struct build_id id = build_id_of(elf);

	elf_end(elf);
	return id;
}

static bool read_table(Elf *elf, uint32_t type, elf_symbol_list *symbols)
{
	GElf_Shdr header = { 0 };
	Elf_Data *data = elf_getdata(next_of_type(elf, NULL, type, &header), NULL);
	size_t name_bytes = 0;
	GElf_Sym entry;

	if (!data)
		return false;
	for (int i = 0; name_bytes < NAME_BYTES_MAX && gelf_getsym(data, i, &entry); i++) {
		const char *name = elf_strptr(elf, header.sh_link, entry.st_name);

		name_bytes += name ? strlen(name) : 0;
		if (name && *name)
			*VEC_PUSH(*symbols) =
				(struct elf_symbol){ name, entry.st_value, entry.st_size,
						     GELF_ST_TYPE(entry.st_info),
						     .defined = entry.st_shndx != SHN_UNDEF };
	}
	return true;
}

bool elf_file_symbols(const struct elf_file *file, elf_symbol_list *symbols)
{
	read_table(file->elf, SHT_DYNSYM, symbols);
	return read_table(file->elf, SHT_SYMTAB, symbols);
}

static bool is_code(const GElf_Phdr *segment)
{
	return segment->p_type == PT_LOAD && (segment->p_flags & PF_X);
}

bool elf_file_code_offset(const struct elf_file *file, uint64_t address, uint64_t *offset)
{
	GElf_Phdr segment;

	for (int i = 0; i < SEGMENTS_MAX && gelf_getphdr(file->elf, i, &segment); i++)
		if (is_code(&segment) && address >= segment.p_vaddr &&
		    address - segment.p_vaddr < segment.p_filesz) {
			*offset = address - segment.p_vaddr + segment.p_offset;
			return true;
		}
	return false;
}

bool elf_file_code_address(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
	GElf_Phdr segment;

	for (int i = 0; i < SEGMENTS_MAX && gelf_getphdr(file->elf, i, &segment); i++)
		if (is_code(&segment) && offset >= segment.p_offset &&
		    offset - segment.p_offset < segment.p_filesz) {
			*address = offset - segment.p_offset + segment.p_vaddr;
			return true;
		}
	return false;
}

struct elf_bytes elf_file_bytes_at(const struct elf_file *file, uint64_t address)
{
	size_t size = 0;
	const uint8_t *bytes = (const uint8_t *)elf_rawfile(file->elf, &size);
	GElf_Phdr segment;

	for (int i = 0; bytes && i < SEGMENTS_MAX && gelf_getphdr(file->elf, i, &segment); i++) {
		const uint64_t offset = address - segment.p_vaddr;

		if (segment.p_type == PT_LOAD && offset < segment.p_filesz &&
		    segment.p_offset <= size && segment.p_filesz <= size - segment.p_offset)
			return (struct elf_bytes){ bytes + segment.p_offset + offset,
						   segment.p_filesz - offset, address };
	}
	return (struct elf_bytes){ 0 };
}

struct elf_bytes elf_file_loaded_section(const struct elf_file *file, const char *name)
{
	struct elf_bytes bytes = { 0 };
	GElf_Shdr header;

	if (gelf_getshdr(section_named(file->elf, name), &header) && header.sh_flags & SHF_ALLOC) {
		bytes = elf_file_bytes_at(file, header.sh_addr);
		bytes.size = MIN(bytes.size, header.sh_size);
	}
	return bytes;
}

static const char *symbol_name(Elf *elf, size_t table, size_t index)
{
	Elf_Scn *section = elf_getscn(elf, table);
	GElf_Shdr header;
	GElf_Sym symbol;

	return gelf_getshdr(section, &header) &&
			       gelf_getsym(elf_getdata(section, NULL), (int)index, &symbol)
		       ? elf_strptr(elf, header.sh_link, symbol.st_name)
		       : NULL;
}

/* False if it is of another kind. `symbols` is the number of the section that has them. */
static bool read_relocation(const struct elf_file *file, const GElf_Rela *entry, size_t symbols,
			    struct elf_relocation *relocation)
{
	const bool arm64 = file->header.e_machine == EM_AARCH64;
	const uint64_t type = GELF_R_TYPE(entry->r_info);

	*relocation = (struct elf_relocation){ RELOCATION_RELATIVE, entry->r_offset,
					       (uint64_t)entry->r_addend, NULL };
	if (type == (arm64 ? R_AARCH64_JUMP_SLOT : R_X86_64_JUMP_SLOT) ||
	    type == (arm64 ? R_AARCH64_GLOB_DAT : R_X86_64_GLOB_DAT)) {
		relocation->kind = RELOCATION_IMPORT;
		relocation->import = symbol_name(file->elf, symbols, GELF_R_SYM(entry->r_info));
	} else if (type == (arm64 ? R_AARCH64_IRELATIVE : R_X86_64_IRELATIVE)) {
		relocation->kind = RELOCATION_IFUNC;
	} else if (type != (arm64 ? R_AARCH64_RELATIVE : R_X86_64_RELATIVE)) {
		return false;
	}
	return true;
}

void elf_file_relocations(const struct elf_file *file,
			  void (*visit)(void *context, const struct elf_relocation *relocation),
			  void *context)
{
	struct elf_relocation relocation;
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Rela entry;

	for (int tables = 0; tables < RELOCATION_TABLES_MAX &&
			     (section = next_of_type(file->elf, section, SHT_RELA, &header));) {
		Elf_Data *data = header.sh_flags & SHF_ALLOC ? elf_getdata(section, NULL) : NULL;

		tables += data != NULL;
		for (int i = 0; data && gelf_getrela(data, i, &entry); i++)
			if (read_relocation(file, &entry, header.sh_link, &relocation))
				visit(context, &relocation);
	}
}

const char *elf_file_keep_name(struct elf_file *file, const char *stem, size_t most,
			       const char *suffix)
{
	char *name = alloc_printf("%.*s%s", (int)most, stem, suffix);

	*VEC_PUSH(file->kept_names) = name;
	return name;
}

name_list elf_file_dynamic_strings(const struct elf_file *file, int64_t tag)
{
	GElf_Shdr header = { 0 };
	Elf_Data *data = elf_getdata(next_of_type(file->elf, NULL, SHT_DYNAMIC, &header), NULL);
	name_list strings = { 0 };
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
		const char *text = entry.d_tag == tag
					   ? elf_strptr(file->elf, header.sh_link, entry.d_un.d_val)
					   : NULL;

		if (text)
			*VEC_PUSH(strings) = alloc_string(text);
	}
	return strings;
}
