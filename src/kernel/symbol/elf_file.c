#include "kernel/symbol/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/text.h"

#define DEBUG_FOLDER "/usr/lib/debug"

struct build_id {
	char hex[129]; /* empty if there is none */
};

/* Any regular file, whatever it holds. On failure, NULL and errno. */
static Elf *load(const char *path)
{
	struct stat status;
	Elf *elf;
	int fd;

	if (stat(path, &status) < 0)
		return NULL;
	errno = S_ISDIR(status.st_mode) ? EISDIR : ENOEXEC;
	if (!S_ISREG(status.st_mode) || (fd = open(path, O_RDONLY | O_CLOEXEC)) < 0)
		return NULL;
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (elf)
		elf_cntl(elf, ELF_C_FDREAD);
	close(fd);
	errno = ENOEXEC;
	return elf;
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

int elf_file_open(struct elf_file *binary, const char *path, struct error *error)
{
	int code;

	*binary = (struct elf_file){ .elf = load(path) };
	if (!binary->elf)
		return error_from_errno(error, "cannot read '%s'", path);
	if (gelf_getehdr(binary->elf, &binary->header) &&
	    (binary->header.e_type == ET_EXEC || binary->header.e_type == ET_DYN)) {
		binary->path = alloc_string(path);
		return 0;
	}
	code = refuse_format(binary->elf, path, error);
	elf_end(binary->elf);
	return code;
}

void elf_file_close(struct elf_file *binary)
{
	elf_end(binary->debug);
	elf_end(binary->elf);
	free(binary->path);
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

bool elf_file_has_section(const struct elf_file *binary, const char *name)
{
	return section_named(binary->elf, name);
}

static struct build_id build_id_of(Elf *elf)
{
	Elf_Data *data = elf_getdata(section_named(elf, ".note.gnu.build-id"), NULL);
	struct build_id id = { "" };
	size_t name_at, bytes_at;
	GElf_Nhdr note;

	if (data && gelf_getnote(data, 0, &note, &name_at, &bytes_at))
		for (size_t i = 0; i < note.n_descsz && i < sizeof(id.hex) / 2; i++)
			TEXT_APPEND(id.hex, "%02x", ((const uint8_t *)data->d_buf)[bytes_at + i]);
	return id;
}

/* CRC-32 of the whole file, as a debug link records it. */
static uint32_t checksum_of(Elf *elf)
{
	size_t size = 0;
	const void *bytes = elf_rawfile(elf, &size);

	return (uint32_t)crc32_z(0, bytes, size);
}

/* The addresses of another build would put probes in the middle of instructions. */
static Elf *load_debug(const char *path, const struct build_id *id, uint32_t checksum)
{
	Elf *elf = load(path);
	GElf_Shdr header;

	if (elf && next_of_type(elf, NULL, SHT_SYMTAB, &header) &&
	    (id->hex[0] ? text_equal(build_id_of(elf).hex, id->hex) : checksum_of(elf) == checksum))
		return elf;
	elf_end(elf);
	return NULL;
}

static Elf *follow_debug_link(const struct elf_file *binary, const struct build_id *id)
{
	static const struct {
		const char *before, *after;
	} places[] = { { "", "" }, { "", "/.debug" }, { DEBUG_FOLDER, "" } };
	const Elf_Data *link = elf_getdata(section_named(binary->elf, ".gnu_debuglink"), NULL);
	char folder[PATH_MAX], path[PATH_MAX];
	uint32_t checksum;
	Elf *elf = NULL;

	if (!link || !link->d_buf || link->d_size <= sizeof(checksum) ||
	    !memchr(link->d_buf, 0, link->d_size) || !realpath(binary->path, folder))
		return NULL;
	memcpy(&checksum, (const char *)link->d_buf + link->d_size - sizeof(checksum),
	       sizeof(checksum));
	*strrchr(folder, '/') = '\0';
	for (size_t i = 0; i < ARRAY_LEN(places) && !elf; i++) {
		TEXT_FORMAT(path, "%s%s%s/%s", places[i].before, folder, places[i].after,
			    (const char *)link->d_buf);
		elf = load_debug(path, id, checksum);
	}
	return elf;
}

static Elf *find_debug(const struct elf_file *binary)
{
	const struct build_id id = build_id_of(binary->elf);
	char path[PATH_MAX];
	Elf *elf;

	TEXT_FORMAT(path, DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id.hex, id.hex + 2);
	elf = id.hex[0] ? load_debug(path, &id, 0) : NULL;
	return elf ? elf : follow_debug_link(binary, &id);
}

static bool read_table(Elf *elf, uint32_t type, symbol_list *symbols)
{
	GElf_Shdr header = { 0 };
	Elf_Data *data = elf_getdata(next_of_type(elf, NULL, type, &header), NULL);
	GElf_Sym entry;

	if (!data)
		return false;
	for (int i = 0; gelf_getsym(data, i, &entry); i++) {
		const char *name = elf_strptr(elf, header.sh_link, entry.st_name);

		if (name && *name)
			*VEC_PUSH(*symbols) = (struct symbol){ name, entry.st_value, entry.st_size,
							       GELF_ST_TYPE(entry.st_info),
							       entry.st_shndx != SHN_UNDEF };
	}
	return true;
}

bool elf_file_symbols(struct elf_file *binary, symbol_list *symbols)
{
	read_table(binary->elf, SHT_DYNSYM, symbols);
	if (read_table(binary->elf, SHT_SYMTAB, symbols))
		return true;
	if (!binary->debug)
		binary->debug = find_debug(binary);
	return binary->debug && read_table(binary->debug, SHT_SYMTAB, symbols);
}

bool elf_file_code_offset(const struct elf_file *binary, uint64_t address, uint64_t *offset)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) ||
		    address < segment.p_vaddr || address - segment.p_vaddr >= segment.p_filesz)
			continue;
		*offset = address - segment.p_vaddr + segment.p_offset;
		return true;
	}
	return false;
}

name_list elf_file_dynamic_strings(const struct elf_file *binary, int64_t tag)
{
	GElf_Shdr header = { 0 };
	Elf_Data *data = elf_getdata(next_of_type(binary->elf, NULL, SHT_DYNAMIC, &header), NULL);
	name_list strings = { 0 };
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
		const char *text = entry.d_tag == tag ? elf_strptr(binary->elf, header.sh_link,
								   entry.d_un.d_val)
						      : NULL;

		if (text)
			*VEC_PUSH(strings) = alloc_string(text);
	}
	return strings;
}
