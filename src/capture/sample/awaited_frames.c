#include "capture/sample/awaited_frames.h"

#include <sys/param.h>

#include "base/hash.h"
#include "stream/stack_table.h"

enum {
	PROGRAMS_MAX = 1024,
	PROGRAMS_PER_TURN = 32, /* whose maps are looked for */
};

struct awaited_frame {
	UT_hash_handle hh;
	uint64_t key; /* twice the address, plus one for a return */
	uint64_t time_ns;
	uint32_t number;
};

struct awaiting_program {
	UT_hash_handle hh;
	struct program_life life;
	uint64_t ran_ns;
	uint64_t version; /* of its map, when its frames were last looked up */
	struct awaited_frame *frames;
};

static struct awaiting_program *program_of(struct awaited_frames *awaited,
					   const struct symbolizer *symbolizer,
					   struct user_address at)
{
	const struct program_life life =
		address_spaces_life(&symbolizer->spaces, at.pid, at.time_ns);
	struct awaiting_program *program;

	HASH_FIND(hh, awaited->programs, &life, PROGRAM_LIFE_KEY_SIZE, program);
	if (program)
		return program;
	program = alloc_array(1, sizeof(*program));
	*program = (struct awaiting_program){ .life = life, .ran_ns = at.time_ns };
	HASH_ADD(hh, awaited->programs, life, PROGRAM_LIFE_KEY_SIZE, program);
	return program;
}

static uint32_t nameless_frame(struct awaited_frames *awaited, const struct stream *stream)
{
	if (!awaited->told_of_limit)
		stream_say(
			stream, MESSAGE_WARNING,
			"too many addresses of generated code have had no name in a JIT's map, so "
			"from here on a name counts only if it is written before its code runs");
	awaited->told_of_limit = true;
	return stack_table_frame(stream, "", FRAME_OF_JIT_PATH, "", false);
}

uint32_t awaited_frames_add(struct awaited_frames *awaited, const struct stream *stream,
			    struct symbolizer *symbolizer, struct user_address at, bool is_return)
{
	struct awaiting_program *program = program_of(awaited, symbolizer, at);
	const uint64_t key = 2 * at.address + is_return;
	struct awaited_frame *frame;
	uint32_t number;

	HASH_FIND(hh, program->frames, &key, sizeof(key), frame);
	if (frame)
		return frame->number;
	if (!(number = stack_table_awaited_frame(stream)))
		return nameless_frame(awaited, stream);
	frame = alloc_array(1, sizeof(*frame));
	*frame = (struct awaited_frame){ .key = key, .time_ns = at.time_ns, .number = number };
	HASH_ADD(hh, program->frames, key, sizeof(key), frame);
	return number;
}

static void name_frames(struct awaiting_program *program, const struct stream *stream,
			struct jit_maps *maps, bool last)
{
	struct awaited_frame *frame = program->frames;

	HASH_CLEAR(hh, program->frames);
	for (struct awaited_frame *next; frame; frame = next) {
		const uint64_t address = frame->key / 2;
		const struct jit_function found =
			jit_maps_find(maps, &program->life, address, frame->time_ns);
		const bool named = found.is_final && found.name;

		next = frame->hh.next;
		if (!found.is_final && !last) {
			HASH_ADD(hh, program->frames, key, sizeof(frame->key), frame);
			continue;
		}
		stack_table_name_late(stream, frame->number, named ? found.name : "",
				      named ? (uint32_t)MIN(address + frame->key % 2 - found.start,
							    OFFSET_UNKNOWN)
					    : OFFSET_UNKNOWN);
		free(frame);
	}
}

static void take_turn(struct awaiting_program *program, const struct stream *stream,
		      struct jit_maps *maps, bool last)
{
	const uint64_t version = jit_maps_version(maps, &program->life, program->ran_ns);

	if (last || version != program->version)
		name_frames(program, stream, maps, last);
	program->version = version;
}

void awaited_frames_name(struct awaited_frames *awaited, const struct stream *stream,
			 struct symbolizer *symbolizer, bool last)
{
	struct awaiting_program *program = awaited->programs, *checked[PROGRAMS_PER_TURN];
	size_t left = HASH_COUNT(awaited->programs), count = 0;

	HASH_CLEAR(hh, awaited->programs);
	for (struct awaiting_program *next; program; program = next) {
		struct program_life *life = &program->life;

		next = program->hh.next;
		/* The address spaces forget a process a while after its exit. */
		life->until_ns = MIN(life->until_ns, address_spaces_life(&symbolizer->spaces,
									 life->pid, program->ran_ns)
							     .until_ns);
		const bool over = last || left-- > PROGRAMS_MAX ||
				  life->until_ns <= symbolizer->jits.noted_ns;

		if (over || count < PROGRAMS_PER_TURN)
			take_turn(program, stream, &symbolizer->jits, over);
		if (!program->frames)
			free(program);
		else if (count < PROGRAMS_PER_TURN)
			checked[count++] = program;
		else
			HASH_ADD(hh, awaited->programs, life, PROGRAM_LIFE_KEY_SIZE, program);
	}
	for (size_t i = 0; i < count; i++)
		HASH_ADD(hh, awaited->programs, life, PROGRAM_LIFE_KEY_SIZE, checked[i]);
}

static void free_program(struct awaiting_program *program)
{
	HASH_RELEASE(program->frames, free);
	free(program);
}

void awaited_frames_free(struct awaited_frames *awaited)
{
	HASH_RELEASE(awaited->programs, free_program);
}
