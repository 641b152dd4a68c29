/* The uprobes of func: and usdt: windows: where they go, what they cannot see, and their removal.
 */
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel/engine/engine_private.h"
#include "kernel/engine/libbpf.h"
#include "kernel/uprobe/probe_set.h"
#include "stream/row_note.h"

struct engine_functions {
	struct probe_points points;
	struct probe_set set;
	int own_file; /* evtop's executable */
	bool stopped;
};

/* For measuring empty windows: a function with the least that a frame needs, and two sites. */
__asm__(".pushsection .text\n"
	".balign 16\n"
	"empty_function:\n"
#ifdef __aarch64__
	"stp x29, x30, [sp, -16]!\n"
	"ldp x29, x30, [sp], 16\n"
#elif defined(__x86_64__)
	"push %rbp\n"
	"pop %rbp\n"
#endif
	"empty_function_return: ret\n"
	"empty_pair: nop\n"
	"empty_pair_end: nop\n"
	"ret\n"
	".popsection");
extern void empty_function(void) __attribute__((visibility("hidden")));
extern void empty_function_return(void) __attribute__((visibility("hidden")));
extern void empty_pair(void) __attribute__((visibility("hidden")));
extern void empty_pair_end(void) __attribute__((visibility("hidden")));

void engine_pass_empty_pair(void)
{
	empty_pair();
}

void engine_call_empty_function(void)
{
	empty_function();
}

/* Turns an address into a place in the first object's file, which is evtop's own. */
static int find_own_offset(struct dl_phdr_info *object, size_t size, void *context)
{
	uint64_t *place = context;
	const uint64_t address = *place - object->dlpi_addr;

	(void)size;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			*place = address - segment->p_vaddr + segment->p_offset;
	}
	return 1;
}

static void add_own_point(struct engine_functions *functions, void (*instruction)(void),
			  size_t probe, uint8_t role)
{
	uint64_t place = (uintptr_t)instruction;

	dl_iterate_phdr(find_own_offset, &place);
	struct roles *roles =
		&probe_points_at(&functions->points, functions->own_file, place)->roles;

	roles->functions[probe] = role;
	roles->thread = ROLE_CALIBRATES;
}

/* A task loses its perf events when it runs a program that gives it rights. */
static bool gains_rights(const struct window_plan *plan)
{
	struct stat status;

	VEC_EACH(probe, plan->probes)
		VEC_EACH(path, probe->neighbours)
			if (!stat(*path, &status) && status.st_mode & (S_ISUID | S_ISGID))
				return true;
	return false;
}

int engine_plan_functions(struct engine *engine, const struct target *target, struct error *error)
{
	const struct window_plan *plan = engine->plan;
	struct engine_functions *functions;
	const struct window_plan_probe *function = window_plan_first(plan, PROBE_FUNCTION);
	const struct window_plan_probe *pair = window_plan_first(plan, PROBE_USDT);
	int code;

	if (!function && !pair)
		return 0;
	functions = engine->functions = alloc_array(1, sizeof(*functions));
	functions->own_file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	probe_set_plan(&functions->set, target,
		       target->ids_kind != IDS_HELD || !gains_rights(plan));
	if ((code = probe_points_find(&functions->points, plan, functions->set.confined, error)))
		return code;
	if (functions->own_file >= 0 && pair) {
		const size_t first = (size_t)(pair - plan->probes.at);

		add_own_point(functions, empty_pair, first, ROLE_ENTERS | ROLE_LONE_SITE);
		add_own_point(functions, empty_pair_end, first, ROLE_RETURNS | ROLE_LONE_SITE);
	}
	if (functions->own_file >= 0 && function) {
		const size_t first = (size_t)(function - plan->probes.at);

		add_own_point(functions, empty_function, first, ROLE_ENTERS);
		add_own_point(functions, empty_function_return, first, ROLE_RETURNS);
	}
	engine->config.has_usdt = pair != NULL;
	engine->config.probe_points = (uint32_t)functions->points.points.len;
	engine->config.suspends_calls = functions->points.suspends;
	VEC_EACH(point, functions->points.points)
		for (size_t probe = 0; probe < plan->probes.len; probe++)
			engine->config.has_go |= (point->roles.functions[probe] & ROLE_IN_GO) != 0;
	return 0;
}

static int link_program(struct engine *engine)
{
	struct engine_functions *functions = engine->functions;

	for (uint32_t i = 0; i < functions->points.points.len; i++) {
		const int code =
			libbpf.bpf_map_update_elem(engine->maps.probe_roles, &i,
						   &functions->points.points.at[i].roles, BPF_ANY);
		const int link = code ? code
				      : engine_link_to_event(engine, PROGRAM_PROBE_POINT,
							     functions->set.anchors.at[i], i);

		if (link < 0)
			return link;
		*VEC_PUSH(functions->set.links) = link;
	}
	return 0;
}

static void tell_left_out(const struct engine *engine, const name_list *reasons)
{
	VEC_EACH(reason, *reasons)
		stream_say(engine->stream, MESSAGE_WARNING, "Left out of --in: %s.", *reason);
}

int engine_attach_functions(struct engine *engine, const struct target *target, struct error *error)
{
	struct engine_functions *functions = engine->functions;
	int code;

	if (!functions)
		return 0;
	tell_left_out(engine, &engine->plan->left_out);
	tell_left_out(engine, &functions->points.left_out);
	if (!(code = probe_set_open(&functions->set, &functions->points, target)) &&
	    !(code = link_program(engine)))
		return 0;
	error_describe(error, "cannot put probes into the program: %s", strerror(-code));
	if (code == -ENODEV)
		error_advise(error, "This kernel was built without CONFIG_UPROBE_EVENTS.");
	else if (code == -EACCES || code == -EPERM)
		error_advise(error, "That takes CAP_SYS_ADMIN here. Use sudo.");
	return code == -EMFILE || code == -EAGAIN ? code : -ENOTSUP;
}

void engine_probe_self(struct engine *engine, bool probed)
{
	if (engine->functions && probed)
		probe_set_join(&engine->functions->set);
	else if (engine->functions)
		probe_set_leave(&engine->functions->set);
}

/* Why calls may be missing from every function's row, or NULL. */
static const char *find_missing_calls(const struct engine *engine)
{
	const struct probe_set *set = &engine->functions->set;

	if (set->watch.fired)
		return "A probed file was opened for writing, so the probes were taken out, and later "
		       "calls are missing.";
	if (set->confined && set->inherited && engine_state(engine)->unprobed_tasks)
		return "A process ran a setuid program, and so lost its probes. Calls in it and in "
		       "its children may be missing; -a counts them.";
	return NULL;
}

void engine_note_function(const struct engine *engine, size_t probe, struct record_row_note *note)
{
	if (!engine->plan->probes.at[probe].path)
		return;
	const struct probe_gaps *gaps = &engine->functions->points.gaps[probe];
	const char *missing = find_missing_calls(engine);

	if (missing)
		row_note_add(note, "%s", missing);
	if (gaps->jumps_away)
		row_note_add(
			note,
			"It can end in a jump %s%s, whose return cannot be seen. Such a call is "
			"unfinished, and is counted up to the jump.",
			gaps->callee[0] ? "to " : "through a pointer", gaps->callee);
	if (gaps->incomplete)
		row_note_add(
			note,
			"Some of its exits may not be seen, since not all of its code could be "
			"decoded. A call that takes one is unfinished, and is counted up to the next.");
	if (!engine->functions->set.confined && engine->config.follow != FOLLOW_HELD &&
	    engine->config.follow != FOLLOW_ALL)
		row_note_add(note,
			     "Other processes that ran it were slowed too: keeping probes to the "
			     "target takes root, and either Linux 6.12 or --no-inherit.");
}

/* The calls of coroutines that never went on are unfinished, as of when they last ran. */
static void add_suspended(struct engine *engine)
{
	struct engine_window *window = alloc_array(1, engine->windows.size);
	struct call_owner owner;

	for (int code = libbpf.bpf_map_get_next_key(engine->maps.suspended, NULL, &owner); !code;
	     code = libbpf.bpf_map_get_next_key(engine->maps.suspended, &owner, &owner)) {
		if (libbpf.bpf_map_lookup_elem(engine->maps.suspended, &owner, window) ||
		    !window->gate_was_open || !window->call.left_ns)
			continue;
		struct engine_column *columns = engine_at(
			&engine->columns, (window->row - 1) * (size_t)(engine->config.lanes + 1));

		((struct engine_row *)engine_at(&engine->rows, window->row - 1))->unfinished++;
		columns[0].unfinished += window->call.left_ns - window->start_ns;
		for (size_t lane = 0; lane < engine->config.lanes; lane++)
			columns[1 + lane].unfinished += window->values[lane];
	}
	free(window);
}

void engine_stop_functions(struct engine *engine)
{
	struct engine_functions *functions = engine->functions;

	if (!functions || functions->stopped)
		return;
	functions->stopped = true;
	probe_set_withdraw(&functions->set);
	const char *missing = engine->finished ? find_missing_calls(engine) : NULL;

	/* There may be no row to carry the note. */
	if (missing)
		stream_say(engine->stream, MESSAGE_WARNING, "%s", missing);
	if (engine->finished && engine->config.suspends_calls)
		add_suspended(engine);
}

void engine_free_functions(struct engine *engine)
{
	struct engine_functions *functions = engine->functions;

	if (!functions)
		return;
	probe_set_close(&functions->set);
	probe_points_free(&functions->points);
	file_close(&functions->own_file);
	free(functions);
}
