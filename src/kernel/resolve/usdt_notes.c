#include "kernel/resolve/usdt_notes.h"

#include <string.h>

#include "base/text.h"

#define NOTE_OWNER "stapsdt"

enum {
	NOTE_TYPE = 3,
	NOTE_ADDRESSES = 3, /* of the site, of .stapsdt.base and of the semaphore */
};

/* 0 if there is no such section. */
static uint64_t base_address(const struct elf_file *file)
{
	const Elf_Data *base = elf_file_section(file, ".stapsdt.base");
	GElf_Shdr header;

	for (Elf_Scn *at = NULL; base && (at = elf_nextscn(file->elf, at));)
		if (gelf_getshdr(at, &header) && header.sh_size == base->d_size &&
		    elf_getdata(at, NULL) == base)
			return header.sh_addr;
	return 0;
}

/* The string at *at, which moves past it. NULL if it is empty, or does not end in time. */
static const char *take_string(const char **at, const char *end)
{
	const char *text = *at, *last = memchr(text, '\0', (size_t)(end - text));

	if (!last || last == text)
		return NULL;
	*at = last + 1;
	return text;
}

static bool read_site(const struct elf_file *file, uint64_t base, const char *at, size_t size,
		      struct usdt_site *site)
{
	const size_t word = gelf_getclass(file->elf) == ELFCLASS32 ? 4 : 8;
	const char *end = at + size;
	uint64_t addresses[NOTE_ADDRESSES] = { 0 }, offset;

	if (size < NOTE_ADDRESSES * word)
		return false;
	for (size_t i = 0; i < NOTE_ADDRESSES; i++, at += word)
		memcpy(&addresses[i], at, word);
	/* prelink moves the sections, and leaves the notes as they were. */
	const uint64_t moved = base && addresses[1] ? base - addresses[1] : 0;

	site->address = addresses[0] + moved;
	site->semaphore = addresses[2] ? addresses[2] + moved : 0;
	/* The linker may keep the note of a function that it has discarded. */
	return addresses[0] && elf_file_code_offset(file, site->address, &offset) &&
	       (site->provider = take_string(&at, end)) && (site->name = take_string(&at, end));
}

static int compare_probes(const struct usdt_site *a, const struct usdt_site *b)
{
	const int order = strcmp(a->provider, b->provider);

	return order ? order : strcmp(a->name, b->name);
}

static int compare_sites(const void *left, const void *right)
{
	const struct usdt_site *a = left, *b = right;
	const int order = compare_probes(a, b);

	return order ? order : (a->address > b->address) - (a->address < b->address);
}

/* A function from a header has a note for each file that included it, and one copy of its code. */
static void drop_repeats(usdt_site_list *sites)
{
	size_t kept = 0;

	VEC_EACH(site, *sites)
		if (!kept || compare_sites(&sites->at[kept - 1], site))
			sites->at[kept++] = *site;
	sites->len = kept;
}

usdt_site_list usdt_notes_read(const struct elf_file *file)
{
	Elf_Data *data = elf_file_section(file, ".note.stapsdt");
	const uint64_t base = data ? base_address(file) : 0;
	size_t next = 0, owner_at, body_at;
	usdt_site_list sites = { 0 };
	GElf_Nhdr note;

	while (data && (next = gelf_getnote(data, next, &note, &owner_at, &body_at))) {
		const char *bytes = data->d_buf;
		struct usdt_site site;

		if (note.n_type == NOTE_TYPE && note.n_namesz == sizeof(NOTE_OWNER) &&
		    !memcmp(bytes + owner_at, NOTE_OWNER, sizeof(NOTE_OWNER)) &&
		    read_site(file, base, bytes + body_at, note.n_descsz, &site))
			*VEC_PUSH(sites) = site;
	}
	VEC_SORT(sites, compare_sites);
	drop_repeats(&sites);
	return sites;
}

size_t usdt_notes_count(const usdt_site_list *sites, size_t first)
{
	size_t end = first + 1;

	while (end < sites->len && !compare_probes(&sites->at[first], &sites->at[end]))
		end++;
	return end - first;
}

static size_t dash_length(const char *text)
{
	return *text == '-' ? 1 : text_starts_with(text, "__") ? 2 : 0;
}

bool usdt_notes_same_name(const char *a, const char *b)
{
	while (*a && *b) {
		const size_t in_a = dash_length(a), in_b = dash_length(b);

		if (in_a && in_b) {
			a += in_a;
			b += in_b;
		} else if (*a++ != *b++) {
			return false;
		}
	}
	return *a == *b;
}

bool usdt_notes_are_pair(const struct usdt_site *start, const struct usdt_site *end)
{
	static const char *const endings[][2] = {
		{ "start", "done" },   { "start", "end" },    { "start", "stop" },
		{ "start", "finish" }, { "start", "commit" }, { "begin", "end" },
		{ "begin", "done" },   { "entry", "return" }, { "enter", "exit" },
	};
	const size_t length = strlen(start->name);

	for (size_t i = 0; i < ARRAY_LEN(endings); i++) {
		const size_t stem = length - strlen(endings[i][0]);

		if (stem <= length && text_equal(start->name + stem, endings[i][0]) &&
		    !strncmp(start->name, end->name, stem) &&
		    text_equal(end->name + stem, endings[i][1]))
			return text_equal(start->provider, end->provider);
	}
	return false;
}
