#include "cli/doctor/known_loop.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"
#include "include/evtop.h"

struct request {
	uint64_t cpu, millions;
	bool children, gate;
};

void known_loop_run(uint64_t turns)
{
#if defined(__x86_64__)
	__asm__ volatile(".p2align 4; 1: sub $1, %0; jne 1b" : "+r"(turns) : : "cc");
#elif defined(__aarch64__)
	__asm__ volatile(".p2align 4; 1: subs %0, %0, 1; b.ne 1b" : "+r"(turns) : : "cc");
#else
	(void)turns;
#endif
}

static int pin(size_t cpu, struct error *error)
{
	const size_t size = CPU_ALLOC_SIZE(cpu + 1);
	cpu_set_t *set = alloc_array(1, size);
	int code = 0;

	CPU_SET_S(cpu, size, set);
	if (sched_setaffinity(0, size, set))
		code = error_from_errno(error, "cannot move to CPU %zu", cpu);
	free(set);
	return code;
}

/* They share a CPU, so the counts must follow them through many switches. */
static int run_children(uint64_t turns, struct error *error)
{
	static const char *const names[] = { KNOWN_LOOP_FIRST, KNOWN_LOOP_SECOND };
	int code = 0;

	for (size_t i = 0; i < ARRAY_LEN(names) && !code; i++) {
		const pid_t child = fork();

		if (child < 0)
			code = error_from_errno(error, "cannot start a process");
		if (child)
			continue;
		prctl(PR_SET_NAME, names[i]);
		known_loop_run((i + 1) * turns);
		_exit(0);
	}
	while (wait(NULL) > 0 || errno == EINTR)
		continue;
	return code;
}

static int descriptor_in(const char *variable)
{
	uint64_t fd;

	return text_to_u64(getenv(variable) ?: "", &fd) ? (int)fd : -1;
}

/* Between the two commands stands only the loop, and a call each of read() and write(). */
static int run_gated(uint64_t turns, struct error *error)
{
	static const char enable[] = "enable\n", disable[] = "disable\n";
	const int control = descriptor_in("PERF_CTL_FD"), acks = descriptor_in("PERF_CTL_ACK_FD");
	char ack[16];

	if (write(control, enable, sizeof(enable) - 1) < 0 || read(acks, ack, sizeof(ack)) < 0)
		return error_from_errno(error, "cannot open the gate");
	known_loop_run(turns);
	if (write(control, disable, sizeof(disable) - 1) < 0 || read(acks, ack, sizeof(ack)) < 0)
		return error_from_errno(error, "cannot close the gate");
	return 0;
}

static int run(void *parsed, struct error *error)
{
	const struct request *request = parsed;
	const uint64_t turns = (request->millions ?: 1) * 1000000;
	int code = pin(request->cpu, error);

	if (code || request->children)
		return code ?: run_children(turns, error);
	/* A window that leaks takes in some of these. */
	known_loop_run(turns / 16);
	if (request->gate) {
		code = run_gated(turns, error);
	} else {
		evtop_begin("loop");
		known_loop_run(turns);
		evtop_end();
	}
	known_loop_run(turns / 16);
	return code;
}

#define FIELD(name) offsetof(struct request, name)

/* clang-format off */
static const struct option_row options[] = {
	{ "cpu", 0, ARG("N"), ALL_MODES, parser_set_count, FIELD(cpu), "run there" },
	{ "millions", 0, ARG("N"), ALL_MODES, parser_set_count, FIELD(millions), "of turns" },
	{ "gate", 0, NO_ARG, ALL_MODES, parser_set_flag, FIELD(gate), "open the gate of --gated, and not a region" },
	{ "children", 0, NO_ARG, ALL_MODES, parser_set_flag, FIELD(children), "in two processes, and not in a region" },
};
/* clang-format on */

const struct command command_known_loop = {
	.syntax = { .name = "known-loop", .options = OPTION_TABLE(options) },
	.usage = "[OPTIONS]",
	.description = "Runs a loop of a known length. evtop doctor --counters measures it.\n",
	.request_size = sizeof(struct request),
	.run = run,
};
