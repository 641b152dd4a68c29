#include "explain/vendor_page.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "explain/compose.h"

/* libpfm ends only some of its descriptions with a full stop. */
static void write_sentence(struct page *page, size_t indent, const char *lead, const char *text)
{
	if (!*text)
		return;
	char *sentence =
		alloc_printf("%s%s%s", lead, text, text[strlen(text) - 1] == '.' ? "" : ".");

	compose_prose(page, PAGE_TEXT, indent, sentence);
	free(sentence);
}

void vendor_page_write_meaning(struct page *page, const struct vendor_description *vendor,
			       size_t indent)
{
	write_sentence(page, indent, "", vendor->meaning);
	write_sentence(page, indent, "Unit mask ", vendor->masks_meaning);
}

void vendor_page_write(struct page *page, const struct vendor_description *vendor, size_t indent)
{
	char text[256];

	vendor_page_write_meaning(page, vendor, indent);
	compose_heading(page, "In libpfm's table");
	TEXT_FORMAT(text, "For %s, its code is `config=%#" PRIx64 "`", vendor->model,
		    vendor->config);
	if (vendor->config1)
		TEXT_APPEND(text, " with `config1=%#" PRIx64 "`", vendor->config1);
	write_sentence(page, indent, "", text);
	write_sentence(page, indent, "Other unit masks, to put after a dot: ", vendor->other_masks);
	write_sentence(page, indent, "Modifiers, each after a colon: ", vendor->modifiers);
}
