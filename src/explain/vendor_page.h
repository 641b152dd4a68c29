/* What libpfm says of a vendor event, as part of a page. */
#pragma once

#include "explain/explain.h"

void vendor_page_write_meaning(struct page *page, const struct vendor_description *vendor,
			       size_t indent);

/* That, with its code, its other unit masks and its modifiers. */
void vendor_page_write(struct page *page, const struct vendor_description *vendor, size_t indent);
