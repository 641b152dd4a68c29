#include "kernel/symbol/debug_file.h"

#include <limits.h>
#include <lzma.h>
#include <string.h>
#include <zlib.h>

#include "base/dynlib.h"
#include "base/isolate.h"
#include "base/text.h"
#include "kernel/symbol/tables/go_symbols.h"

#define DEBUG_FOLDER "/usr/lib/debug"

#define LIBLZMA_FUNCTIONS(F) F(lzma_stream_buffer_decode)
DYNLIB_DECLARE(liblzma, LIBLZMA_FUNCTIONS);
DYNLIB_DEFINE(liblzma, LIBLZMA_FUNCTIONS, "liblzma.so.5", "liblzma5");

enum {
	EMBEDDED_BYTES_MAX = 256 << 20
};

/* CRC-32 of the whole file, as a debug link records it. */
static uint32_t checksum_of(const struct elf_file *file)
{
	size_t size = 0;
	const void *bytes = elf_rawfile(file->elf, &size);

	return (uint32_t)crc32_z(0, bytes, size);
}

/* A debug link may bear the program's own name, and so lead first to the program itself. */
static bool has_more(const struct elf_file *debug, const struct elf_file *file)
{
	static const char *const sections[] = { ".symtab", ".debug_info" };

	for (size_t i = 0; i < ARRAY_LEN(sections); i++)
		if (elf_file_section(debug, sections[i]) && !elf_file_section(file, sections[i]))
			return true;
	return false;
}

/* The addresses of another build would put probes in the middle of instructions. */
static bool open_if_matching(struct elf_file *debug, const char *path, const struct elf_file *file,
			     uint32_t checksum)
{
	const struct build_id id = elf_file_build_id(file);
	struct error ignored;

	if (elf_file_open(debug, path, &ignored))
		return false;
	if (has_more(debug, file) && (id.hex[0] ? text_equal(elf_file_build_id(debug).hex, id.hex)
						: checksum_of(debug) == checksum))
		return true;
	elf_file_close(debug);
	return false;
}

static bool open_by_build_id(struct elf_file *debug, const struct elf_file *file, const char *root)
{
	const struct build_id id = elf_file_build_id(file);
	char path[PATH_MAX];

	TEXT_FORMAT(path, "%s" DEBUG_FOLDER "/.build-id/%.2s/%s.debug", root, id.hex, id.hex + 2);
	return id.hex[0] && open_if_matching(debug, path, file, 0);
}

/* `context` is a path, in PATH_MAX bytes. It stays as it is if the file is gone. */
static void resolve_links(void *context)
{
	char real[PATH_MAX];

	if (realpath(context, real))
		text_format(context, PATH_MAX, "%s", real);
}

static bool open_by_link(struct elf_file *debug, const struct elf_file *file, const char *root)
{
	static const struct {
		const char *before, *after;
	} places[] = { { "", "" }, { "", "/.debug" }, { DEBUG_FOLDER, "" } };
	const Elf_Data *link = elf_file_section(file, ".gnu_debuglink");
	char folder[PATH_MAX], path[PATH_MAX];
	uint32_t checksum;

	if (!link || link->d_size <= sizeof(checksum) || !memchr(link->d_buf, 0, link->d_size))
		return false;
	const bool is_below_root = *root && text_starts_with(file->path, root);

	TEXT_COPY(folder, file->path + (is_below_root ? strlen(root) : 0));
	if (!*root || text_starts_with(folder, "/proc/"))
		isolate_call(resolve_links, folder);
	if (!strchr(folder, '/'))
		return false;
	memcpy(&checksum, (const char *)link->d_buf + link->d_size - sizeof(checksum),
	       sizeof(checksum));
	*strrchr(folder, '/') = '\0';
	for (size_t i = 0; i < ARRAY_LEN(places); i++) {
		TEXT_FORMAT(path, "%s%s%s%s/%s", root, places[i].before, folder, places[i].after,
			    (const char *)link->d_buf);
		if (open_if_matching(debug, path, file, checksum))
			return true;
	}
	return false;
}

/* Fedora and RHEL keep a file of nothing but function symbols there, compressed with xz. */
static bool open_embedded(struct elf_file *debug, const struct elf_file *file)
{
	const Elf_Data *packed = elf_file_section(file, ".gnu_debugdata");
	lzma_ret result = LZMA_BUF_ERROR;

	if (!packed || liblzma_load(NULL))
		return false;
	for (size_t room = 16 * packed->d_size;
	     result == LZMA_BUF_ERROR && room <= EMBEDDED_BYTES_MAX; room *= 2) {
		uint64_t memory_max = EMBEDDED_BYTES_MAX;
		uint8_t *image = alloc_array(room, 1);
		size_t taken = 0, size = 0;

		result = liblzma.lzma_stream_buffer_decode(&memory_max, 0, NULL, packed->d_buf,
							   &taken, packed->d_size, image, &size,
							   room);
		if (result == LZMA_OK)
			return elf_file_open_image(debug, file->path, image, size);
		free(image);
	}
	return false;
}

static bool open_under(struct elf_file *debug, const struct elf_file *file, const char *root)
{
	return root && (open_by_build_id(debug, file, root) || open_by_link(debug, file, root));
}

const struct elf_file *debug_file_find(struct elf_file *file)
{
	struct elf_file debug;

	if (!file->debug && (open_under(&debug, file, "") || open_under(&debug, file, file->root) ||
			     open_embedded(&debug, file)))
		file->debug = alloc_copy(&debug, sizeof(debug));
	return file->debug;
}

bool debug_file_all_symbols(struct elf_file *file, elf_symbol_list *symbols)
{
	const bool has_table = elf_file_symbols(file, symbols) ||
			       (debug_file_find(file) && elf_file_symbols(file->debug, symbols));

	/* A table may have been left with only the symbols of a Go program's C. */
	VEC_EACH(symbol, *symbols)
		if (text_equal(symbol->name, "runtime.text"))
			return has_table;
	return go_symbols_add(file, symbols) || has_table;
}
