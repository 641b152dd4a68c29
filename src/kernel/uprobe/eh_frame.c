#include "kernel/uprobe/eh_frame.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/dynlib.h"

/* libdw splits the section into its entries, but leaves their pointers encoded. */
#define LIBDW_CFI_FUNCTIONS(F) F(dwarf_next_cfi)
DYNLIB_DECLARE(libdw_cfi, LIBDW_CFI_FUNCTIONS);
DYNLIB_DEFINE(libdw_cfi, LIBDW_CFI_FUNCTIONS, "libdw.so.1", "libdw1");

enum {
	ENCODING_FORM = 0x0f,
	ENCODING_BASE = 0x70,
};

struct reader {
	const struct code *code;
	uint64_t address;
	bool failed;
};

/* How the entries that share a CIE write their pointers. */
struct encodings {
	uint8_t range, exception_table;
};

static uint64_t read_fixed(struct reader *reader, size_t size)
{
	uint64_t number;

	reader->failed |= !code_number(reader->code, reader->address, size, &number);
	reader->address += size;
	return number;
}

static uint64_t read_uleb128(struct reader *reader)
{
	uint64_t number = 0, byte = 0x80;

	for (unsigned shift = 0; byte & 0x80 && shift < 64; shift += 7) {
		byte = read_fixed(reader, 1);
		number |= (byte & 0x7f) << shift;
	}
	return number;
}

static uint64_t read_form(struct reader *reader, uint8_t encoding)
{
	switch (encoding & ENCODING_FORM) {
	case DW_EH_PE_absptr:
		return read_fixed(reader, code_word_size(reader->code));
	case DW_EH_PE_uleb128:
		return read_uleb128(reader);
	case DW_EH_PE_udata4:
		return read_fixed(reader, 4);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)read_fixed(reader, 4);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return read_fixed(reader, 8);
	default:
		reader->failed = true;
		return 0;
	}
}

static uint64_t read_pointer(struct reader *reader, uint8_t encoding)
{
	const uint64_t place = reader->address, value = read_form(reader, encoding);

	if ((encoding & ENCODING_BASE) == DW_EH_PE_pcrel)
		return value ? place + value : 0;
	reader->failed |= (encoding & ENCODING_BASE) != DW_EH_PE_absptr;
	return value;
}

/* `reader` is at the data that the letters describe. */
static bool read_encodings(struct reader reader, const char *letters, struct encodings *encodings)
{
	*encodings = (struct encodings){ DW_EH_PE_absptr, DW_EH_PE_omit };
	if (*letters && *letters++ != 'z')
		return false;
	for (; *letters; letters++) {
		if (*letters == 'R')
			encodings->range = (uint8_t)read_fixed(&reader, 1);
		else if (*letters == 'L')
			encodings->exception_table = (uint8_t)read_fixed(&reader, 1);
		else if (*letters == 'P')
			read_form(&reader, (uint8_t)read_fixed(&reader, 1));
	}
	return !reader.failed;
}

static void read_entry(struct code *code, uint64_t address, struct encodings encodings)
{
	struct reader reader = { code, address, false };
	struct code_range entry = { .start = read_pointer(&reader, encodings.range) };

	entry.end = entry.start + read_form(&reader, encodings.range);
	if (encodings.exception_table != DW_EH_PE_omit && read_uleb128(&reader))
		entry.exception_table = read_pointer(&reader, encodings.exception_table);
	if (!reader.failed && entry.start < entry.end)
		*VEC_PUSH(code->unwind_entries) = entry;
}

void eh_frame_read(struct code *code, Elf *elf, Elf_Data *section, uint64_t address)
{
	const unsigned char *identity = (const unsigned char *)elf_getident(elf, NULL);
	const uint64_t bias = address - (uintptr_t)section->d_buf;
	Dwarf_CFI_Entry entry, common;
	struct encodings encodings;
	Dwarf_Off next, unused;

	if (libdw_cfi_load(NULL))
		return;
	for (Dwarf_Off at = 0;
	     !libdw_cfi.dwarf_next_cfi(identity, section, true, at, &next, &entry); at = next) {
		if (dwarf_cfi_cie_p(&entry) ||
		    libdw_cfi.dwarf_next_cfi(identity, section, true, entry.fde.CIE_pointer,
					     &unused, &common) ||
		    !dwarf_cfi_cie_p(&common))
			continue;
		const struct reader data = { code, (uintptr_t)common.cie.augmentation_data + bias,
					     false };

		if (read_encodings(data, common.cie.augmentation, &encodings))
			read_entry(code, (uintptr_t)entry.fde.start + bias, encodings);
	}
}

/* The table has a row for each stretch of calls: its start, length, landing pad and action. */
bool eh_frame_landing_pads(const struct code *code, const struct code_range *entry,
			   address_list *pads)
{
	struct reader reader = { code, entry->exception_table, false };
	uint8_t encoding = (uint8_t)read_fixed(&reader, 1);
	const uint64_t base =
		encoding == DW_EH_PE_omit ? entry->start : read_pointer(&reader, encoding);

	if (read_fixed(&reader, 1) != DW_EH_PE_omit)
		read_uleb128(&reader); /* where the types are */
	encoding = (uint8_t)read_fixed(&reader, 1);
	const uint64_t size = read_uleb128(&reader), first = reader.address;

	while (!reader.failed && reader.address - first < size) {
		read_form(&reader, encoding);
		read_form(&reader, encoding);
		const uint64_t pad = read_form(&reader, encoding);

		read_uleb128(&reader);
		if (pad && !reader.failed)
			*VEC_PUSH(*pads) = base + pad;
	}
	return !reader.failed;
}
