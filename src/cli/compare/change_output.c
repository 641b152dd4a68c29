#include "cli/compare/change_output.h"

#include "compare/changes_export.h"
#include "compare/changes_page.h"
#include "output/page.h"

int change_output_open(struct change_output *output, struct error *error)
{
	int code = 0;

	if (output->export_path)
		code = outfile_open(&output->export, output->export_path, false, stdout, error);
	if (code || output->quiet)
		return code;
	/* A reader of the export would choke on the table. */
	return outfile_open(&output->table, output->table_path ? output->table_path : "-", false,
			    output->export.stream == stdout ? stderr : stdout, error);
}

void change_output_write(struct change_output *output, const struct changes *changes)
{
	if (output->table.stream) {
		struct page page = page_for(output->table.stream);
		struct error told_at_close;

		outfile_begin(&output->table);
		changes_page(&page, changes, output->full);
		page_print(&page, output->table.stream, &told_at_close);
		outfile_flush(&output->table);
		page_free(&page);
	}
	if (output->export.stream) {
		outfile_begin(&output->export);
		changes_export(changes, output->export.stream);
	}
}

int change_output_close(struct change_output *output, int status, struct error *error)
{
	const int table_code = outfile_close(&output->table, error);
	const int export_code = outfile_close(&output->export, error);

	return export_code ? export_code : table_code ? table_code : status;
}
