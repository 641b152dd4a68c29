#include "capture/sample/frame_names.h"

static struct numbered_instruction number_frame(struct frame_names *names,
						const struct code_address *code)
{
	enum {
		KERNEL_PID = -2 /* perf gives -1 for a task that is exiting */
	};
	const bool in_kernel = code->context == PERF_CONTEXT_KERNEL;
	const pid_t pid = in_kernel                            ? KERNEL_PID
			  : code->context == PERF_CONTEXT_USER ? code->pid
							       : 0;
	/* A return address may lie just past its function, so the call is looked up. */
	const uint64_t address = code->address - code->is_return;
	const uint64_t mixed = (address + (uint32_t)pid) * UINT64_C(0x9e3779b97f4a7c15);
	const uint64_t changes = in_kernel ? 0 : names->symbolizer->changes;
	struct numbered_address *known = &names->known[(mixed >> 32) % FRAME_NAMES_CACHED];
	struct numbered_instruction number;

	if (known->instruction.frame && known->pid == pid && known->address == address &&
	    known->changes == changes)
		return known->instruction;
	const struct user_address at = { pid, address, code->time_ns };
	const struct stack_frame frame =
		in_kernel ? symbolizer_kernel_frame(address)
			  : symbolizer_user_frame(names->symbolizer, at, FRAME_WITHOUT_SOURCE);

	number =
		(struct numbered_instruction){ frame.address,
					       *frame.function && frame.start <= frame.address
						       ? (uint32_t)(frame.address - frame.start)
						       : OFFSET_UNKNOWN,
					       stack_table_frame(names->stream, frame.function,
								 frame.path, "", frame.in_kernel) };
	if (!frame.generated)
		*known = (struct numbered_address){ address, changes, pid, number };
	return number;
}

void frame_names_append(struct frame_names *names, const struct code_address *code,
			struct numbered_stack *stack)
{
	struct numbered_instruction instruction = number_frame(names, code);

	instruction.address += code->is_return;
	instruction.offset += code->is_return && instruction.offset != OFFSET_UNKNOWN;
	numbered_stack_push(stack, instruction);
}

void frame_names_append_hooks(struct frame_names *names, uint64_t address,
			      struct numbered_stack *stack)
{
	const uint32_t frame =
		stack_table_frame(names->stream, FRAME_OF_HOOKS, FRAME_OF_HOOKS_PATH, "", true);

	numbered_stack_push(stack, (struct numbered_instruction){ address, OFFSET_UNKNOWN, frame });
}
