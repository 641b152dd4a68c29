#include "kernel/symbol/tables/go_table.h"

#include <string.h>
#include <sys/param.h>

/* What differs between versions of Go. */
struct go_layout {
	uint32_t magic;
	size_t flags_at, fixed_size;    /* in the record of a function */
	size_t call_size, call_name_at; /* of an inlined call; its place follows its name */
	size_t function_data_word;      /* of the module, up to Go 1.25 */
};

static const struct go_layout layouts[] = {
	{ 0xfffffff0, 37, 40, 20, 12, 38 }, /* Go 1.18 and 1.19 */
	{ 0xfffffff1, 41, 44, 16, 4, 40 },  /* since Go 1.20 */
};

/* Words of the runtime's `moduledata`. */
enum {
	MODULE_HEADER = 0,
	MODULE_NAMES = 1,
	MODULE_CODE_END = 21,
	MODULE_TEXT = 22,
	MODULE_WORDS = 48,
};

/* Words of the table's header, after its first 8 bytes. All but the first are offsets from it. */
enum {
	HEADER_FUNCTIONS = 0,
	HEADER_NAMES = 3,
	HEADER_UNIT_FILES,
	HEADER_FILE_NAMES,
	HEADER_VALUES,
	HEADER_INDEX,
	HEADER_BYTES_MAX = 256,
};

/* Offsets in the record of a function. Two lists follow it: of value tables, and of other data. */
enum {
	FUNCTION_NAME = 4,
	FUNCTION_FRAME_SIZES = 16,
	FUNCTION_FILES = 20,
	FUNCTION_LINES = 24,
	FUNCTION_VALUE_TABLES = 28,
	FUNCTION_UNIT = 32,
};

enum {
	FLAG_OUTERMOST = 1,
	FLAG_CHANGES_STACK = 2,
	FLAG_ASSEMBLY = 4,
	VALUE_TABLE_OF_INLINING = 2,
	DATA_OF_INLINING = 3,
	INDEX_ENTRY_SIZE = 8, /* where a function starts, and where its record is */
	FUNCTIONS_MAX = 1 << 21,
	NAME_SIZE_MAX = 8192,
	FRAME_SIZE_MAX = 1 << 30,
	INLINING_DEPTH_MAX = 64,
	STEPS_MAX = 1 << 18, /* through one value table */
};

static struct elf_bytes bytes_from(struct elf_bytes bytes, uint64_t offset)
{
	return offset < bytes.size ? (struct elf_bytes){ bytes.at + offset, bytes.size - offset,
							 bytes.address + offset }
				   : (struct elf_bytes){ 0 };
}

/* Little-endian, and 0 past the end. */
static uint64_t number_at(struct elf_bytes bytes, uint64_t offset, size_t size)
{
	uint64_t number = 0;

	if (offset < bytes.size && size <= bytes.size - offset)
		memcpy(&number, bytes.at + offset, size);
	return number;
}

static uint64_t u32_at(struct elf_bytes bytes, uint64_t offset)
{
	return number_at(bytes, offset, sizeof(uint32_t));
}

static const char *text_at(struct elf_bytes bytes, uint64_t offset)
{
	const struct elf_bytes text = bytes_from(bytes, offset);

	return text.size && *text.at && memchr(text.at, 0, MIN(text.size, NAME_SIZE_MAX))
		       ? (const char *)text.at
		       : NULL;
}

static uint64_t start_of(const struct go_table *table, size_t number)
{
	return u32_at(table->index, number * INDEX_ENTRY_SIZE);
}

static struct elf_bytes record_of(const struct go_table *table, size_t number)
{
	return bytes_from(table->index, u32_at(table->index, number * INDEX_ENTRY_SIZE + 4));
}

/* Data of the program, as the loader would leave it. */
struct relocated {
	uint8_t *copy;
	struct elf_bytes bytes;
	size_t word_size;
};

static void relocate(void *context, const struct elf_relocation *relocation)
{
	const struct relocated *data = context;
	const uint64_t offset = relocation->place - data->bytes.address;

	if (relocation->kind == RELOCATION_RELATIVE && offset < data->bytes.size &&
	    data->word_size <= data->bytes.size - offset)
		memcpy(data->copy + offset, &relocation->addend, data->word_size);
}

static uint64_t word_of(struct elf_bytes words, size_t number, size_t word_size)
{
	return number_at(words, number * word_size, word_size);
}

/* Since Go 1.26 the end of the table's section follows it, in a module that keeps changing. */
static uint64_t function_data_address(const struct elf_file *file, const struct go_layout *layout,
				      struct elf_bytes module, size_t word_size)
{
	const struct elf_bytes section = elf_file_loaded_section(file, ".gopclntab");

	if (!elf_file_section(file, ".go.module"))
		return word_of(module, layout->function_data_word, word_size);
	for (size_t word = MODULE_TEXT; section.size && word < MODULE_WORDS; word++)
		if (word_of(module, word + 1, word_size) == section.address + section.size &&
		    word_of(module, word, word_size) - section.address < section.size)
			return word_of(module, word, word_size);
	return 0;
}

static struct go_table table_of(const struct elf_file *file, struct elf_bytes module,
				size_t word_size)
{
	const struct elf_bytes header =
		elf_file_bytes_at(file, word_of(module, MODULE_HEADER, word_size));
	const struct elf_bytes words = bytes_from(header, 8);
	struct go_table table = {
		.text = word_of(module, MODULE_TEXT, word_size),
		.functions = word_of(words, HEADER_FUNCTIONS, word_size),
		.instruction_size = (uint8_t)number_at(header, 6, 1),
		.names = bytes_from(header, word_of(words, HEADER_NAMES, word_size)),
		.unit_files = bytes_from(header, word_of(words, HEADER_UNIT_FILES, word_size)),
		.file_names = bytes_from(header, word_of(words, HEADER_FILE_NAMES, word_size)),
		.values = bytes_from(header, word_of(words, HEADER_VALUES, word_size)),
		.index = bytes_from(header, word_of(words, HEADER_INDEX, word_size)),
	};

	for (size_t i = 0; i < ARRAY_LEN(layouts); i++)
		if (u32_at(header, 0) == layouts[i].magic)
			table.layout = &layouts[i];
	if (!table.layout || number_at(header, 7, 1) != word_size ||
	    table.names.address != word_of(module, MODULE_NAMES, word_size) ||
	    table.functions > MIN(FUNCTIONS_MAX, table.index.size / INDEX_ENTRY_SIZE))
		return (struct go_table){ 0 };
	const uint64_t code_size = start_of(&table, table.functions);

	/* A linker that has moved parts of a huge program apart would make every name wrong. */
	if (table.text + code_size != word_of(module, MODULE_CODE_END, word_size) ||
	    code_size > elf_file_bytes_at(file, table.text).size)
		return (struct go_table){ 0 };
	table.function_data = elf_file_bytes_at(
		file, function_data_address(file, table.layout, module, word_size));
	return table;
}

/*
 * The table may have no section of its own, and since Go 1.26 does not say where the code is. The
 * module tells both. It starts with the addresses of the header and of the names just after that.
 */
struct go_table go_table_find(const struct elf_file *file)
{
	struct relocated data = { .bytes = elf_file_loaded_section(file, ".go.module"),
				  .word_size = gelf_getclass(file->elf) == ELFCLASS32 ? 4 : 8 };
	struct go_table table = { 0 };

	if (!data.bytes.size)
		data.bytes = elf_file_loaded_section(file, ".noptrdata");
	if (!data.bytes.size || !alloc_has_room(data.bytes.size))
		return table;
	data.bytes.at = data.copy = alloc_copy(data.bytes.at, data.bytes.size);
	elf_file_relocations(file, relocate, &data);
	for (size_t at = 0; at < data.bytes.size && !table.layout; at += data.word_size) {
		const struct elf_bytes module = bytes_from(data.bytes, at);
		const uint64_t header_size = word_of(module, MODULE_NAMES, data.word_size) -
					     word_of(module, MODULE_HEADER, data.word_size);

		if (header_size && header_size <= HEADER_BYTES_MAX)
			table = table_of(file, module, data.word_size);
	}
	free(data.copy);
	return table;
}

static uint32_t take_varint(struct elf_bytes *bytes)
{
	uint32_t number = 0;

	for (unsigned shift = 0; bytes->size && shift < 32; shift += 7) {
		const uint8_t byte = *bytes->at;

		*bytes = bytes_from(*bytes, 1);
		number |= (uint32_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			break;
	}
	return number;
}

/*
 * A value table gives a number for each stretch of a function, as pairs of a change to the number
 * and a length. Returns the number at `offset`, or -1, and sets `end` to where the reading stopped.
 */
static int32_t value_at(const struct go_table *table, uint64_t value_table, uint64_t offset,
			uint64_t *end)
{
	struct elf_bytes pairs = bytes_from(table->values, value_table);
	uint32_t value = UINT32_MAX;

	*end = 0;
	for (size_t step = 0; value_table && step < STEPS_MAX; step++) {
		const uint32_t change = take_varint(&pairs);
		const uint64_t length = (uint64_t)take_varint(&pairs) * table->instruction_size;

		if ((step && !change) || !length)
			break;
		value += change & 1 ? ~(change >> 1) : change >> 1;
		*end += length;
		if (offset < *end)
			return (int32_t)value;
	}
	return -1;
}

struct go_function go_table_function(const struct go_table *table, size_t number)
{
	const struct elf_bytes record = record_of(table, number);
	const uint64_t start = start_of(table, number), next = start_of(table, number + 1);
	uint64_t size;

	if (next <= start || next > start_of(table, table->functions) || u32_at(record, 0) != start)
		return (struct go_function){ 0 };
	/* The lines end where the padding before the next function begins. */
	value_at(table, u32_at(record, FUNCTION_LINES), next - start, &size);
	return (struct go_function){
		.name = text_at(table->names, u32_at(record, FUNCTION_NAME)),
		.address = table->text + start,
		.size = size ? MIN(size, next - start) : next - start,
		.is_assembly = number_at(record, table->layout->flags_at, 1) & FLAG_ASSEMBLY,
	};
}

static struct go_position position_at(const struct go_table *table, struct elf_bytes record,
				      uint64_t offset, uint64_t name)
{
	uint64_t end;
	const int32_t file = value_at(table, u32_at(record, FUNCTION_FILES), offset, &end);
	const int32_t line = value_at(table, u32_at(record, FUNCTION_LINES), offset, &end);
	const uint64_t in_units = u32_at(record, FUNCTION_UNIT) + (uint32_t)file;
	const char *path =
		file >= 0 && in_units < table->unit_files.size / 4
			? text_at(table->file_names, u32_at(table->unit_files, 4 * in_units))
			: NULL;

	return (struct go_position){ text_at(table->names, name) ?: "", path ?: "",
				     (uint32_t)MAX(line, 0) };
}

/* Whether the instruction was inlined. If so, `call` is from where, or else empty. */
static bool find_inlined_call(const struct go_table *table, struct elf_bytes record,
			      uint64_t offset, struct elf_bytes *call)
{
	const struct go_layout *layout = table->layout;
	const struct elf_bytes lists = bytes_from(record, layout->fixed_size);
	const uint64_t value_tables = u32_at(record, FUNCTION_VALUE_TABLES);
	uint64_t end;

	if (value_tables <= VALUE_TABLE_OF_INLINING ||
	    number_at(record, layout->fixed_size - 1, 1) <= DATA_OF_INLINING)
		return false;
	const int32_t number =
		value_at(table, word_of(lists, VALUE_TABLE_OF_INLINING, 4), offset, &end);

	*call = bytes_from(table->function_data,
			   word_of(lists, value_tables + DATA_OF_INLINING, 4) +
				   (uint32_t)number * layout->call_size);
	return number >= 0;
}

bool go_table_covers(const struct go_table *table, uint64_t address)
{
	return address - table->text >= start_of(table, 0) &&
	       address - table->text < start_of(table, table->functions);
}

/* Finds the record of the function at that address, and how far into the function that is. */
static bool find_function(const struct go_table *table, uint64_t address, struct elf_bytes *record,
			  uint64_t *offset)
{
	const uint64_t in_text = address - table->text;
	size_t low = 0;

	if (!go_table_covers(table, address))
		return false;
	for (size_t high = table->functions; high - low > 1;) {
		const size_t middle = (low + high) / 2;

		if (start_of(table, middle) <= in_text)
			low = middle;
		else
			high = middle;
	}
	*record = record_of(table, low);
	*offset = in_text - start_of(table, low);
	return true;
}

bool go_table_frame(const struct go_table *table, uint64_t address, struct go_frame *frame)
{
	struct elf_bytes record;
	uint64_t offset, end;

	if (!find_function(table, address, &record, &offset))
		return false;
	const uint64_t flags = number_at(record, table->layout->flags_at, 1);

	*frame = (struct go_frame){ value_at(table, u32_at(record, FUNCTION_FRAME_SIZES), offset,
					     &end),
				    flags & FLAG_OUTERMOST, flags & FLAG_CHANGES_STACK };
	return frame->size >= 0 && frame->size < FRAME_SIZE_MAX;
}

size_t go_table_positions(const struct go_table *table, uint64_t address,
			  struct go_position *positions, size_t most)
{
	struct elf_bytes record, call;
	uint64_t offset;
	size_t count = 0;

	if (!most || !find_function(table, address, &record, &offset))
		return 0;
	for (size_t depth = 0; find_inlined_call(table, record, offset, &call); depth++) {
		if (!call.size || depth == INLINING_DEPTH_MAX)
			return 0;
		if (count < most - 1)
			positions[count++] = position_at(table, record, offset,
							 u32_at(call, table->layout->call_name_at));
		offset = u32_at(call, table->layout->call_name_at + 4);
	}
	positions[count] = position_at(table, record, offset, u32_at(record, FUNCTION_NAME));
	return count + 1;
}
