#include "kernel/uprobe/usdt_points.h"

#include <errno.h>

#include "kernel/uprobe/code_walk.h"

#define X86_NOP 0x90U
#define ARM64_NOP 0xd503201fU

static uint64_t address_of(const struct code_file *file, const struct window_plan_site *site)
{
	uint64_t address = 0;

	elf_file_code_address(&file->elf, site->offset, &address);
	return address;
}

/* A note can be out of date, as after a tool has rewritten the code. */
static bool is_nop(const struct code *code, uint64_t address)
{
	const bool arm64 = code->machine == CODE_ARM64;
	uint64_t bytes;

	return code_is_executable(code, address) && !(arm64 && address % 4) &&
	       code_number(code, address, arm64 ? 4 : 1, &bytes) &&
	       bytes == (arm64 ? ARM64_NOP : X86_NOP);
}

/* Whether every start leads to an end with no call or return between, and every end is led to. */
static bool share_frames(const struct code_file *file, const struct window_plan_probe *probe)
{
	address_list reached = { 0 };
	bool shared = true;

	VEC_EACH(start, probe->sites) {
		uint64_t entry = address_of(file, start);
		struct code_walk walk;
		bool ends = false;

		if (start->is_end || !shared)
			continue;
		code_walk_run(&walk, &file->code, &(address_list){ &entry, 1, 1 });
		VEC_EACH(end, probe->sites) {
			if (end->is_end &&
			    code_walk_marks(&walk, address_of(file, end)) & MARK_START) {
				address_list_add(&reached, end->offset);
				ends = true;
			}
		}
		code_walk_free(&walk);
		shared = ends;
	}
	VEC_EACH(site, probe->sites)
		shared &= (!site->is_end || address_list_has(&reached, site->offset)) &&
			  code_frame_at(&file->code, address_of(file, site)).state != FRAME_UNKNOWN;
	VEC_FREE(reached);
	return shared;
}

static void add_site(struct probe_point *point, struct code_frame frame,
		     const struct window_plan_site *site, size_t index, bool framed)
{
	point->semaphore = site->semaphore;
	point->roles.functions[index] |= (site->is_end ? ROLE_RETURNS : ROLE_ENTERS) |
					 (framed ? ROLE_FRAMED_SITE : ROLE_LONE_SITE) |
					 (framed && frame.saves_return ? ROLE_SAVES_RETURN : 0);
	point->roles.site = (struct site_frame){ frame.entry_offset, frame.return_slot,
						 frame.by_frame_pointer };
}

int usdt_points_add(struct probe_points *points, const struct code_file *file,
		    const struct window_plan_probe *probe, size_t index, bool *framed,
		    struct error *error)
{
	if (points->points.len + probe->sites.len > PROBE_POINTS_MAX)
		return error_set(error, E2BIG,
				 "'%s' has %zu sites, and a run can probe %d instructions in all",
				 probe->name, probe->sites.len, PROBE_POINTS_MAX);
	VEC_EACH(site, probe->sites) {
		if (is_nop(&file->code, address_of(file, site)))
			continue;
		error_describe(error,
			       "the notes of '%s' do not match its code: a site of '%s' is no nop",
			       file->elf.path, probe->name);
		error_advise(error, "A tool may have rewritten the file. Use it as it was linked.");
		return -ENOEXEC;
	}
	*framed = share_frames(file, probe);
	VEC_EACH(site, probe->sites)
		add_site(probe_points_at(points, file->fd, site->offset),
			 code_frame_at(&file->code, address_of(file, site)), site, index, *framed);
	return 0;
}
