#include "kernel/uprobe/code_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "base/text.h"
#include "kernel/symbol/debug_file.h"
#include "kernel/symbol/unwind/unwind_machine.h"
#include "kernel/uprobe/eh_frame.h"
#include "kernel/uprobe/instruction.h"

int code_file_open(struct code_file **opened, const char *path, struct error *error)
{
	struct code_file file = { .fd = -1 };
	const int code = stat(path, &file.status)
				 ? error_from_errno(error, "cannot read '%s'", path)
				 : elf_file_open(&file.elf, path, error);

	if (code)
		return code;
	elf_file_symbols(&file.elf, &file.symbols);
	*opened = alloc_copy(&file, sizeof(file));
	return 0;
}

void code_file_free(struct code_file *file)
{
	cfi_close(file->cfi);
	elf_file_close(&file->elf);
	if (file->image)
		munmap(file->image, (size_t)file->status.st_size);
	file_close(&file->fd);
	code_free(&file->code);
	VEC_FREE(file->symbols);
	free(file);
}

bool code_file_is_named(const struct elf_symbol *symbol, const char *name)
{
	const size_t length = strlen(name);

	return !strncmp(symbol->name, name, length) &&
	       (!symbol->name[length] || symbol->name[length] == '@');
}

bool code_file_imports(const struct code_file *file, const char *name)
{
	VEC_EACH(symbol, file->symbols)
		if (!symbol->defined && code_file_is_named(symbol, name))
			return true;
	return false;
}

static void read_segments(struct code_file *file)
{
	const uint64_t size = (uint64_t)file->status.st_size;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf.elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_offset <= size &&
		    segment.p_filesz <= size - segment.p_offset)
			*VEC_PUSH(file->code.segments) =
				(struct code_segment){ segment.p_vaddr, segment.p_filesz,
						       (const uint8_t *)file->image +
							       segment.p_offset,
						       segment.p_flags & PF_X };
}

/* On arm64, the symbol $d starts data and $x starts instructions again. */
static void end_data_ranges(struct code *code, code_range_list instructions)
{
	struct code sorter = { .symbols = instructions };

	code_sort(&sorter);
	VEC_EACH(data, code->data)
		data->end = code_range_after(&instructions, data->start);
}

static void read_symbols(struct code_file *file)
{
	struct code *code = &file->code;
	code_range_list instructions = { 0 };

	VEC_EACH(symbol, file->symbols) {
		const struct code_range range = { symbol->address, symbol->address + symbol->size,
						  .cold = strstr(symbol->name, ".cold") };

		if (!symbol->defined)
			continue;
		if (text_equal(symbol->name, "runtime.text"))
			code->go.start = symbol->address;
		else if (text_equal(symbol->name, "runtime.etext"))
			code->go.end = symbol->address;
		else if (!code_is_executable(code, symbol->address) || range.end < range.start)
			continue;
		else if (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC)
			*VEC_PUSH(instructions) = *VEC_PUSH(code->symbols) = range;
		else if (text_starts_with(symbol->name, "$x"))
			*VEC_PUSH(instructions) = range;
		else if (text_starts_with(symbol->name, "$d"))
			*VEC_PUSH(code->data) = range;
	}
	end_data_ranges(code, instructions);
	VEC_FREE(instructions);
}

struct pointer_reader {
	struct code *code;
	struct code_range got; /* the table of addresses that only the loader writes */
};

static void add_pointer(void *context, const struct elf_relocation *relocation)
{
	const struct pointer_reader *reader = context;
	struct code_pointer pointer = { relocation->place, .import = relocation->import,
					.constant = true };

	if (relocation->kind == RELOCATION_RELATIVE) {
		pointer.value = relocation->addend;
		pointer.constant = code_range_holds(&reader->got, relocation->place);
	}
	if (!pointer.value || code_is_executable(reader->code, pointer.value))
		*VEC_PUSH(reader->code->pointers) = pointer;
}

static void read_sections(struct code_file *file)
{
	const struct elf_bytes got = elf_file_loaded_section(&file->elf, ".got");
	struct pointer_reader reader = { &file->code,
					 { got.address, .end = got.address + got.size } };
	Elf_Data *frames = elf_file_section(&file->elf, ".eh_frame");
	const struct elf_bytes loaded = elf_file_loaded_section(&file->elf, ".eh_frame");

	if (frames && loaded.size)
		eh_frame_read(&file->code, file->elf.elf, frames, loaded.address);
	elf_file_relocations(&file->elf, add_pointer, &reader);
}

static struct code_frame find_frame(void *context, uint64_t address)
{
	const struct code_file *file = context;
	const int64_t pushed = file->code.machine == CODE_ARM64 ? 0 : 8;
	struct code_frame frame = { 0 };
	const struct unwind_rule rule = cfi_rule(file->cfi, address);

	if (file->code.machine == CODE_X86_32 ||
	    (rule.kind != RULE_FRAME && rule.kind != RULE_OUTERMOST) || rule.base_is_stored)
		return frame;
	const struct unwind_machine *machine = unwind_machine_find(file->elf.header.e_machine);

	if (rule.base_register != machine->sp && rule.base_register != machine->frame_pointer)
		return frame;
	frame.state = rule.base_register == machine->sp && rule.base_offset == pushed ? FRAME_EMPTY
										      : FRAME_BUILT;
	frame.saves_return = rule.return_address.where == SAVED_ON_STACK;
	frame.return_slot = (int32_t)(rule.return_address.offset + pushed);
	frame.entry_offset = (int32_t)(rule.base_offset - pushed);
	frame.by_frame_pointer = rule.base_register == machine->frame_pointer;
	return frame;
}

/* The kernel would put the breakpoints of other tracers into a private mapping, such as libelf's.
 */
static int map_image(struct code_file *file, struct error *error)
{
	const char *path = file->elf.path;
	struct stat now;
	void *image;

	file_close(&file->fd);
	if ((file->fd = open(path, O_RDONLY | O_CLOEXEC)) < 0 || fstat(file->fd, &now))
		return error_from_errno(error, "cannot read '%s'", path);
	if (now.st_dev != file->status.st_dev || now.st_ino != file->status.st_ino ||
	    now.st_size != file->status.st_size)
		return error_set(error, ESTALE, "'%s' changed while evtop was reading it", path);
	image = mmap(NULL, (size_t)now.st_size, PROT_READ, MAP_SHARED, file->fd, 0);
	if (image == MAP_FAILED)
		return error_from_errno(error, "cannot map '%s'", path);
	file->image = image;
	return 0;
}

int code_file_load(struct code_file *file, struct error *error)
{
	const uint16_t machine = file->elf.header.e_machine;
	int code;

	if (file->image)
		return 0;
	file->code.machine = machine == EM_AARCH64 ? CODE_ARM64
			     : machine == EM_386   ? CODE_X86_32
						   : CODE_X86_64;
	if ((code = instruction_prepare(file->code.machine, error)) ||
	    (code = map_image(file, error)))
		return code;
	file->symbols.len = 0;
	debug_file_all_symbols(&file->elf, &file->symbols);
	read_segments(file);
	read_symbols(file);
	read_sections(file);
	code_sort(&file->code);
	file->cfi = cfi_open(&file->elf, CFI_EH_FRAME);
	file->code.frame_at = find_frame;
	file->code.context = file;
	return 0;
}
