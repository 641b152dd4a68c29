#include "output/prometheus/metrics.h"

/* node_exporter rejects a metric whose help differs between two files, so none depends on the run.
 */
/* clang-format off */
static const struct metric_info metrics[METRIC_IDS] = {
	[METRIC_INFO] = { "evtop_info", TYPE_GAUGE, .help = "The version of evtop, and whether the counts cover the whole run or only the windows of --in." },
	[METRIC_RUNNING] = { "evtop_running", TYPE_GAUGE, .help = "1 while the run goes on, and 0 once it has ended." },
	[METRIC_START_TIME] = { "evtop_start_time_seconds", TYPE_GAUGE, .help = "When the run began, in seconds since the epoch." },
	[METRIC_READING_TIME] = { "evtop_reading_timestamp_seconds", TYPE_GAUGE, .help = "When these numbers were read, in seconds since the epoch." },
	[METRIC_INTERVAL] = { "evtop_interval_seconds", TYPE_GAUGE, .help = "How often the file is rewritten." },
	[METRIC_ELAPSED] = { "evtop_elapsed_seconds_total", TYPE_COUNTER, .help = "Time from the start of the run to this reading." },
	[METRIC_GATE_OPEN] = { "evtop_gate_open_seconds_total", TYPE_COUNTER, .help = "The part of the elapsed time in which the gate was open." },
	[METRIC_EXIT_STATUS] = { "evtop_command_exit_status", TYPE_GAUGE, .help = "The exit status of the command, or 128 plus the signal that killed it." },

	[METRIC_EVENT + (int)DIMENSION_EVENTS] = { "evtop_events_total", TYPE_COUNTER, .help = "How often the event occurred." },
	[METRIC_EVENT + (int)DIMENSION_SECONDS] = { "evtop_event_seconds_total", TYPE_COUNTER, .help = "What an event that measures time has counted." },
	[METRIC_EVENT + (int)DIMENSION_JOULES] = { "evtop_event_joules_total", TYPE_COUNTER, .help = "What an event that measures energy has counted." },
	[METRIC_EVENT + (int)DIMENSION_BYTES] = { "evtop_event_bytes_total", TYPE_COUNTER, .help = "What an event that measures data has counted." },
	[METRIC_EVENT_LEVEL] = { "evtop_event_level", TYPE_GAUGE, .help = "The latest reading of an event that is a level, such as a temperature." },
	[METRIC_EVENT_STATUS] = { "evtop_event_status", TYPE_GAUGE, .help = "Always 1. The labels say how the event is counted, or why it has no number." },
	[METRIC_EVENT_ENABLED] = { "evtop_event_enabled_seconds_total", TYPE_COUNTER, .help = "How long a multiplexed event wanted a counter." },
	[METRIC_EVENT_SCHEDULED] = { "evtop_event_scheduled_seconds_total", TYPE_COUNTER, .help = "How long a multiplexed event had a counter." },
	[METRIC_EVENT_CAUSES] = { "evtop_event_causes_total", TYPE_COUNTER, .help = "How often the event occurred for that cause." },

	[METRIC_TIME_STATUS] = { "evtop_time_status", TYPE_GAUGE, .help = "Always 1. The labels say how far time is split, and what that leaves out." },
	[METRIC_THREAD_TIME] = { "evtop_thread_seconds_total", TYPE_COUNTER, .help = "The time that all threads of the target spent in that state." },
	[METRIC_THREAD_WAITS] = { "evtop_thread_wait_seconds_total", TYPE_COUNTER, "The time that those threads were runnable or blocked for that cause.", .lingers = true },

	[METRIC_WINDOW_DURATION] = { "evtop_window_duration_seconds", TYPE_HISTOGRAM, .help = "The wall time of the instances of a window that have closed." },
	[METRIC_WINDOW_UNFINISHED] = { "evtop_window_unfinished_total", TYPE_COUNTER, .help = "Instances that never closed, because their thread or the run ended first." },
	[METRIC_WINDOW_ERRORS] = { "evtop_window_errors_total", TYPE_COUNTER, .help = "System calls that returned an error." },
	[METRIC_WINDOW_EVENT + (int)DIMENSION_EVENTS] = { "evtop_window_events_total", TYPE_COUNTER, .help = "How often the event occurred in closed instances of the window." },
	[METRIC_WINDOW_EVENT + (int)DIMENSION_SECONDS] = { "evtop_window_event_seconds_total", TYPE_COUNTER, .help = "What an event that measures time counted in closed instances of the window." },
	[METRIC_WINDOW_EVENT + (int)DIMENSION_JOULES] = { "evtop_window_event_joules_total", TYPE_COUNTER, .help = "What an event that measures energy counted in closed instances of the window." },
	[METRIC_WINDOW_EVENT + (int)DIMENSION_BYTES] = { "evtop_window_event_bytes_total", TYPE_COUNTER, .help = "What an event that measures data counted in closed instances of the window." },
	[METRIC_WINDOW_TIME] = { "evtop_window_thread_seconds_total", TYPE_COUNTER, .help = "The time that threads spent in that state inside the window." },
	[METRIC_WINDOW_WAITS] = { "evtop_window_wait_seconds_total", TYPE_COUNTER, "The time that threads were runnable or blocked for that cause inside the window.", .lingers = true },

	[METRIC_SPLIT_EVENT + (int)DIMENSION_EVENTS] = { "evtop_split_events_total", TYPE_COUNTER, .help = "The hits or system calls that had those values for the keys of --by." },
	[METRIC_SPLIT_EVENT + (int)DIMENSION_SECONDS] = { "evtop_split_event_seconds_total", TYPE_COUNTER, .help = "What an event that measures time counted for those values of the keys." },
	[METRIC_SPLIT_EVENT + (int)DIMENSION_JOULES] = { "evtop_split_event_joules_total", TYPE_COUNTER, .help = "What an event that measures energy counted for those values of the keys." },
	[METRIC_SPLIT_EVENT + (int)DIMENSION_BYTES] = { "evtop_split_event_bytes_total", TYPE_COUNTER, .help = "What an event that measures data counted for those values of the keys." },
	[METRIC_SPLIT_CALL_TIME] = { "evtop_split_call_seconds_total", TYPE_COUNTER, .help = "The wall time of the system calls that had those values for the keys." },
	[METRIC_SPLIT_FIELD] = { "evtop_split_field_total", TYPE_COUNTER, .help = "The sum of the field of --sum, in the field's own unit." },
	[METRIC_SPLIT_FIELD_BYTES] = { "evtop_split_field_bytes_total", TYPE_COUNTER, .help = "The sum of a field that is known to be a size." },
	[METRIC_SPLIT_SIGNED_FIELD] = { "evtop_split_signed_field", TYPE_GAUGE, .help = "The sum of a signed field since the start of the run. It can fall." },

	[METRIC_LOST] = { "evtop_lost_total", TYPE_COUNTER, .help = "What evtop itself has missed or dropped, by kind." },
	[METRIC_LOST_CPU_TIME] = { "evtop_lost_cpu_seconds_total", TYPE_COUNTER, .help = "CPU time that could not be assigned to a task, and whose counts are missing." },
	[METRIC_WRITE_FAILURES] = { "evtop_write_failures_total", TYPE_COUNTER, .help = "Earlier rewrites of this file that failed." },
};
/* clang-format on */

const struct metric_info *metrics_describe(enum metric_id id)
{
	return &metrics[id];
}
