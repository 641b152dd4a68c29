#include "capture/sample/frame_names.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "kernel/symbol/demangle.h"

/* What reading DWARF for samples may take: this, and a share of the run so far. */
#define DWARF_GRANT_NS NS_PER_S

enum {
	DWARF_SHARE = 10,
	DWARF_PACKED_MAX = 24 << 20, /* takes about a second to unpack */
	PLACES_MAX = 1 << 17,
	FRAMES_KEPT_MAX = 1 << 20,
	SOURCE_SIZE = 96,
};

struct place_key {
	uint64_t version, offset;
	uint8_t detail;
	char path[STACK_FRAME_TEXT_SIZE];
};

static struct named_code begin_code(const struct frame_names *names,
				    const struct stack_frame *frame)
{
	const uint64_t offset = frame->has_start ? frame->address - frame->start : UINT64_MAX;

	return (struct named_code){ .address = frame->address,
				    .offset = (uint32_t)MIN(offset, OFFSET_UNKNOWN),
				    .first = (uint32_t)names->frames.len,
				    .has_name = *frame->function,
				    .generated = frame->generated };
}

static void add_frame(struct frame_names *names, struct named_code *code, uint32_t frame,
		      enum code_owner owner)
{
	if (!code->count || owner > code->owner) {
		code->owner = (uint8_t)owner;
		code->owned = code->count;
	}
	*VEC_PUSH(names->frames) = frame;
	code->count++;
}

static bool may_read_dwarf(struct frame_names *names, struct dwarf_file *file,
			   const struct stack_frame *frame)
{
	const bool large = dwarf_file_packed_size(file, frame->address) > DWARF_PACKED_MAX;

	if (!large && names->dwarf_ns < DWARF_GRANT_NS + stream_now(names->stream) / DWARF_SHARE)
		return true;
	if (!names->told_of_dwarf)
		stream_say(names->stream, MESSAGE_WARNING,
			   "some chains lack their inlined frames: the debug information of %s %s",
			   basename(frame->path),
			   large ? "is too large to unpack while recording"
				 : "cannot be read as fast as samples come");
	names->told_of_dwarf = true;
	return false;
}

static struct dwarf_frames read_dwarf(struct frame_names *names, struct user_address at,
				      const struct stack_frame *frame, enum frame_detail detail)
{
	struct dwarf_file *file =
		detail == FRAMES_PLAIN ? NULL : symbolizer_dwarf(names->symbolizer, at);

	if (!file || detail == FRAMES_WITH_LINES)
		return dwarf_file_frames(file, frame->address, true);
	const uint64_t start_ns = clock_thread_cpu();
	const struct dwarf_frames frames = dwarf_file_frames(
		may_read_dwarf(names, file, frame) ? file : NULL, frame->address, false);

	names->dwarf_ns += clock_thread_cpu() - start_ns;
	return frames;
}

static void name_inlined(char to[STACK_FRAME_TEXT_SIZE], const struct dwarf_frame *frame)
{
	if (!frame->type) {
		demangle(to, STACK_FRAME_TEXT_SIZE, frame->symbol);
		return;
	}
	demangle_instance(to, STACK_FRAME_TEXT_SIZE, frame->enclosing ? frame->enclosing : "");
	text_append(to, STACK_FRAME_TEXT_SIZE, "%s%s::%s", *to ? "::" : "", frame->type,
		    frame->symbol);
}

/* In a file with debug information, C code that has none came from an archive such as libc.a. */
static enum code_owner owner_of_frame(const struct frame_names *names, struct user_address at,
				      const char *function, const struct dwarf_frame *frame)
{
	const char *source = frame->home ? frame->home : frame->path;
	const enum code_owner owner = code_owner_of_function(function, source);

	if (!source && *function && !strpbrk(function, ":.(") &&
	    symbolizer_dwarf(names->symbolizer, at))
		return MIN(owner, OWNER_LIBRARY);
	return owner;
}

static struct named_code name_in_file(struct frame_names *names, struct user_address at,
				      const struct stack_frame *frame, enum frame_detail detail)
{
	const struct dwarf_frames frames = read_dwarf(names, at, frame, detail);
	struct named_code code = begin_code(names, frame);

	for (const struct dwarf_frame *each = frames.at; each < frames.at + frames.len; each++) {
		char inlined[STACK_FRAME_TEXT_SIZE], source[SOURCE_SIZE] = "";
		const char *function = each->symbol ? inlined : frame->function;

		if (each->symbol)
			name_inlined(inlined, each);
		if (each->path && each->line)
			TEXT_FORMAT(source, "%s:%u", basename(each->path), each->line);
		add_frame(names, &code,
			  each->symbol ? stack_table_inlined_frame(names->stream, function,
								   frame->path, source)
				       : stack_table_frame(names->stream, function, frame->path,
							   source, false),
			  detail == FRAMES_WITH_LINES ? owner_of_frame(names, at, function, each)
						      : OWNER_PROGRAM);
	}
	return code;
}

/* A name that is not final yet still tells whose code it is. */
static struct named_code name_generated(struct frame_names *names, struct user_address at,
					const struct stack_frame *frame, bool is_return,
					enum frame_detail detail)
{
	struct named_code code = begin_code(names, frame);

	add_frame(names, &code,
		  frame->awaited ? awaited_frames_add(&names->awaited, names->stream,
						      names->symbolizer, at, is_return)
				 : stack_table_frame(names->stream, frame->function, frame->path,
						     "", false),
		  detail == FRAMES_WITH_LINES ? code_owner_of_function(frame->function, NULL)
					      : OWNER_PROGRAM);
	if (frame->awaited)
		code.offset = OFFSET_UNKNOWN;
	return code;
}

/* Returns its size, or 0 if nothing is mapped there. */
static size_t fill_key(struct place_key *key, struct symbolizer *symbolizer, struct user_address at,
		       enum frame_detail detail)
{
	struct mapping *mapping =
		address_spaces_find(&symbolizer->spaces, at.pid, at.address, at.time_ns);

	if (!mapping)
		return 0;
	key->version = file_cache_find(&symbolizer->files, mapping, at.pid, false)->version;
	key->offset = at.address - mapping->start + mapping->offset;
	key->detail = (uint8_t)detail;
	TEXT_COPY(key->path, mapping->path);
	return offsetof(struct place_key, path) + strlen(key->path);
}

static struct named_code name_in_process(struct frame_names *names, struct user_address at,
					 bool is_return, enum frame_detail detail)
{
	struct place_key key;
	const size_t size = fill_key(&key, names->symbolizer, at, detail);
	uint32_t number;

	if (size && intern_find(&names->places, &key, size, &number))
		return names->codes.at[number];
	const struct stack_frame frame = symbolizer_user_frame(names->symbolizer, at);

	if (frame.generated)
		return name_generated(names, at, &frame, is_return, detail);
	const struct named_code code = name_in_file(names, at, &frame, detail);

	if (size) {
		intern_add(&names->places, &key, size);
		*VEC_PUSH(names->codes) = code;
	}
	return code;
}

struct named_code frame_names_find(struct frame_names *names, struct user_address at,
				   enum frame_detail detail)
{
	return name_in_process(names, at, false, detail);
}

static struct named_code name_in_kernel(struct frame_names *names, uint64_t address)
{
	const struct stack_frame frame = symbolizer_kernel_frame(address);
	struct named_code code = begin_code(names, &frame);

	add_frame(names, &code,
		  stack_table_frame(names->stream, frame.function, frame.path, "", true),
		  OWNER_RUNTIME);
	return code;
}

static struct named_code name_recent(struct frame_names *names, const struct code_address *code)
{
	enum {
		KERNEL_PID = -2 /* perf gives -1 for a task that is exiting */
	};
	const bool in_kernel = code->context == PERF_CONTEXT_KERNEL;
	const pid_t pid = in_kernel                            ? KERNEL_PID
			  : code->context == PERF_CONTEXT_USER ? code->pid
							       : 0;
	/* A return address may lie just past its function, so the call is looked up. */
	const struct user_address at = { pid, code->address - code->is_return, code->time_ns };
	const uint64_t mixed = (at.address + (uint32_t)pid) * UINT64_C(0x9e3779b97f4a7c15);
	const uint64_t changes = in_kernel ? 0 : names->symbolizer->changes;
	struct recent_address *recent = &names->recent[(mixed >> 32) % FRAME_NAMES_RECENT];

	if (recent->code.count && recent->pid == pid && recent->address == at.address &&
	    recent->changes == changes)
		return recent->code;
	const struct named_code named =
		in_kernel ? name_in_kernel(names, at.address)
			  : name_in_process(names, at, code->is_return, names->detail);

	if (!named.generated)
		*recent = (struct recent_address){ at.address, changes, pid, named };
	return named;
}

void frame_names_append(struct frame_names *names, const struct code_address *code, size_t to_come,
			struct numbered_stack *stack)
{
	const struct named_code named = name_recent(names, code);
	const bool all_fit = stack->depth + named.count + to_come < STACK_DEPTH_MAX;
	struct numbered_instruction instruction = {
		.address = named.address + code->is_return,
		.offset = named.offset + (code->is_return && named.offset != OFFSET_UNKNOWN),
	};

	for (size_t i = all_fit ? 0 : named.count - 1U; i < named.count; i++) {
		instruction.frame = names->frames.at[named.first + i];
		numbered_stack_push(stack, instruction);
	}
	if (named.generated)
		names->frames.len = named.first;
}

void frame_names_append_hooks(struct frame_names *names, uint64_t address,
			      struct numbered_stack *stack)
{
	const uint32_t frame =
		stack_table_frame(names->stream, FRAME_OF_HOOKS, FRAME_OF_HOOKS_PATH, "", true);

	numbered_stack_push(stack, (struct numbered_instruction){ address, OFFSET_UNKNOWN, frame });
}

static void forget_places(struct frame_names *names)
{
	intern_free(&names->places);
	VEC_FREE(names->codes);
	VEC_FREE(names->frames);
}

static void tell_of_large_map(struct frame_names *names)
{
	const pid_t pid = names->symbolizer->jits.too_large_pid;

	if (!pid || names->told_of_large_map)
		return;
	stream_say(
		names->stream, MESSAGE_WARNING,
		"the JIT's map of process %d is larger than %d MiB, so its generated code has no names from here on",
		pid, JIT_MAP_BYTES_MAX >> 20);
	names->told_of_large_map = true;
}

void frame_names_settle(struct frame_names *names, uint64_t noted_ns)
{
	jit_maps_expire(&names->symbolizer->jits, noted_ns);
	awaited_frames_name(&names->awaited, names->stream, names->symbolizer,
			    noted_ns == UINT64_MAX);
	tell_of_large_map(names);
	if (names->codes.len < PLACES_MAX && names->frames.len < FRAMES_KEPT_MAX)
		return;
	forget_places(names);
	memset(names->recent, 0, sizeof(names->recent));
}

void frame_names_free(struct frame_names *names)
{
	forget_places(names);
	awaited_frames_free(&names->awaited);
}
