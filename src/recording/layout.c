/*
 * Each released format is a promise: every later release opens it, and most records of format 1
 * are read with these very structs. If the compiler has sent you here, undo the change, or read
 * "How it may grow" in docs/recording-format.md.
 */
#include "event/cause.h"
#include "recording/format.h"
#include "stream/process_record.h"
#include "stream/split_records.h"

#define SIZE(type, size) _Static_assert(sizeof(struct type) == (size), "size of " #type)
#define AT(type, field, offset) _Static_assert(offsetof(struct type, field) == (offset), #field)
#define IS(name, value) _Static_assert((name) == (value), #name)

/* clang-format off */
SIZE(file_head, 16); AT(file_head, magic, 0); AT(file_head, format, 8); AT(file_head, crc, 12);
SIZE(block_head, 24); AT(block_head, offset, 0); AT(block_head, packed_size, 8);
	AT(block_head, size, 12); AT(block_head, packed_crc, 16); AT(block_head, crc, 20);
SIZE(record, 16); AT(record, size, 0); AT(record, type, 4); AT(record, flags, 6);
	AT(record, time_ns, 8);
SIZE(run_info, 1040); AT(run_info, target, 0); AT(run_info, started, 1024); AT(run_info, pid, 1032);
	AT(run_info, kind, 1036); AT(run_info, controlled, 1037); AT(run_info, narrowed, 1038);
	AT(run_info, by_task, 1039);
SIZE(record_run, 1056); AT(record_run, run, 16);
SIZE(slot, 96); AT(slot, cpu, 0); AT(slot, core, 4); AT(slot, die, 8); AT(slot, socket, 12);
	AT(slot, node, 16); AT(slot, pid, 20); AT(slot, tid, 24); AT(slot, offline, 28);
	AT(slot, comm, 32);
SIZE(record_slot, 112); AT(record_slot, slot, 16);
SIZE(record_event, 1112); AT(record_event, id, 16); AT(record_event, info, 24);
SIZE(record_reading, 24); AT(record_reading, open_ns, 16); AT(record_reading, counts, 24);
SIZE(gate_info, 144); AT(gate_info, name, 0); AT(gate_info, start_ns, 128);
	AT(gate_info, depth, 136); AT(gate_info, open, 140);
SIZE(record_gate, 160); AT(record_gate, gate, 16); AT(record_gate, counts, 160);
SIZE(record_window, 168); AT(record_window, name, 16); AT(record_window, start_ns, 144);
	AT(record_window, pid, 152); AT(record_window, tid, 156); AT(record_window, kind, 160);
	AT(record_window, unused, 164); AT(record_window, counts, 168);
SIZE(record_whole, 16); AT(record_whole, counts, 16);
SIZE(record_row, 168); AT(record_row, name, 16); AT(record_row, count, 144);
	AT(record_row, unfinished, 152); AT(record_row, kind, 160); AT(record_row, words, 168);
SIZE(record_overhead, 24); AT(record_overhead, cpu_ns, 16);
SIZE(record_load, 48); AT(record_load, sample.busy_ns, 16); AT(record_load, sample.all_ns, 24);
	AT(record_load, sample.wait_ns, 32); AT(record_load, sample.cpus, 40);
	AT(record_load, sample.runnable, 44);
SIZE(record_row_note, 792); AT(record_row_note, name, 16); AT(record_row_note, kind, 144);
	AT(record_row_note, text, 152);
SIZE(row_column, 48); AT(row_column, event, 0); AT(row_column, total, 8); AT(row_column, min, 16);
	AT(row_column, max, 24); AT(row_column, unfinished, 32); AT(row_column, buckets, 40);
SIZE(task_count_head, 48); AT(task_count_head, pid, 0); AT(task_count_head, tid, 4);
	AT(task_count_head, exited, 8); AT(task_count_head, comm, 16);
	AT(task_count_head, birth_ns, 32); AT(task_count_head, process_birth_ns, 40);
SIZE(record_task_counts, 24); AT(record_task_counts, events, 16); AT(record_task_counts, words, 24);
SIZE(record_why, 400); AT(record_why, note, 16);
SIZE(site_key, 76); AT(site_key, subject, 0); AT(site_key, cause, 2); AT(site_key, flags, 4);
	AT(site_key, frame, 8); AT(site_key, detail, 12);
SIZE(record_site, 96); AT(record_site, key, 16); AT(record_site, stack, 92);
SIZE(record_slowest_limit, 24); AT(record_slowest_limit, count, 16);
SIZE(record_timing, 400); AT(record_timing, note, 16);
SIZE(wait_key, 32); AT(wait_key, site, 0); AT(wait_key, culprit_site, 4); AT(wait_key, part, 8);
	AT(wait_key, cause, 10); AT(wait_key, culprit_kind, 12); AT(wait_key, culprit, 16);
SIZE(timed_wait, 64); AT(timed_wait, ns, 32); AT(timed_wait, count, 40);
	AT(timed_wait, longest_ns, 48); AT(timed_wait, longest_start_ns, 56);
SIZE(time_head, 168); AT(time_head, owner, 0); AT(time_head, kind, 4); AT(time_head, name, 8);
	AT(time_head, start_ns, 136); AT(time_head, tid, 144); AT(time_head, threads, 148);
	AT(time_head, comm, 152);
SIZE(record_time, 216); AT(record_time, of, 16); AT(record_time, parts, 184);
	AT(record_time, waits, 216);
SIZE(record_causes, 16); AT(record_causes, hits, 16);
SIZE(record_sampling, 608); AT(record_sampling, frequency, 16); AT(record_sampling, period, 24);
	AT(record_sampling, event, 32); AT(record_sampling, note, 224);
SIZE(record_frame, 16); AT(record_frame, text, 16);
SIZE(record_stack, 24); AT(record_stack, number, 16); AT(record_stack, depth, 20);
	AT(record_stack, frames, 24);
SIZE(record_name, 152); AT(record_name, list, 16); AT(record_name, number, 20);
	AT(record_name, info.name, 24); AT(record_name, info.meaning, 56);
SIZE(record_scope, 152); AT(record_scope, parent, 16); AT(record_scope, kind, 20);
	AT(record_scope, name, 24);
SIZE(record_sample, 72); AT(record_sample, period, 16); AT(record_sample, address, 24);
	AT(record_sample, pid, 32); AT(record_sample, tid, 36); AT(record_sample, cpu, 40);
	AT(record_sample, scope, 44); AT(record_sample, comm, 48); AT(record_sample, stack, 64);
	AT(record_sample, event, 68);
SIZE(record_tasks, 16); AT(record_tasks, tasks, 16);
SIZE(record_task_changes, 24); AT(record_task_changes, before, 16);
	AT(record_task_changes, bytes, 24);
SIZE(layout_info, 72); AT(layout_info, format, 0); AT(layout_info, rows, 2);
	AT(layout_info, flags, 4); AT(layout_info, separator, 8);
SIZE(record_layout, 88); AT(record_layout, layout, 16);
SIZE(record_message, 16); AT(record_message, text, 16);
AT(losses, ticks, 0); AT(losses, samples, 8); AT(losses, windows, 16); AT(losses, acks, 24);
	AT(losses, stretches, 32); AT(losses, edges, 40); AT(losses, tasks, 48);
	AT(losses, foreign_calls, 56); AT(losses, throttles, 64); AT(losses, dropped_samples, 72);
	AT(losses, messages, 80); AT(losses, task_scans, 88); AT(losses, rejected_records, 96);
	AT(losses, unassigned_ns, 104); AT(losses, all_ticks, 112); AT(losses, all_samples, 120);
	AT(losses, all_windows, 128); AT(losses, all_acks, 136); AT(losses, all_cpu_ns, 144);
	AT(losses, all_tasks, 152); AT(losses, all_taken_samples, 160);
	AT(losses, all_messages, 168); AT(losses, all_task_scans, 176); AT(losses, all_records, 184);
	AT(losses, window_times, 192); AT(losses, nested_hits, 200); AT(losses, process_notes, 208);
AT(record_lost, lost, 16);
SIZE(end_info, 32); AT(end_info, user_ns, 0); AT(end_info, system_ns, 8);
	AT(end_info, exit_code, 16); AT(end_info, signal, 20); AT(end_info, reason, 24);
	AT(end_info, reaped, 28); AT(end_info, terminated, 30);
SIZE(record_end, 48); AT(record_end, end, 16);
SIZE(count, 24); AT(count, value, 0); AT(count, enabled_ns, 8); AT(count, running_ns, 16);
SIZE(event_info, 1088); AT(event_info, name, 0); AT(event_info, canonical, 192);
	AT(event_info, cgroup, 384); AT(event_info, note, 640); AT(event_info, unit, 1024);
	AT(event_info, scale, 1056); AT(event_info, parent, 1064); AT(event_info, slot_first, 1068);
	AT(event_info, slot_count, 1072); AT(event_info, kind, 1076); AT(event_info, role, 1077);
	AT(event_info, source, 1078); AT(event_info, status, 1079); AT(event_info, modes, 1080);
	AT(event_info, nanoseconds, 1081); AT(event_info, some_cores, 1082);
	AT(event_info, filtered, 1083); AT(event_info, removed, 1084); AT(event_info, unused, 1085);
SIZE(task_sample, 144); AT(task_sample, pid, 0); AT(task_sample, tid, 4); AT(task_sample, cpu, 8);
	AT(task_sample, state, 12); AT(task_sample, has_waited, 13); AT(task_sample, comm, 16);
	AT(task_sample, figures, 80); AT(task_sample, birth_ns, 128);
	AT(task_sample, process_birth_ns, 136);
SIZE(split_key_info, 72); AT(split_key_info, name, 0); AT(split_key_info, flags, 64);
SIZE(split_info, 936); AT(split_info, name, 0); AT(split_info, sum, 192); AT(split_info, note, 256);
	AT(split_info, key_count, 640); AT(split_info, keys, 648);
SIZE(record_split, 960); AT(record_split, number, 16); AT(record_split, info, 24);
SIZE(record_split_row, 64); AT(record_split_row, split, 16); AT(record_split_row, event, 20);
	AT(record_split_row, site, 24); AT(record_split_row, ranks, 32);
	AT(record_split_row, text, 64);
SIZE(split_count, 24); AT(split_count, row, 0); AT(split_count, count, 8); AT(split_count, sum, 16);
SIZE(record_split_counts, 24); AT(record_split_counts, split, 16);
	AT(record_split_counts, counts, 24);
SIZE(record_process, 48); AT(record_process, pid, 16); AT(record_process, parent, 20);
	AT(record_process, birth_ns, 24); AT(record_process, parent_birth_ns, 32);
	AT(record_process, start_ns, 40); AT(record_process, text, 48);
SIZE(site_hits, 16); AT(site_hits, site, 0); AT(site_hits, hits, 8);
SIZE(bucket, 24); AT(bucket, least, 0); AT(bucket, most, 8); AT(bucket, count, 16);

IS(RECORD_RUN, 1); IS(RECORD_SLOT, 2); IS(RECORD_EVENT, 3); IS(RECORD_READING, 4);
	IS(RECORD_GATE, 5); IS(RECORD_WINDOW, 6); IS(RECORD_EMPTY_WINDOW, 7); IS(RECORD_TASKS, 8);
	IS(RECORD_MESSAGE, 9); IS(RECORD_LOST, 10); IS(RECORD_END, 11); IS(RECORD_WHOLE, 12);
	IS(RECORD_ROW, 13); IS(RECORD_INSTANCE, 14); IS(RECORD_TASK_COUNTS, 15); IS(RECORD_WHY, 16);
	IS(RECORD_SITE, 17); IS(RECORD_CAUSES, 18); IS(RECORD_SAMPLING, 19); IS(RECORD_FRAME, 20);
	IS(RECORD_SCOPE, 21); IS(RECORD_SAMPLE, 22); IS(RECORD_LAYOUT, 23);
	IS(RECORD_TASK_CHANGES, 24); IS(RECORD_NAME, 25); IS(RECORD_STACK, 26);
	IS(RECORD_ROW_NOTE, 27); IS(RECORD_OVERHEAD, 28); IS(RECORD_SLOWEST_LIMIT, 29);
	IS(RECORD_TIMING, 30); IS(RECORD_TIME, 31); IS(RECORD_SPLIT, 32); IS(RECORD_SPLIT_ROW, 33);
	IS(RECORD_SPLIT_COUNTS, 34); IS(RECORD_PROCESS, 35);
	IS(RECORD_LOAD, 36);
IS(TARGET_COMMAND, 0); IS(TARGET_PROCESSES, 1); IS(TARGET_THREADS, 2); IS(TARGET_CPUS, 3);
	IS(TARGET_SYSTEM, 4); IS(TARGET_OWN, 5);
IS(READING_INTERVAL, 1); IS(READING_REFRESH, 2); IS(READING_FINAL, 4); IS(READING_DELAY, 8);
IS(NAMES_OF_WINDOW_KINDS, 0); IS(NAMES_OF_CAUSES, 1);
IS(WINDOW_UNFINISHED, 1); IS(WINDOW_SLOW, 2);
IS(ROW_EMPTY, 1); IS(MEASURE_OF_ERRORS - FIRST_MEASURE, 256);
IS(MEASURE_OF_QUEUED - FIRST_MEASURE, 257);
IS(ROW_NOTE_PER_THREAD, 1);
IS(SITE_MAJOR, 1); IS(SITE_KERNEL, 2); IS(SITE_MODELESS, 4); IS(SITE_LOST, 8);
IS(SAMPLING_CHAINS, 1);
IS(FRAME_KERNEL, 1);
IS(TIMING_PARTS_ONLY, 1); IS(TIMING_IMPOSSIBLE, 2);
IS(PART_RUNNING, 0); IS(PART_RUNNABLE, 1); IS(PART_BLOCKED, 2); IS(PART_OTHER, 3);
IS(CULPRIT_UNKNOWN, 0); IS(CULPRIT_TASK, 1); IS(CULPRIT_TIMER, 2); IS(CULPRIT_INTERRUPT, 3);
	IS(CULPRIT_IDLE_CPU, 4); IS(CULPRIT_CUT, 5); IS(CULPRIT_NOT_YET, 6);
IS(TIME_OF_THREADS, 0); IS(TIME_OF_ROW, 1); IS(TIME_OF_WINDOW, 2); IS(TIME_OF_SLOW, 3);
IS(LAYOUT_INTERVALS, 1); IS(LAYOUT_SUMMARY, 2); IS(LAYOUT_NO_CSV_SUMMARY, 4);
	IS(LAYOUT_NO_MERGE, 8); IS(LAYOUT_PLAIN_NUMBERS, 16); IS(LAYOUT_ON_TERMINAL, 32);
	IS(LAYOUT_INTERVAL_WINDOWS, 64);
IS(SPLIT_OF_SYSCALLS, 1); IS(SPLIT_SIGNED_SUM, 2); IS(SPLIT_ENDED, 4);
IS(SPLIT_KEY_HISTOGRAM, 1); IS(SPLIT_KEY_SITE, 2);
IS(SPLIT_ROW_OTHER, 1);
IS(PROCESS_EXACT, 1); IS(PROCESS_ENDED, 2);
IS(MESSAGE_WARNING, 1);
IS(END_TARGET_EXITED, 0); IS(END_REQUESTED, 1); IS(END_SIGNALLED, 2);
IS(STATUS_COUNTED, 0); IS(STATUS_SCALED, 1); IS(STATUS_USER_ONLY, 2); IS(STATUS_GATED, 3);
	IS(STATUS_UNSCHEDULED, 4); IS(STATUS_UNSUPPORTED, 5); IS(STATUS_DENIED, 6);
IS(EVENT_SOFTWARE, 0); IS(EVENT_TRACEPOINT, 1); IS(EVENT_HARDWARE, 2); IS(EVENT_CACHE, 3);
	IS(EVENT_RAW, 4); IS(EVENT_PMU, 5); IS(EVENT_BREAKPOINT, 6); IS(EVENT_TOOL, 7);
IS(ROLE_MAIN, 0); IS(ROLE_PART, 1); IS(ROLE_SPLIT, 2); IS(ROLE_SHARE, 3);
IS(SOURCE_PERF, 0); IS(SOURCE_SWITCH_RECORDS, 1); IS(SOURCE_PROC, 2); IS(SOURCE_TOOL, 3);
	IS(SOURCE_BPF, 4);
IS(MODE_USER, 1); IS(MODE_KERNEL, 2); IS(MODE_HYPERVISOR, 4);
IS(TASK_CPU_NS, 0); IS(TASK_VOLUNTARY, 1); IS(TASK_PREEMPTED, 2); IS(TASK_MINOR_FAULTS, 3);
	IS(TASK_MAJOR_FAULTS, 4); IS(TASK_WAITED_NS, 5); IS(TASK_FIGURES, 6);
IS(SUBJECT_SWITCHES, 0); IS(SUBJECT_FAULTS, 1); IS(SUBJECT_MIGRATIONS, 2); IS(SUBJECT_PLACES, 3);
/* clang-format on */
