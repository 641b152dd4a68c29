/* A file given to `evtop report`, which is printed in each format and exported. */
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "base/queue.h"
#include "base/text.h"
#include "output/export/export.h"
#include "recording/format.h"
#include "recording/limits.h"
#include "report/script.h"
#include "tests/fuzz/fuzz.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

enum {
	RECORDS_MOST = 1 << 20, /* bytes */
	GROWTH = 64,
};

static void export_with_budgets(const struct model *model, FILE *out)
{
	static const char *const texts[] = {
		"wall <= 0",
		"page-faults <= 0",
		"cs <= 0 in compute",
		"p99 wall <= 0 in compute",
		"total wall <= 0 in getppid",
		"p50 task-clock <= 1ms in control",
	};
	judgement_list judgements = { 0 };
	budget_list budgets = { 0 };
	struct error error;

	for (size_t i = 0; i < ARRAY_LEN(texts); i++)
		REQUIRE(!budget_parse(&budgets, texts[i], &error));
	judgements_add_run(&judgements, &budgets, model);
	REQUIRE(model->ended || !judgements_all_held(&judgements));
	export_print(export_make_with(model, NULL, &judgements), out);
	VEC_FREE(judgements);
	VEC_FREE(budgets);
}

static void report_on(const char *path, const struct report_format *format,
		      struct selection selection, enum report_weight weight,
		      struct profile_style style)
{
	const struct script_style script = { .to_ns = UINT64_MAX,
					     .most_frames = UINT64_MAX,
					     .header = true };
	const struct report_request request = { path,
						format,
						selection,
						fopen("/dev/null", "we"),
						.weight = weight,
						.style = style,
						.script = &script };
	struct error error = { "", "" };
	struct model model = { 0 };
	struct reader *reader = NULL;

	if (report_check(&request, &error) || reader_open(&reader, path, &error) ||
	    report_run(&request, reader, &model, &error))
		REQUIRE(error.cause[0]);
	if (model.readings && limits_allow_export(&model))
		export_with_budgets(&model, request.out);
	model_free(&model);
	reader_free(reader);
	fclose(request.out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct selection narrow[] = {
		{ .window = "compute", .to_ns = UINT64_MAX },
		{ .window = "getppid", .to_ns = UINT64_MAX },
		{ .pid = 1, .to_ns = UINT64_MAX },
		{ .from_ns = 1000000, .to_ns = 1000000000 },
	};
	const int fd = memfd_create("input", MFD_CLOEXEC);
	char path[32];

	REQUIRE(write(fd, data, size) == (ssize_t)size);
	TEXT_FORMAT(path, "/proc/self/fd/%d", fd);
	for (size_t i = 0; report_format_at(i); i++) {
		const struct report_format *format = report_format_at(i);
		const struct selection selection =
			(size + i) % 2 ? SELECT_ALL : narrow[size % ARRAY_LEN(narrow)];

		report_on(path, format, selection, WEIGHT_SAMPLES,
			  (struct profile_style){ .callers = !i && size % 3 == 1,
						  .with_callees = !i && size % 3 });
		if (text_equal(format->name, "folded"))
			report_on(path, format, size % 2 ? SELECT_ALL : narrow[0],
				  size % 8 < 6 ? WEIGHT_WALL : WEIGHT_OFF_CPU,
				  (struct profile_style){ 0 });
	}
	report_on(path, &report_script, SELECT_ALL, WEIGHT_SAMPLES, (struct profile_style){ 0 });
	close(fd);
	return 0;
}

/* The records of all blocks up to the first that does not unpack. Returns their size. */
static size_t unpack(const uint8_t *data, size_t size, uint8_t *records)
{
	struct block_head head;
	size_t total = 0;

	for (size_t at = sizeof(struct file_head); at + sizeof(head) <= size;) {
		uLongf room = RECORDS_MOST - total;

		memcpy(&head, data + at, sizeof(head));
		at += sizeof(head);
		if (head.packed_size > size - at ||
		    uncompress(records + total, &room, data + at, head.packed_size) != Z_OK)
			break;
		total += room;
		at += head.packed_size;
	}
	return total;
}

/* Keeps the file's head, and puts one sound block after it. Returns 0 if that does not fit. */
static size_t pack(const uint8_t *records, size_t size, uint8_t *data, size_t most)
{
	struct block_head head = { .offset = sizeof(struct file_head), .size = (uint32_t)size };
	const size_t start = head.offset + sizeof(head);
	uLongf room = most - start;

	if (most < start || compress2(data + start, &room, records, size, Z_BEST_SPEED) != Z_OK)
		return 0;
	head.packed_size = (uint32_t)room;
	head.packed_crc = format_crc(data + start, room);
	head.crc = HEAD_CRC(&head);
	memcpy(data + head.offset, &head, sizeof(head));
	return start + room;
}

/* One of the records, each as likely as the next, or NULL. */
static struct record *pick(uint8_t *records, size_t size, unsigned *seed)
{
	struct record *picked = NULL;
	int seen = 0;

	for (size_t at = 0; at + sizeof(*picked) <= size;) {
		struct record *record = (void *)(records + at);

		if (record->size < sizeof(*record) || record->size % 8 || record->size > size - at)
			break;
		if (rand_r(seed) % ++seen == 0)
			picked = record;
		at += record->size;
	}
	return picked;
}

/* Drops, repeats, resizes or changes the record, and returns the size of them all. */
static size_t alter(const uint8_t *records, size_t size, struct record *record, unsigned *seed)
{
	uint8_t *start = (uint8_t *)record;
	const size_t old = record->size, rest = size - (size_t)(start - records) - old;
	const size_t word = (size_t)rand_r(seed) % (old / 8) * 8;
	const size_t sizes[] = { 0, 2 * old, old + GROWTH, word + 8 };
	const size_t choice = (size_t)rand_r(seed) % (4 * ARRAY_LEN(sizes));
	const size_t new = choice < ARRAY_LEN(sizes) ? sizes[choice] : old;

	memmove(start + new, start + old, rest);
	if (choice == 1) {
		memcpy(start + old, start, old);
	} else if (new) {
		/* Most of a record is text. The numbers are at its ends. */
		const size_t near_end = rand_r(seed) % 2 ? word % 64 : old - 8 - word % 128;

		if (new == old)
			LLVMFuzzerMutate(start + (rand_r(seed) % 2 ? word : near_end), 8, 8);
		record->size = (uint32_t) new;
	}
	return size - old + new;
}

/* Checksums would stop nearly every blind change at the door. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
	uint8_t *records = alloc_array(2 * RECORDS_MOST + GROWTH, 1);
	const size_t length = unpack(data, size, records);
	struct record *record = rand_r(&seed) % 16 ? pick(records, length, &seed) : NULL;
	const size_t packed =
		record ? pack(records, alter(records, length, record, &seed), data, most) : 0;

	free(records);
	return packed ? packed : LLVMFuzzerMutate(data, size, most);
}
