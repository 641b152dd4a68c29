#include "kernel/engine/reader/engine_reader.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "base/text.h"
#include "kernel/engine/bpf/shared/reader.h"
#include "kernel/engine/engine_private.h"
#include "kernel/engine/libbpf.h"

struct engine_reader {
	struct bpf_object *object;
	struct btf *types;
	struct reader_batch *batch;
	int program;
};

void engine_reader_close(struct engine_reader *reader)
{
	if (!reader)
		return;
	if (reader->batch)
		munmap(reader->batch, sizeof(*reader->batch));
	libbpf.btf__free(reader->types);
	libbpf.bpf_object__close(reader->object);
	free(reader);
}

static int load(struct engine_reader *reader)
{
	int code;

	if (!(reader->object = engine_open_reader_object()))
		return -errno;
	if ((code = libbpf.bpf_object__load(reader->object)))
		return code;
	const int map =
		libbpf.bpf_map__fd(libbpf.bpf_object__find_map_by_name(reader->object, ".bss"));
	void *batch =
		mmap(NULL, sizeof(*reader->batch), PROT_READ | PROT_WRITE, MAP_SHARED, map, 0);

	if (batch == MAP_FAILED)
		return -errno;
	reader->batch = batch;
	reader->program =
		libbpf.bpf_program__fd(libbpf.bpf_object__next_program(reader->object, NULL));
	return (reader->types = libbpf.btf__load_vmlinux_btf()) ? 0 : -errno;
}

int engine_reader_open(struct engine_reader **opened, struct error *error)
{
	int code = engine_check(error);

	*opened = NULL;
	if (code)
		return code;
	struct engine_reader *reader = alloc_array(1, sizeof(*reader));

	if ((code = load(reader))) {
		engine_reader_close(reader);
		return engine_explain_failure(code, error);
	}
	*opened = reader;
	return 0;
}

bool engine_reader_gather(struct engine_reader *reader, uint64_t *words, size_t count)
{
	struct reader_batch *batch = reader->batch;
	bool whole = true;

	for (size_t done = 0; done < count; done += batch->count) {
		struct bpf_test_run_opts run;

		LIBBPF_CLEAR_OPTIONS(run);
		batch->count = (uint32_t)MIN(count - done, READER_WORDS);
		memcpy(batch->words, words + done, batch->count * sizeof(*words));
		if (libbpf.bpf_prog_test_run_opts(reader->program, &run) || run.retval) {
			memset(batch->words, 0, sizeof(batch->words));
			batch->failures = 1;
		}
		memcpy(words + done, batch->words, batch->count * sizeof(*words));
		whole &= !batch->failures;
	}
	return whole;
}

static const struct btf_type *find_struct(const struct engine_reader *reader, const char *name)
{
	const int id = libbpf.btf__find_by_name_kind(reader->types, name, BTF_KIND_STRUCT);

	return id > 0 ? libbpf.btf__type_by_id(reader->types, (uint32_t)id) : NULL;
}

int engine_reader_size(const struct engine_reader *reader, const char *type)
{
	const struct btf_type *found = find_struct(reader, type);

	return found ? (int)found->size : -1;
}

int engine_reader_offset(const struct engine_reader *reader, const char *type, const char *member)
{
	const struct btf_type *found = find_struct(reader, type);

	for (uint32_t i = 0; found && i < btf_vlen(found); i++) {
		const uint32_t name = btf_members(found)[i].name_off;

		if (text_equal(libbpf.btf__name_by_offset(reader->types, name), member))
			return (int)(btf_member_bit_offset(found, i) / 8);
	}
	return -1;
}
