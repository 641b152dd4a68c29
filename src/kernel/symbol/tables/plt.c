#include "kernel/symbol/tables/plt.h"

#include <string.h>
#include <sys/param.h>

enum {
	SLOTS_MAX = 1 << 20,
	NAME_LENGTH_MAX = 4096,
	NAME_BYTES_MAX = 64 << 20, /* of all stubs of a file */
};

struct named_address {
	uint64_t address;
	const char *name;
};

typedef VEC(struct named_address) named_address_list;

/* A stub jumps through a slot of the GOT, and the relocation of that slot tells where to. */
struct stub_reader {
	struct elf_file *file;
	elf_symbol_list *symbols;
	named_address_list ifuncs, slots;
	size_t name_bytes;
};

struct stub_form {
	size_t alignment, size_max;
	/* If a stub starts at `code`, gives its slot and returns its length up to there, else 0. */
	size_t (*decode)(const uint8_t *code, uint64_t address, uint64_t *slot);
};

enum {
	DECODED_BYTES_MAX = 24
};

static size_t decode_x86_64(const uint8_t *code, uint64_t address, uint64_t *slot)
{
	static const uint8_t endbr64[] = { 0xf3, 0x0f, 0x1e, 0xfa }, mov_r11d[] = { 0x41, 0xbb },
			     bnd = 0xf2, jmp_rip[] = { 0xff, 0x25 };
	int32_t distance;
	size_t at = 0;

	if (!memcmp(code, endbr64, sizeof(endbr64)))
		at += sizeof(endbr64);
	if (!memcmp(code + at, mov_r11d, sizeof(mov_r11d))) /* as mold passes the stub's number */
		at += sizeof(mov_r11d) + sizeof(uint32_t);
	at += code[at] == bnd;
	if (memcmp(code + at, jmp_rip, sizeof(jmp_rip)) != 0)
		return 0;
	memcpy(&distance, code + at + sizeof(jmp_rip), sizeof(distance));
	at += sizeof(jmp_rip) + sizeof(distance);
	*slot = address + at + (uint64_t)(int64_t)distance;
	return at;
}

/* Perhaps `bti c`, and then `adrp x16, PAGE; ldr x17, [x16, OFFSET]`. */
static size_t decode_arm64(const uint8_t *code, uint64_t address, uint64_t *slot)
{
	const uint64_t sign = 1 << 20;
	uint32_t words[3];

	memcpy(words, code, sizeof(words));
	const size_t first = words[0] == 0xd503245f;
	const uint32_t adrp = words[first], ldr = words[first + 1];
	const uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);

	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return 0;
	*slot = (((address + 4 * first) >> 12) + (pages ^ sign) - sign) << 12 |
		(uint64_t)(ldr >> 10 & 0x1ff) * 8;
	return 4 * (first + 2);
}

static int compare_addresses(const void *a, const void *b)
{
	const struct named_address *left = a, *right = b;

	return (left->address > right->address) - (left->address < right->address);
}

static struct named_address *find(const named_address_list *list, uint64_t address)
{
	return list->len ? bsearch(&(struct named_address){ address, NULL }, list->at, list->len,
				   sizeof(*list->at), compare_addresses)
			 : NULL;
}

/* Of aliases, the one that is found gets the shortest name: memcpy, not __new_memcpy. */
static void collect_ifuncs(struct stub_reader *reader)
{
	VEC_EACH(symbol, *reader->symbols)
		if (symbol->type == STT_GNU_IFUNC && symbol->defined)
			*VEC_PUSH(reader->ifuncs) =
				(struct named_address){ symbol->address, symbol->name };
	VEC_SORT(reader->ifuncs, compare_addresses);
	VEC_EACH(alias, reader->ifuncs) {
		struct named_address *found = find(&reader->ifuncs, alias->address);

		if (strnlen(alias->name, NAME_LENGTH_MAX) < strnlen(found->name, NAME_LENGTH_MAX))
			found->name = alias->name;
	}
}

static void note_slot(void *context, const struct elf_relocation *relocation)
{
	struct stub_reader *reader = context;
	const struct named_address *ifunc = relocation->kind == RELOCATION_IFUNC
						    ? find(&reader->ifuncs, relocation->addend)
						    : NULL;
	const char *name = ifunc ? ifunc->name : relocation->import;

	if (name && *name && reader->slots.len < SLOTS_MAX)
		*VEC_PUSH(reader->slots) = (struct named_address){ relocation->place, name };
}

static void add_stub(struct stub_reader *reader, uint64_t address, uint64_t size, uint64_t slot)
{
	const struct named_address *target = find(&reader->slots, slot);

	if (!target || reader->name_bytes > NAME_BYTES_MAX)
		return;
	const char *name = elf_file_keep_name(reader->file, target->name, NAME_LENGTH_MAX, "@plt");

	reader->name_bytes += strlen(name) + 32;
	*VEC_PUSH(*reader->symbols) = (struct elf_symbol){
		.name = name, .address = address, .size = size, .type = STT_FUNC, .defined = true
	};
}

/* Linkers differ in the size of a stub, and not all state it, so one reaches up to the next. */
static void add_section(struct stub_reader *reader, const struct stub_form *form, const char *name)
{
	const struct elf_bytes code = elf_file_loaded_section(reader->file, name);
	uint64_t slot = 0, next_slot;
	size_t start = 0;

	for (size_t at = 0; at < code.size;) {
		uint8_t padded[DECODED_BYTES_MAX] = { 0 };

		memcpy(padded, code.at + at, MIN(sizeof(padded), code.size - at));
		const size_t length = form->decode(padded, code.address + at, &next_slot);

		if (length) {
			if (slot)
				add_stub(reader, code.address + start,
					 MIN(at - start, form->size_max), slot);
			start = at;
			slot = next_slot;
		}
		at += roundup(MAX(length, 1), form->alignment);
	}
	if (slot)
		add_stub(reader, code.address + start, MIN(code.size - start, form->size_max),
			 slot);
}

const char *const plt_sections[PLT_SECTIONS] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };

void plt_add_stubs(struct elf_file *file, elf_symbol_list *symbols)
{
	static const struct stub_form x86_64 = { 8, 16, decode_x86_64 },
				      arm64 = { 4, 24, decode_arm64 };
	const uint16_t machine = file->header.e_machine;
	struct stub_reader reader = { .file = file, .symbols = symbols };

	if (machine != EM_X86_64 && machine != EM_AARCH64)
		return;
	collect_ifuncs(&reader);
	elf_file_relocations(file, note_slot, &reader);
	VEC_SORT(reader.slots, compare_addresses);
	for (size_t i = 0; i < PLT_SECTIONS; i++)
		add_section(&reader, machine == EM_X86_64 ? &x86_64 : &arm64, plt_sections[i]);
	VEC_FREE(reader.ifuncs);
	VEC_FREE(reader.slots);
}
