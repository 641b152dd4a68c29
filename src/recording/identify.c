/* Tells a recording from the files that are likely to be mistaken for one. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "recording/format.h"

#define MAGIC_SIZE (sizeof(RECORDING_MAGIC) - 1)
#define BYTES(text) text, sizeof(text) - 1
#define PERF_REMEDY "Read it with perf report. evtop reads only what evtop has recorded."
#define USUAL_REMEDY "Make one with evtop record."

static const struct stranger {
	const char *magic;
	size_t size;
	const char *what, *remedy;
} strangers[] = {
	{ BYTES("PERFILE2"), "a perf.data file", PERF_REMEDY },
	{ BYTES("2ELIFREP"), "a perf.data file", PERF_REMEDY },
	{ BYTES("PERFFILE"), "a perf.data file", PERF_REMEDY },
	{ BYTES("\x17\x08\x44tracing"), "a trace.dat file", "Read it with trace-cmd report." },
	{ BYTES("\x1f\x8b"), "compressed with gzip", "Unpack it first, with gunzip." },
	{ BYTES("\x28\xb5\x2f\xfd"), "compressed with zstd", "Unpack it first, with unzstd." },
	{ BYTES("\xfd"
		"7zXZ"),
	  "compressed with xz", "Unpack it first, with unxz." },
	{ BYTES("BZh"), "compressed with bzip2", "Unpack it first, with bunzip2." },
	{ BYTES("PK\x03\x04"), "a zip archive", "Unpack it first, with unzip." },
	{ BYTES("\x7f"
		"ELF"),
	  "an ELF program, library or core dump",
	  "To record a program, put it after evtop record." },
	{ BYTES("{"), "JSON", "Give the file of evtop record. Only evtop diff reads exports." },
};

static bool starts_as_recording(const void *start, size_t size)
{
	return size >= MAGIC_SIZE && memcmp(start, RECORDING_MAGIC, MAGIC_SIZE) == 0;
}

static bool file_starts_with(const char *path, const char magic[MAGIC_SIZE])
{
	char start[MAGIC_SIZE];
	struct stat status;
	int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode)
			 ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
			 : -1;
	const bool whole = fd >= 0 && read(fd, start, sizeof(start)) == sizeof(start);

	file_close(&fd);
	return whole && memcmp(start, magic, sizeof(start)) == 0;
}

bool format_is_recording_at(const char *path)
{
	return file_starts_with(path, RECORDING_MAGIC);
}

bool format_is_perf_data_at(const char *path)
{
	return file_starts_with(path, "PERFILE2");
}

static bool is_text(const unsigned char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (bytes[i] < '\t' || (bytes[i] > '\r' && bytes[i] < ' '))
			return false;
	return true;
}

static struct stranger recognise(const char *start, size_t size)
{
	if (!size)
		return (struct stranger){ .what = "empty", .remedy = USUAL_REMEDY };
	for (size_t i = 0; i < ARRAY_LEN(strangers); i++)
		if (size >= strangers[i].size &&
		    memcmp(start, strangers[i].magic, strangers[i].size) == 0)
			return strangers[i];
	return (struct stranger){
		.what = is_text((const void *)start, size) ? "text" : "data of an unknown kind",
		.remedy = USUAL_REMEDY,
	};
}

/* A conversion may have changed the first byte of the magic, or the line ending after it. */
static bool was_converted(const char *start, size_t size)
{
	const char *word = memmem(start, size, "evtop", 5);

	return word && word > start && (unsigned char)word[-1] > 127;
}

static bool is_known(uint32_t format)
{
	return format && format <= RECORDING_FORMAT;
}

static int check_head(const char *name, const struct file_head *head, struct error *error)
{
	if (is_known(head->format) && head->crc == HEAD_CRC(head))
		return 0;
	if (is_known(__builtin_bswap32(head->format)))
		return error_set(error, ENOTSUP,
				 "'%s' was recorded on a machine of the other byte order", name);
	if (head->format <= RECORDING_FORMAT)
		return error_set(error, EBADMSG, "'%s' is a recording whose head is damaged", name);
	error_describe(error,
		       "'%s' is a recording in format %u, and this evtop reads up to format %d",
		       name, head->format, RECORDING_FORMAT);
	error_advise(error, "Read it with a newer evtop.");
	return -ENOTSUP;
}

int format_identify(const char *name, const void *start, size_t size, struct error *error)
{
	struct stranger stranger;
	struct file_head head;

	if (size >= sizeof(head) && starts_as_recording(start, size)) {
		memcpy(&head, start, sizeof(head));
		return check_head(name, &head, error);
	}
	if (size && memcmp(start, RECORDING_MAGIC, MIN(size, MAGIC_SIZE)) == 0)
		return error_set(error, ENODATA,
				 "'%s' is an incomplete recording, cut within its head", name);
	if (was_converted(start, size)) {
		error_describe(error, "'%s' is a recording that was damaged by treating it as text",
			       name);
		error_advise(error, "Copy it again, as a binary file.");
		return -EBADMSG;
	}
	stranger = recognise(start, size);
	error_describe(error, "'%s' is not an evtop recording: it is %s", name, stranger.what);
	error_advise(error, "%s", stranger.remedy);
	return -EINVAL;
}
