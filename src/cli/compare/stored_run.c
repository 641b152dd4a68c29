#include "cli/compare/stored_run.h"

#include <errno.h>
#include <string.h>

#include "base/buffer.h"
#include "base/text.h"
#include "compare/document.h"
#include "output/export/export.h"
#include "recording/format.h"
#include "recording/limits.h"
#include "recording/reader.h"

enum {
	EXPORT_MIB_MAX = 256, /* its tree takes about ten times that */
	HEAD_SIZE = 512,
};

static int read_recording(json_object **export, const char *path, struct error *error)
{
	struct model model = { 0 };
	const struct record *record;
	struct reader *reader = NULL;
	int code = reader_open(&reader, path, error);

	while (!code && (code = reader_next(reader, &record, error)) > 0)
		code = reader_apply(reader, &model, record, error);
	if (!code && !model.readings)
		code = reader_refuse_empty(path, error);
	if (!code && !limits_allow_export(&model)) {
		code = error_set(error, EFBIG, "'%s' has too many waits with stacks to compare",
				 path);
		error_advise(error, "Record a shorter run, or leave out --why.");
	}
	if (!code)
		*export = export_make(&model);
	model_free(&model);
	reader_free(reader);
	return code;
}

/* What follows any byte order mark and white space must open an object. */
static int check_head(const char *name, const char *head, size_t size, struct error *error)
{
	if (head[strspn(head, "\xef\xbb\xbf \t\r\n")] == '{')
		return 0;
	if (text_starts_with(head, "\xff\xfe") || text_starts_with(head, "\xfe\xff")) {
		error_describe(error, "'%s' was saved as UTF-16, and an export is UTF-8", name);
		error_advise(error, "Convert it with: iconv -f UTF-16 -t UTF-8");
		return -EILSEQ;
	}
	const int code = format_identify(name, head, size, error);
	const struct error found = *error;

	if (!code) {
		error_describe(error, "'%s' is a recording in a pipe, which diff cannot read",
			       name);
		error_advise(error, "Save it in a file first.");
	} else if (text_starts_with(found.remedy, "Make one")) {
		error_advise(error, "Give the file that evtop record or --export-json wrote.");
	}
	return code ? code : -ESPIPE;
}

static int read_text(buffer *text, FILE *file, const char *name, struct error *error)
{
	char block[1 << 16] = "";
	size_t size = fread(block, 1, HEAD_SIZE, file);
	int code = ferror(file) ? 0 : check_head(name, block, size, error);

	for (; !code && size; size = fread(block, 1, sizeof(block), file)) {
		buffer_put_bytes(text, block, size);
		if (text->len <= (size_t)EXPORT_MIB_MAX << 20)
			continue;
		code = error_set(error, EFBIG, "'%s' is larger than %d MiB", name, EXPORT_MIB_MAX);
		error_advise(error,
			     "Drop what diff does not read, with: jq 'del(.tasks, .processes, "
			     "(.. | .stack?, .by_stack?, .instances?))'");
	}
	return code || !ferror(file) ? code : error_from_errno(error, "cannot read '%s'", name);
}

int stored_run_read(json_object **export, const char *path, struct error *error)
{
	const bool standard = text_equal(path, "-");
	const char *name = standard ? "standard input" : path;
	buffer text = { 0 };
	FILE *file;
	int code;

	if (!standard && format_is_recording_at(path))
		return read_recording(export, path, error);
	if (!(file = standard ? stdin : fopen(path, "re")))
		return error_from_errno(error, "cannot open '%s'", path);
	if (!(code = read_text(&text, file, name, error)))
		code = document_parse(export, name, text.at, text.len, error);
	if (!standard)
		fclose(file);
	VEC_FREE(text);
	return code;
}
