#include "event/catalog.h"

void catalog_free(struct catalog *catalog)
{
	VEC_EACH(entry, catalog->entries) {
		free(entry->name);
		free(entry->family);
		free(entry->meaning);
	}
	VEC_FREE(catalog->entries);
}

void tracepoint_format_free(struct tracepoint_format *format)
{
	VEC_FREE(format->fields);
	VEC_FREE(format->values);
}
