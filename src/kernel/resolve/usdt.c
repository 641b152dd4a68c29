#include "kernel/resolve/usdt.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/nearest.h"
#include "base/text.h"
#include "kernel/resolve/usdt_notes.h"
#include "kernel/resolve/window_files.h"

struct search {
	const struct window_spec *spec;
	const struct window_plan_subject *subject;
	struct window_plan_probe *probe;
	struct error *error;
	name_list providers; /* all that were seen */
	int code;            /* why the first file that has the provider would not do, or 0 */
};

static bool is_site_of(const struct usdt_site *site, const char *provider, const char *name)
{
	return usdt_notes_same_name(site->provider, provider) &&
	       (!name || usdt_notes_same_name(site->name, name));
}

static const struct usdt_site *first_site(const usdt_site_list *sites, const char *provider,
					  const char *name)
{
	VEC_EACH(site, *sites)
		if (is_site_of(site, provider, name))
			return site;
	return NULL;
}

/*
 * The kernel takes a semaphore by its place in the file, and changes it in the first writable
 * mapping of that place. If two segments share the page, as lld lays them out, that is the wrong
 * one while the program starts. The count then cannot be lowered, and the breakpoint would stay.
 */
static int place_semaphore(const struct elf_file *file, const struct usdt_site *site,
			   uint64_t *offset, struct error *error)
{
	const uint64_t page = (uint64_t)getpagesize(), size = sizeof(uint16_t);
	uint64_t earlier_end = 0;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		const uint64_t within = site->semaphore - segment.p_vaddr;

		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_W))
			continue;
		if (within >= segment.p_filesz || segment.p_filesz - within < size) {
			earlier_end =
				(segment.p_offset + segment.p_filesz + page - 1) / page * page;
			continue;
		}
		*offset = segment.p_offset + within;
		if (*offset % size || *offset > UINT32_MAX)
			break;
		if (*offset >= earlier_end)
			return 0;
		error_describe(error,
			       "the kernel cannot safely raise the semaphore of '%s': two writable "
			       "segments of '%s' share its page",
			       site->name, file->path);
		error_advise(error, "Link it with -Wl,-z,separate-loadable-segments.");
		return -ENOTSUP;
	}
	error_describe(error,
		       "the kernel cannot raise the semaphore of '%s': it is not among the "
		       "initialised data of '%s'",
		       site->name, file->path);
	error_advise(error, "Define it in the section .probes, as dtrace -G does.");
	return -ENOTSUP;
}

static int add_sites(const struct search *search, const struct elf_file *file,
		     const usdt_site_list *sites)
{
	const struct window_spec *spec = search->spec;
	int code = 0;

	VEC_EACH(site, *sites) {
		struct window_plan_site place = { .is_end = is_site_of(site, spec->provider,
								       spec->names.at[1]) };

		if (!place.is_end && !is_site_of(site, spec->provider, spec->names.at[0]))
			continue;
		if (site->semaphore &&
		    (code = place_semaphore(file, site, &place.semaphore, search->error)))
			break;
		elf_file_code_offset(file, site->address, &place.offset);
		*VEC_PUSH(search->probe->sites) = place;
	}
	return code;
}

static int refuse_probe(const struct search *search, const struct elf_file *file,
			const usdt_site_list *sites, const char *name)
{
	struct nearest nearest = { .word = name };
	name_list names = { 0 };
	char list[224], advice[512];

	for (size_t i = 0; i < sites->len; i += usdt_notes_count(sites, i)) {
		if (!is_site_of(&sites->at[i], search->spec->provider, NULL))
			continue;
		nearest_offer(&nearest, sites->at[i].name);
		*VEC_PUSH(names) = alloc_string(sites->at[i].name);
	}
	name_list_quote(&names, list, sizeof(list));
	error_describe(search->error, "no probe '%s:%s' in '%s'", search->spec->provider, name,
		       file->path);
	TEXT_FORMAT(advice, "It has %s. 'evtop list usdt:%s' shows them all.", list, file->path);
	nearest_advise(&nearest, search->error, advice);
	name_list_free(&names);
	return -ENOENT;
}

/* Several libraries may share a provider, so a file that lacks the probes does not end the search.
 */
static int search_sites(struct search *search, const struct elf_file *file,
			const usdt_site_list *sites)
{
	const struct window_spec *spec = search->spec;
	const struct usdt_site *start = first_site(sites, spec->provider, spec->names.at[0]);
	const struct usdt_site *end = first_site(sites, spec->provider, spec->names.at[1]);
	int code;

	VEC_EACH(site, *sites)
		if (!name_list_has(&search->providers, site->provider))
			*VEC_PUSH(search->providers) = alloc_string(site->provider);
	if (!start || !end) {
		if (!search->code && first_site(sites, spec->provider, NULL))
			search->code = refuse_probe(search, file, sites, spec->names.at[!!start]);
		return 0;
	}
	if (start == end)
		return error_set(search->error, EINVAL,
				 "--in: a window cannot both open and close at '%s'", start->name);
	TEXT_FORMAT(search->probe->name, "%s..%s", start->name, end->name);
	code = window_files_assign(search->probe, file, search->subject, search->error);
	return code ? code : add_sites(search, file, sites);
}

/* Only the first file has to be readable: the others are its libraries. */
static int search_file(struct search *search, const char *path, bool first)
{
	struct error ignored;
	struct elf_file file;
	int code = elf_file_open(&file, path, first ? search->error : &ignored);

	if (code == -ENOEXEC && first)
		error_advise(search->error, "Name the program or library that holds the probes, as "
					    "in usdt:BINARY:PROVIDER:START..END.");
	if (code)
		return first ? code : 0;
	usdt_site_list sites = usdt_notes_read(&file);

	code = search_sites(search, &file, &sites);
	VEC_FREE(sites);
	elf_file_close(&file);
	return code;
}

static int refuse_provider(const struct search *search, const name_list *files)
{
	struct nearest nearest = { .word = search->spec->provider };
	char list[160], advice[352] = "";

	error_describe(search->error, "no USDT provider '%s' in '%s'%s", search->spec->provider,
		       files->at[0], files->len > 1 ? ", nor in its libraries" : "");
	VEC_EACH(provider, search->providers)
		nearest_offer(&nearest, *provider);
	name_list_quote(&search->providers, list, sizeof(list));
	if (search->providers.len)
		TEXT_FORMAT(advice, "There are probes of %s.", list);
	else
		TEXT_COPY(advice, "There are no static probes at all; a build may need an option "
				  "such as --enable-dtrace.");
	if (!search->spec->binary)
		TEXT_APPEND(advice, " Name a program or library that is loaded later, as in "
				    "usdt:BINARY:PROVIDER:START..END.");
	nearest_advise(&nearest, search->error, advice);
	return -ENOENT;
}

int usdt_find(const struct window_spec *spec, const struct window_plan_subject *subject,
	      struct window_plan_probe *probe, struct error *error)
{
	struct search search = { spec, subject, probe, .error = error };
	char *wanted =
		alloc_printf("%s:%s..%s", spec->provider, spec->names.at[0], spec->names.at[1]);
	name_list files;
	int code = window_files_choose(spec->binary, subject, "usdt", wanted, &files, error);

	probe->kind = PROBE_USDT;
	for (size_t i = 0; i < files.len && !code && !probe->path; i++)
		code = search_file(&search, files.at[i], i == 0);
	if (!code && !probe->path)
		code = search.code ? search.code : refuse_provider(&search, &files);
	name_list_free(&search.providers);
	name_list_free(&files);
	free(wanted);
	return code;
}
