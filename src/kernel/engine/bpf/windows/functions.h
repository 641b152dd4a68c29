/*
 * Windows around the calls of a function. Probes sit on its entry and on its exits, and nothing
 * here changes the program's stack or registers.
 *
 * A thread has one window for each function, which is that of the outermost call. When the thread
 * leaves a coroutine, the windows go into a table, from which whichever thread resumes it takes
 * them back.
 *
 * A pair of static probes within one function is treated as a call of that function, which starts
 * late and ends early. Of any other pair, the stack tells nothing, and an end closes the last
 * start.
 *
 * Any read of the program's memory can fail, since the kernel unmaps a page while it moves it.
 */
#pragma once

#include "kernel/engine/bpf/windows/windows.h"
#include "kernel/uprobe/roles.h"

MAP(probe_roles, ARRAY, 0, 4, sizeof(struct roles), 1);
MAP(suspended, HASH, 0, sizeof(struct call_owner), sizeof(struct engine_window), 1);

struct task_struct___perf {
	void *perf_event_ctxp;
} RELOCATED;

struct task_struct___signals {
	unsigned long sas_ss_sp, sas_ss_size;
} RELOCATED;

struct pt_regs___x86_go {
	unsigned long r14;
} RELOCATED;

/* Where the thread is, seen from an open call. */
enum relation {
	RELATION_INSIDE,
	RELATION_LEVEL,   /* the stack is as it was at the call's entry */
	RELATION_OUTSIDE, /* the call's frame is gone */
};

/* A stack for signal handlers may lie above the thread's own, or below it. */
static __always_inline enum relation relation_to(const struct call *call, __u64 position,
						 __u64 goroutine)
{
	const struct task_struct___signals *self = (const void *)bpf_get_current_task();

	if (goroutine != call->goroutine)
		return RELATION_INSIDE;
	if (position == call->position)
		return RELATION_LEVEL;
	const __u64 base = BPF_CORE_READ(self, sas_ss_sp), size = BPF_CORE_READ(self, sas_ss_size);
	const bool in_handler = position - base < size;

	if (in_handler != (call->position - base < size))
		return in_handler ? RELATION_INSIDE : RELATION_OUTSIDE;
	return position < call->position ? RELATION_INSIDE : RELATION_OUTSIDE;
}

static __always_inline struct engine_window *function_window(__u32 slot, __u32 probe)
{
	return element(&windows, slot * config.places + config.probe_place + probe);
}

static __always_inline bool is_open_call(const struct engine_window *window)
{
	return window && window->row && window->call.position;
}

/* After a jump that no probe saw, other calls have most likely used the place of its frame. */
static __always_inline bool is_overwritten(const struct call *call, __s32 return_slot)
{
	__u32 link;

	return call->link &&
	       !bpf_probe_read_user(&link, sizeof(link),
				    (const void *)(call->position + return_slot)) &&
	       link != call->link;
}

/* `link` has the return address's low half, and above that its slot's offset plus one, or 0. */
GLOBAL(enter_call, __u32 slot, __u32 probe, __u64 position, __u64 goroutine, __u64 link)
{
	struct engine_window *window = function_window(slot, probe);
	const __s32 return_slot = (__s32)(link >> 32);

	if (!window)
		return 0;
	struct call *call = &window->call;

	if (window->row && relation_to(call, position, goroutine) == RELATION_INSIDE &&
	    !(return_slot && is_overwritten(call, return_slot - 1))) {
		call->nested++;
		return 0;
	}
	*call = (struct call){ position, goroutine, .link = (__u32)link };
	return open_window(slot, config.probe_place + probe, config.probe_row + probe);
}

/* Whether the thread has come to the entry by a jump from within the open call. */
GLOBAL(take_reentry, __u32 slot, __u32 probe, __u64 stack)
{
	struct engine_window *window = function_window(slot, probe);

	if (!window || !window->row)
		return false;
	const bool again = window->call.reentry == stack;

	window->call.reentry = 0;
	return again;
}

GLOBAL(leave_call, __u32 slot, __u32 probe, __u64 position, __u64 goroutine, __u32 ending)
{
	struct engine_window *window = function_window(slot, probe);

	if (!is_open_call(window))
		return 0;
	const enum relation relation = relation_to(&window->call, position, goroutine);
	struct engine_row *row = element(&rows, window->row - 1);

	if (relation == RELATION_INSIDE) {
		window->call.nested -= window->call.nested != 0;
		return 0;
	}
	/* What was taken for recursion ran on a stack of its own, or was left by a jump. */
	if (relation == RELATION_LEVEL && window->call.nested && window->gate_was_open && row)
		__sync_fetch_and_add(&row->unfinished, window->call.nested);
	return close_window(slot, config.probe_place + probe,
			    relation == RELATION_LEVEL ? ending : ENDING_UNFINISHED);
}

GLOBAL(unwind_call, __u32 slot, __u32 probe, __u64 position)
{
	struct engine_window *window = function_window(slot, probe);

	if (!is_open_call(window))
		return 0;
	window->call.nested = 0;
	if (relation_to(&window->call, position, 0) != RELATION_INSIDE)
		close_window(slot, config.probe_place + probe, ENDING_UNFINISHED);
	return 0;
}

static __always_inline struct call_owner owner_of(__u32 probe, __u64 coroutine)
{
	return (struct call_owner){ bpf_get_current_pid_tgid() >> 32, probe, coroutine };
}

/* A call that is still kept for this coroutine belongs to an earlier one, which never went on. */
GLOBAL(forget_call, __u32 probe, __u64 coroutine)
{
	const struct call_owner owner = owner_of(probe, coroutine);
	const struct engine_window *kept = bpf_map_lookup_elem(&suspended, &owner);
	struct engine_row *row = kept ? element(&rows, kept->row - 1) : NULL;

	if (!row)
		return 0;
	const __u32 first = (kept->row - 1) * (config.lanes + 1);

	if (kept->gate_was_open) {
		add_to_column(first, kept->call.left_ns - kept->start_ns, ENDING_UNFINISHED);
		EACH_LANE(lane)
			add_to_column(first + 1 + lane, kept->values[lane], ENDING_UNFINISHED);
		count_one(&row->unfinished);
	}
	return bpf_map_delete_elem(&suspended, &owner);
}

/* `coroutine` is 0 for a goroutine, which the call knows itself. */
GLOBAL(suspend_call, __u32 slot, __u32 probe, __u64 coroutine)
{
	struct engine_task *task = config.narrowed ? element(&tasks, slot) : NULL;
	struct engine_window *window = function_window(slot, probe);
	struct engine_window *kept = NULL;

	if (!task || !is_open_call(window) || !coroutine == !window->call.goroutine)
		return 0;
	const struct call_owner owner = owner_of(probe, coroutine | window->call.goroutine);

	if (!bpf_map_update_elem(&suspended, &owner, window, BPF_NOEXIST))
		kept = bpf_map_lookup_elem(&suspended, &owner);
	close_window(slot, config.probe_place + probe, kept ? ENDING_SUSPENDED : ENDING_UNFINISHED);
	if (!kept)
		return 0;
	if (window->row) /* its edge was lost */
		return bpf_map_delete_elem(&suspended, &owner);
	kept->call.left_ns = task->edge_ns;
	kept->call.go_stack = task->go_stack;
	kept->gate_was_open |= kept->epoch != state.epoch;
	EACH_LANE(lane)
		kept->values[lane] = window_lanes(task)[lane].edge - kept->values[lane];
	return 0;
}

GLOBAL(resume_call, __u32 slot, __u32 probe, __u64 coroutine)
{
	const struct call_owner owner = owner_of(probe, coroutine);
	const struct engine_window *kept = bpf_map_lookup_elem(&suspended, &owner);
	struct engine_window *window = function_window(slot, probe);
	struct engine_task *task = element(&tasks, slot);

	if (!kept || !window || !task)
		return 0;
	if (task->go_stack.goroutine != coroutine)
		task->go_stack = kept->call.go_stack;
	open_window(slot, config.probe_place + probe, config.probe_row + probe);
	if (!window->row)
		return 0;
	window->call = kept->call;
	window->start_ns = kept->start_ns;
	window->gate_was_open |= kept->gate_was_open;
	EACH_LANE(lane)
		window->values[lane] -= kept->values[lane];
	return bpf_map_delete_elem(&suspended, &owner);
}

/*
 * The runtime also goes this way when it has grown a stack, and when it recovers from a panic. On
 * arm64 both can be level with the call, and only the first still has its return address.
 */
GLOBAL(check_goroutine, __u32 slot, __u32 probe, __u64 position, __u64 goroutine, __u32 link)
{
	const struct engine_window *window = function_window(slot, probe);

	if (!is_open_call(window) || !window->call.goroutine)
		return 0;
	/* On x86 a link of 0 could not be read. On arm64 it is what a recovery leaves. */
	const bool known = !is_x86() || (link && window->call.link);

	if (window->call.goroutine != goroutine || position > window->call.position ||
	    (position == window->call.position && known && link != window->call.link))
		close_window(slot, config.probe_place + probe, ENDING_UNFINISHED);
	return 0;
}

/* What one hit of a probe has found. */
struct visit {
	__u64 stack, frame_pointer, link;
	__u64 goroutine, go_position; /* nonsense outside Go */
	__u32 slot;
};

/*
 * A goroutine's record starts with the bounds of its stack. If that cannot be read, the last
 * reading serves as long as the stack has not moved. Returns 0 if it has.
 */
GLOBAL(find_go_position, __u32 slot, __u64 goroutine, __u64 stack)
{
	struct engine_task *task = element(&tasks, slot);
	__u64 bounds[2];

	if (!task)
		return 0;
	struct go_stack *last = &task->go_stack;

	if (!bpf_probe_read_user(bounds, sizeof(bounds), (const void *)goroutine))
		*last = (struct go_stack){ goroutine, bounds[0], bounds[1] };
	else if (last->goroutine != goroutine || stack < last->bottom || stack >= last->top)
		return 0;
	return (long)(stack - last->top);
}

static __always_inline void read_visit(struct visit *visit, const void *registers)
{
	visit->stack = REGISTER(registers, sp, sp);
	visit->frame_pointer = REGISTER(registers, bp, regs[29]);
	if (config.has_go) {
		visit->goroutine =
			is_x86() ? loaded(((const struct pt_regs___x86_go *)registers)->r14)
				 : REGISTER(registers, sp, regs[28]);
		visit->go_position =
			(__u64)find_go_position(visit->slot, visit->goroutine, visit->stack);
	}
	visit->link = (__u32)REGISTER(registers, sp, regs[30]);
	if (is_x86())
		bpf_probe_read_user(&visit->link, sizeof(__u32), (const void *)visit->stack);
}

/* One instruction can be all of a function, so it may have every role. */
static __always_inline void play_function_roles(const struct visit *visit,
						const struct roles *roles, __u32 probe)
{
	const __u8 role = roles->functions[probe];
	const __u64 goroutine = role & ROLE_IN_GO ? visit->goroutine : 0;
	const __u64 position = role & ROLE_IN_GO ? visit->go_position : visit->stack;
	const __u64 return_slot = role & ROLE_SAVES_RETURN ? (__u32)roles->return_slot + 1 : 0;
	const bool enters = role & ROLE_ENTERS && !take_reentry(visit->slot, probe, visit->stack);
	const bool leaves = role & (ROLE_RETURNS | ROLE_JUMPS_AWAY);
	struct engine_window *window;

	if (!position && (enters || leaves))
		count_one(&state.lost_edges);
	if (position && enters)
		enter_call(visit->slot, probe, position, goroutine,
			   return_slot << 32 | visit->link);
	if (role & ROLE_JUMPS_TO_ENTRY && (window = function_window(visit->slot, probe)))
		window->call.reentry = visit->stack + roles->depth;
	if (position && leaves)
		leave_call(visit->slot, probe, position + roles->depth, goroutine,
			   role & ROLE_RETURNS ? ENDING_CLOSED : ENDING_UNFINISHED);
}

static __always_inline void play_site_roles(const struct visit *visit, const struct roles *roles,
					    __u32 probe)
{
	const __u8 role = roles->functions[probe];
	const struct site_frame *frame = &roles->site;
	const __u64 position = (frame->by_frame_pointer ? visit->frame_pointer : visit->stack) +
			       frame->entry_offset;
	const struct engine_window *window = function_window(visit->slot, probe);
	struct engine_row *row = element(&rows, config.probe_row + probe);
	__u64 link = 0;

	if (!window || !row)
		return;
	if (role & ROLE_RETURNS) {
		if (!window->row)
			count_one(&row->unmatched_ends);
		else if (role & ROLE_LONE_SITE)
			close_window(visit->slot, config.probe_place + probe, ENDING_CLOSED);
		else
			leave_call(visit->slot, probe, position, 0, ENDING_CLOSED);
	} else if (role & ROLE_LONE_SITE) {
		open_window(visit->slot, config.probe_place + probe, config.probe_row + probe);
	} else {
		if (role & ROLE_SAVES_RETURN &&
		    !bpf_probe_read_user(&link, sizeof(__u32),
					 (const void *)(position + frame->return_slot)))
			link |= (__u64)((__u32)frame->return_slot + 1) << 32;
		enter_call(visit->slot, probe, position, 0, link);
	}
}

GLOBAL(leave_stack, __u32 slot, __u32 probe, __u32 role, __u64 stack)
{
	if (role & ROLE_UNWINDS)
		unwind_call(slot, probe, stack);
	if (role & ROLE_ABANDONS && is_open_call(function_window(slot, probe)))
		close_window(slot, config.probe_place + probe, ENDING_UNFINISHED);
	if (!config.suspends_calls || !(role & ROLE_SUSPENDS))
		return 0;
	if (!(role & ROLE_OF_GO))
		forget_call(probe, stack);
	return suspend_call(slot, probe, role & ROLE_OF_GO ? 0 : stack);
}

static __always_inline void resume_calls(const struct visit *visit, const struct roles *roles,
					 __u32 probe)
{
	const bool of_go = config.has_go && roles->thread & ROLE_OF_GO;

	/* The calls below this one use all eight frames that older kernels allow. */
	resume_call(visit->slot, probe, of_go ? visit->goroutine : visit->stack + roles->depth);
	if (of_go)
		check_goroutine(visit->slot, probe, visit->go_position, visit->goroutine,
				(__u32)visit->link);
}

/* An exec that gives a task rights drops its perf events, and with them any inherited probes. */
static __always_inline void check_probes_after_exec(void)
{
	const struct task_struct___perf *self = (const void *)bpf_get_current_task();

	if (config.probe_points && bpf_core_field_exists(self->perf_event_ctxp) &&
	    !BPF_CORE_READ(self, perf_event_ctxp))
		count_one(&state.unprobed_tasks);
}

PROGRAM("uprobe", on_probe_point, void *registers)
{
	const struct roles *roles = element(&probe_roles, (__u32)bpf_get_attach_cookie(registers));
	const struct engine_task *task = roles ? current_task() : NULL;
	struct visit visit = { 0 };

	if (!task || !task->calibration_row != !(roles->thread & ROLE_CALIBRATES))
		return 0;
	visit.slot = task->slot;
	read_visit(&visit, registers);
	for (__u32 probe = 0;
	     probe < ROLES_FUNCTIONS && probe < config.region_place - config.probe_place; probe++) {
		if (config.suspends_calls && roles->thread & ROLE_RESUMES)
			resume_calls(&visit, roles, probe);
		if (config.has_usdt &&
		    roles->functions[probe] & (ROLE_FRAMED_SITE | ROLE_LONE_SITE))
			play_site_roles(&visit, roles, probe);
		else if (roles->functions[probe])
			play_function_roles(&visit, roles, probe);
		if (roles->thread)
			leave_stack(visit.slot, probe, roles->thread, visit.stack + roles->depth);
	}
	return 0;
}
