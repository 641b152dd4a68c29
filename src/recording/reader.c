#include "recording/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>
#include <zlib.h>

#include "base/queue.h"
#include "base/text.h"
#include "recording/format.h"
#include "recording/late_names.h"
#include "recording/limits.h"

struct reader {
	FILE *file;
	FILE *pipe; /* if `file` is a copy of a part of it, and it has more */
	const char *name;
	uint64_t next_block;
	struct reader_position at;
	byte_list packed, records;
	uint32_t format;
	struct format1 format1;
	struct late_names late;
	bool looked_ahead;
	uint64_t foreseen; /* the offset of the first block that was not searched for late names */
	struct reader_pipe_use pipe_use;
};

static int read_failed(const struct reader *reader, struct error *error)
{
	if (errno != EISDIR)
		return error_from_errno(error, "cannot read '%s'", reader->name);
	error_describe(error, "'%s' is not an evtop recording: it is a directory", reader->name);
	error_advise(error, "Name a file in it, such as %s/" RECORDING_DEFAULT_PATH ".",
		     reader->name);
	return -EISDIR;
}

static int read_head(struct reader *reader, struct error *error)
{
	struct file_head head = { 0 };
	size_t size;

	if (!reader->file) {
		const int code = error_from_errno(error, "cannot open '%s'", reader->name);

		if (code == -ENOENT)
			error_advise(error, "Name a recording, or make one with evtop record.");
		if (code == -EACCES)
			error_advise(
				error,
				"A new recording is for its owner alone, who can share it with chmod or chown.");
		return code;
	}
	if (isatty(fileno(reader->file)))
		return error_set(error, EINVAL, "'%s' is not an evtop recording: it is a terminal",
				 reader->name);
	size = fread(&head, 1, sizeof(head), reader->file);
	reader->at.block = reader->next_block = size;
	reader->format = head.format;
	return ferror(reader->file) ? read_failed(reader, error)
				    : format_identify(reader->name, &head, size, error);
}

int reader_open(struct reader **opened, const char *path, struct error *error)
{
	struct reader *reader = alloc_array(1, sizeof(*reader));
	int code;

	reader->name = text_equal(path, "-") ? "standard input" : path;
	reader->file = text_equal(path, "-") ? stdin : fopen(path, "re");
	code = read_head(reader, error);
	if (code)
		reader_free(reader);
	*opened = code ? NULL : reader;
	return code;
}

void reader_use_pipe(struct reader *reader, struct reader_pipe_use use)
{
	reader->pipe_use = use;
}

static void close_input(FILE *file)
{
	if (file && file != stdin)
		fclose(file);
}

void reader_free(struct reader *reader)
{
	if (!reader)
		return;
	close_input(reader->file);
	close_input(reader->pipe);
	VEC_FREE(reader->packed);
	VEC_FREE(reader->records);
	format1_free(&reader->format1);
	late_names_free(&reader->late);
	free(reader);
}

static int damaged(const struct reader *reader, const char *how, struct error *error)
{
	return error_set(error, EBADMSG, "'%s' is damaged in the block at byte %" PRIu64 ": %s",
			 reader->name, reader->at.block, how);
}

/* Returns 1, 0 if the file ends first, or -errno. */
static int take(struct reader *reader, void *bytes, size_t size, struct error *error)
{
	size_t got = fread(bytes, 1, size, reader->file);

	if (got < size && reader->pipe && !ferror(reader->file)) {
		fclose(reader->file);
		reader->file = reader->pipe;
		reader->pipe = NULL;
		got += fread((char *)bytes + got, 1, size - got, reader->file);
	}
	if (got == size)
		return 1;
	return ferror(reader->file) ? read_failed(reader, error) : 0;
}

static int unpack(struct reader *reader, const struct block_head *head, struct error *error)
{
	uLongf size = head->size;

	if (format_crc(reader->packed.at, head->packed_size) != head->packed_crc)
		return damaged(reader, "its data do not match their checksum", error);
	VEC_RESIZE(reader->records, size);
	if (uncompress(reader->records.at, &size, reader->packed.at, head->packed_size) != Z_OK ||
	    size != head->size) {
		reader->records.len = 0;
		return damaged(reader, "its data do not unpack", error);
	}
	if (reader->format == 1)
		format1_translate(&reader->format1, &reader->records,
				  head->offset == sizeof(struct file_head));
	reader->next_block += sizeof(*head) + head->packed_size;
	return 1;
}

/* Returns as take() does. */
static int load_block(struct reader *reader, struct error *error)
{
	struct block_head head;
	int code;

	reader->at.block = reader->next_block;
	reader->at.within = 0;
	reader->at.format1 = reader->format1.counts;
	reader->records.len = 0;
	if ((code = take(reader, &head, sizeof(head), error)) <= 0)
		return code;
	if (head.crc != HEAD_CRC(&head))
		return damaged(reader, "its head does not match its checksum", error);
	if (head.offset != reader->at.block)
		return damaged(reader, "it belongs elsewhere, so a part is missing or repeated",
			       error);
	if (head.size > BLOCK_SIZE_MAX || head.packed_size > BLOCK_SIZE_MAX)
		return damaged(reader, "it is larger than a block may be", error);
	VEC_RESIZE(reader->packed, head.packed_size);
	code = take(reader, reader->packed.at, head.packed_size, error);
	return code <= 0 ? code : unpack(reader, &head, error);
}

static int next_in_file(struct reader *reader, const struct record **record, struct error *error)
{
	for (;;) {
		const size_t left = reader->records.len - reader->at.within;
		struct record *head;

		if (!left) {
			const int code = load_block(reader, error);

			if (code <= 0)
				return code;
			continue;
		}
		head = (void *)(reader->records.at + reader->at.within);
		if (!format_fits(head, left))
			return damaged(reader, "a record has an impossible size", error);
		reader->at.within += head->size;
		if (format_knows(head->type)) {
			format_scrub(head);
			*record = head;
			return 1;
		}
	}
}

/* Puts what comes next in a pipe in a temporary file, which can be read twice. */
static bool save_rest(struct reader *reader)
{
	FILE *copy = tmpfile();
	uint64_t room = reader->pipe_use.copy_bytes_max;
	char bytes[BUFSIZ];
	size_t size;

	if (!copy)
		return false;
	while ((size = fread(bytes, 1, MIN(sizeof(bytes), room), reader->file)) &&
	       fwrite(bytes, 1, size, copy) == size)
		room -= size;
	const bool whole = !ferror(reader->file) && !ferror(copy) && !fseeko(copy, 0, SEEK_SET);

	if (room)
		close_input(reader->file);
	else
		reader->pipe = reader->file;
	reader->file = copy;
	return whole;
}

/* Damage ends the search without a word, since it is reported once the reader gets there. */
static int gather_late_names(struct reader *reader, struct error *error)
{
	struct reader ahead = { .name = reader->name,
				.next_block = reader->next_block,
				.at = reader->at,
				.records = reader->records,
				.format = reader->format };
	const struct record *record;
	struct error ignored;

	reader->looked_ahead = true;
	const bool is_pipe = ftello(reader->file) < 0;

	if (is_pipe && !reader->pipe_use.copy_bytes_max)
		return 0;
	if (is_pipe && !save_rest(reader))
		return error_from_errno(
			error,
			"cannot keep the rest of '%s' in /tmp, to look for the names of generated code",
			reader->name);
	const off_t start = ftello(reader->file);

	ahead.file = reader->file;
	VEC_UNSHARE(ahead.records);
	while (next_in_file(&ahead, &record, &ignored) > 0)
		if (record->type == RECORD_LATE_NAME)
			late_names_add(&reader->late, record);
	reader->foreseen = reader->pipe ? ahead.next_block : UINT64_MAX;
	VEC_FREE(ahead.packed);
	VEC_FREE(ahead.records);
	return fseeko(reader->file, start, SEEK_SET) ? read_failed(reader, error) : 0;
}

static void warn_if_missed(struct reader *reader, const struct record *head)
{
	const struct record_late_name *name = (const void *)head;

	if (!reader->pipe_use.warnings || reader->at.block < reader->foreseen ||
	    head->size <= sizeof(*name) || !name->function[0])
		return;
	fputs("evtop: some generated code is [unknown], since its name came too late in the pipe. A file gives every name.\n",
	      reader->pipe_use.warnings);
	reader->pipe_use.warnings = NULL;
}

int reader_next(struct reader *reader, const struct record **record, struct error *error)
{
	const uint64_t awaited_ns = reader->at.awaited_ns;
	int code;

	reader->at.awaited_ns = 0;
	if (awaited_ns && !reader->looked_ahead && (code = gather_late_names(reader, error)))
		return code;
	if (awaited_ns &&
	    (*record = late_names_find(&reader->late, reader->at.frames, awaited_ns - 1)))
		return 1;
	if ((code = next_in_file(reader, record, error)) <= 0)
		return code;
	if ((*record)->type == RECORD_LATE_NAME)
		warn_if_missed(reader, *record);
	if ((*record)->type != RECORD_FRAME)
		return code;
	reader->at.frames++;
	if ((*record)->flags & FRAME_AWAITED)
		reader->at.awaited_ns = (*record)->time_ns + 1;
	return code;
}

int reader_apply(struct reader *reader, struct model *model, const struct record *record,
		 struct error *error)
{
	const char *excess;
	char how[64];

	reader->at.work += limits_work(model, record);
	if (model_apply(model, record)) {
		TEXT_FORMAT(how, "a record of type %u makes no sense there", record->type);
		return damaged(reader, how, error);
	}
	excess = limits_exceeded(model, reader->at.work, reader->next_block);
	if (!excess)
		return 0;
	return error_set(error, EFBIG,
			 "'%s' is beyond evtop's limits: by byte %" PRIu64 " it has %s",
			 reader->name, reader->next_block, excess);
}

struct reader_position reader_tell(const struct reader *reader)
{
	return reader->at;
}

int reader_seek(struct reader *reader, struct reader_position position, struct error *error)
{
	int code = 0;

	if (!position.within || position.block != reader->at.block || !reader->records.len) {
		if (fseeko(reader->file, (off_t)position.block, SEEK_SET))
			return error_from_errno(error, "cannot move about in '%s'", reader->name);
		reader->at = position;
		reader->at.within = 0;
		reader->format1.counts = position.format1;
		reader->next_block = position.block;
		reader->records.len = 0;
		code = position.within ? load_block(reader, error) : 0;
	}
	if (code < 0)
		return code;
	if (position.within > reader->records.len)
		return damaged(reader, "it has changed while it was being read", error);
	reader->at = position;
	return 0;
}

void reader_describe_cut(const char *path, struct error *error)
{
	error_describe(
		error,
		"'%s' stops short: it was cut, or evtop was killed, ran out of space or is still recording",
		path);
}

int reader_refuse_empty(const char *path, struct error *error)
{
	return error_set(error, ENODATA, "'%s' is incomplete: it ends before its first reading",
			 path);
}
