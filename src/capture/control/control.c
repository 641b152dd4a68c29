#include "capture/control/control.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/nearest.h"
#include "base/text.h"

/* Few enough commands that serving them delays no tick. */
enum {
	READ_SIZE = 256,
	READS_AT_ONCE = 8,
};

static int check_event(const struct accumulator *accumulator, const char *name, struct error *error)
{
	struct nearest nearest = { .word = name };

	if (*name && count_mode_is_by_engine(accumulator->mode))
		return error_set(
			error, ENOTSUP,
			"with --in or rows for tasks, events are switched together, not by name ('%s')",
			name);
	if (!*name || accumulator_knows(accumulator, name))
		return 0;
	for (size_t id = 0; id < accumulator->entries.len; id++)
		nearest_offer(&nearest, accumulator_event(accumulator, id)->info.name);
	error_describe(error, "a control command names '%s', which is not being counted", name);
	nearest_advise(&nearest, error, "");
	return -ENOENT;
}

static int switch_events(struct gate *gate, const char *name, bool on, struct error *error)
{
	const char *const state = on ? "enabled" : "disabled";
	const int code = check_event(gate->accumulator, name, error);

	if (code)
		return code;
	if (on)
		gate_enable(gate, *name ? name : NULL, true);
	else
		gate_disable(gate, *name ? name : NULL);
	if (*name)
		stream_say(gate->accumulator->stream, 0, "Event %s %s", name, state);
	else
		stream_say(gate->accumulator->stream, 0, "Events %s", state);
	return 0;
}

static void describe_rate(const struct gate *gate, size_t id, char *text, size_t size)
{
	const struct record_sampling *record = NULL;

	SOURCE_EACH(source, *gate->sources)
		if (!record && source->ops->sampling)
			record = source->ops->sampling(source, id);
	text_format(text, size, ": sample_%s=%" PRIu64,
		    record && record->frequency ? "freq" : "period",
		    record ? record->frequency + record->period : 0);
}

static int list_events(const struct gate *gate, const char *option, struct error *error)
{
	const struct accumulator *accumulator = gate->accumulator;
	const bool verbose = text_equal(option, "-v"), groups = text_equal(option, "-g"),
		   frequency = text_equal(option, "-F");

	if (*option && !verbose && !groups && !frequency)
		return error_set(error, EINVAL, "'evlist' takes -v, -g or -F, not '%s'", option);
	for (size_t id = 0; id < accumulator->entries.len; id++) {
		const struct event *event = accumulator_event(accumulator, id);
		char detail[128] = "";

		if (verbose)
			TEXT_FORMAT(detail, ": type: %u, config: %#" PRIx64 ", status: %s",
				    event->attr.type, (uint64_t)event->attr.config,
				    status_name(event->info.status));
		else if (groups)
			TEXT_FORMAT(detail, ": group %u", event->group);
		else if (frequency)
			describe_rate(gate, id, detail, sizeof(detail));
		if (event->info.role == ROLE_MAIN && !event->info.removed)
			stream_say(accumulator->stream, 0, "%s%s", event->info.name, detail);
	}
	return 0;
}

static int mark_region(const struct control *control, const struct control_command *command,
		       struct error *error)
{
	struct regions *regions = control->regions;

	if (!regions)
		return error_set(error, EINVAL,
				 "markers belong on the channel that EVTOP_REGIONS names");
	if (regions->time)
		proc_time_take_marker(regions->time, (pid_t)command->tid, control->channel.slots,
				      channel_slot(&control->channel, command));
	if (command->verb == VERB_REGION_BEGIN)
		regions_begin(regions, command->tid, command->argument);
	else
		regions_end(regions, command->tid);
	if (regions->time)
		proc_time_answer_marker(regions->time, (pid_t)command->tid);
	return 0;
}

static int execute(struct control *control, const struct control_command *command,
		   struct error *error)
{
	switch (command->verb) {
	case VERB_ENABLE:
	case VERB_DISABLE:
		return switch_events(control->gate, command->argument, command->verb == VERB_ENABLE,
				     error);
	case VERB_BEGIN:
		return gate_begin(control->gate, command->argument, error);
	case VERB_END:
		return gate_end(control->gate, command->argument, error);
	case VERB_REGION_BEGIN:
	case VERB_REGION_END:
		return mark_region(control, command, error);
	case VERB_EVLIST:
		return list_events(control->gate, command->argument, error);
	case VERB_STOP:
		control->stop = true;
		return 0;
	case VERB_PING:
	case VERB_SNAPSHOT:
		return 0;
	case VERB_INVALID:
		break;
	}
	return error_set(error, EINVAL, "%s", command->argument);
}

static void answer(struct control *control, const struct control_command *command)
{
	struct error error;
	const int code = control->finished || control->stop ? 0 : execute(control, command, &error);

	control->acks++;
	control->lost_acks += !channel_answer(&control->channel, command, !code);
	if (code)
		stream_say(control->gate->accumulator->stream, MESSAGE_WARNING, "%s%s%s",
			   error.cause, error.remedy[0] ? ". " : "", error.remedy);
}

static size_t queued(const struct control *control)
{
	int bytes = 0;

	return ioctl(control->channel.fd, FIONREAD, &bytes) == 0 ? (size_t)bytes : 0;
}

/* Returns the number of bytes, or -errno. */
static ssize_t serve_once(struct control *control, int fd)
{
	char bytes[READ_SIZE];
	struct control_command command;
	const ssize_t size = read(fd, bytes, sizeof(bytes));

	if (size < 0)
		return -errno;
	for (ssize_t i = 0; i < size; i++)
		if (protocol_feed(&control->protocol, bytes[i], &command))
			answer(control, &command);
	if ((size < READ_SIZE || !queued(control)) && protocol_idle(&control->protocol, &command))
		answer(control, &command);
	return size;
}

bool control_serve(struct control *control)
{
	const struct channel *channel = &control->channel;
	ssize_t size =
		serve_once(control, channel->quick_fd >= 0 ? channel->quick_fd : channel->fd);
	const bool open = size > 0 || size == -EAGAIN || size == -EINTR;

	/* A client on this CPU runs as soon as it is acked, so its next command is often here. */
	for (int reads = 1;
	     reads < READS_AT_ONCE && size > 0 && size < READ_SIZE && channel->quick_fd >= 0;
	     reads++)
		size = serve_once(control, channel->quick_fd);
	if (control->regions && control->regions->time)
		proc_time_await_markers(control->regions->time,
					size == READ_SIZE && queued(control));
	return open;
}

void control_finish(struct control *control)
{
	if (control->channel.fd < 0)
		return;
	/* Counted beforehand, since a client that outlives the command may go on writing. */
	for (size_t reads = (queued(control) + READ_SIZE - 1) / READ_SIZE; reads; reads--)
		serve_once(control, control->channel.fd);
	control->finished = true;
}
