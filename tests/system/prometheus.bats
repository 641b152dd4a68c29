#!/usr/bin/env bats
# --prometheus: what the file holds, and how it is replaced. tests/stress has promtool and the servers.
# shellcheck disable=SC2016,SC2154

load inside
load prometheus

@test "the file follows the run, is open to all, and is the only thing left" {
	need_tracepoints
	mkdir folder
	PROM=folder/web.prom
	echo 'left by a killed run' >folder/.web.prom.tmp
	umask 077
	mkfifo go
	start "$EVTOP" stat -q -I 20 --prometheus $PROM -e "$GETPPID" -- "$ACT" call=7 await=go call=5
	eventually reaches 7 evtop_events_total "run=\"web\",event=\"$GETPPID\""
	equal "$(metric evtop_running) $(metric evtop_command_exit_status)" '1 none'
	refused 'another evtop is writing to it' --prometheus $PROM true
	local before=$EPOCHSECONDS
	release
	wait "$PID"
	equal "$(metric evtop_events_total) $(metric evtop_running) $(metric evtop_command_exit_status)" '12 0 0'
	within $(($(metric_ns evtop_reading_timestamp_seconds) / 1000000000)) $((before - 1)) "$EPOCHSECONDS"
	equal "$(stat -c %a $PROM) $(ls -A folder)" '644 web.prom'
}

@test "a reader sees only whole files, in which no counter falls" {
	need_engine
	start "$EVTOP" stat -q -I 2 --prometheus out.prom --why --in region -e cs,faults,"$GETPPID" --by comm -- \
		"$INSIDE" threads=3 repeat=1000000 begin=request call=2 doze=1 end= 2>stat.err
	eventually grep -qs 'window="request".*cause="sleep"' out.prom
	local copy copies=()
	for copy in {1..60}; do
		cat out.prom >"copy.$copy"
		copies+=("copy.$copy")
	done
	kill "$PID"
	wait "$PID" || true
	never_falls "${copies[@]}" out.prom
	equal "$(metric evtop_running) $(metric evtop_write_failures_total)" '0 0'
}

@test "windows, time and causes agree with the export" {
	need_engine
	count --prometheus out.prom --why --in region -e task-clock,cs,"$GETPPID" -- \
		"$INSIDE" repeat=20 begin=nap call=3 doze=3 end=
	equal "$(metric evtop_window_events_total 'kind="region",window="nap"' "$GETPPID")" 60
	equal "$(metric evtop_window_duration_seconds_bucket 'le="0.002097151"')" 0
	equal "$(metric evtop_window_duration_seconds_bucket 'le="0.004194303"')" \
		"$(row nap '[.instances[] | select(.end_ns - .start_ns <= 4194303)] | length')"
	equal "$(metric evtop_window_duration_seconds_bucket 'le="+Inf"')" 20
	equal "$(metric_ns evtop_window_duration_seconds_sum)" "$(row nap .wall_ns.total)"
	equal "$(metric_ns evtop_event_seconds_total task-clock)" "$(event task-clock)"
	equal "$(metric_ns evtop_thread_seconds_total)" "$(exported .time.total_ns)"
	equal "$(metric_ns evtop_window_wait_seconds_total 'cause="sleep"')" \
		"$(row nap '[.time.waits[] | select(.cause == "sleep").ns] | add')"
	equal "$(metric evtop_event_causes_total 'event="cs"')" "$(event cs)"
	equal "$(metric evtop_lost_total)" "$(exported '.lost | add')"
	equal "$(grep -c '^evtop_lost_total' out.prom)" "$(exported '.lost | length')"
}

@test "a run that keeps no sites still has every cause, and says what it left out" {
	need_engine
	run -0 "$EVTOP" stat -I 100 --prometheus out.prom --why --in region -e cs,faults -- \
		"$INSIDE" repeat=10 begin=nap touch=5 doze=20 end=
	within "$(metric evtop_event_causes_total 'event="cs",cause="sleep"')" 9 10
	within "$(metric evtop_event_causes_total 'event="faults",cause="first-touch"')" 50 "$(metric evtop_events_total faults)"
	within "$(metric_ns evtop_thread_wait_seconds_total 'cause="sleep"')" 150000000 "$(metric_ns evtop_thread_seconds_total blocked)"
	contains "$output" 'keeps no call sites'
}

@test "syscalls have errors, and their splits a label for each key" {
	need_engine
	count --prometheus out.prom -e cs --in syscall:lseek --by error,comm --by task.comm -- "$ACT" 'name=a"b' seek=6
	equal "$(metric evtop_window_errors_total 'kind="syscall",window="lseek"')" 6
	equal "$(metric evtop_split_events_total 'split="0",by_error="EBADF",by_comm="a\"b",event="syscall:lseek"')" 6
	equal "$(metric evtop_split_events_total 'split="1",by_task_comm=')" 6
	equal "$(metric_ns evtop_split_call_seconds_total 'split="0"')" "$(row lseek .wall_ns.total)"
}

@test "past 256 rows, a split goes on in (other), and still adds up" {
	need_engine
	local seek=syscalls:sys_enter_lseek interval
	for interval in 0 1000; do
		run -0 "$EVTOP" stat -I $interval --prometheus out.prom -e $seek --by offset --sum offset -- "$ACT" seek=2000
		equal "$(grep -c '^evtop_split_events_total' out.prom)" 257
		equal "$(metric evtop_split_events_total 'by_offset="(other)"')" $((2000 - 256))
		equal "$(grep '^evtop_split_.*field="offset"' out.prom | awk '{ sum += $NF } END { print sum }')" 1999000
	done
}

@test "behind a closed gate an event has a reason and no number" {
	need_tracepoints
	start_held call=4
	start_stat -q -I 20 -D -1 --prometheus out.prom -e "$GETPPID" -p "$HELD"
	eventually reaches 1 evtop_event_status 'status="gated",reason="no window has opened yet'
	equal "$(metric evtop_events_total) $(metric_ns evtop_gate_open_seconds_total)" 'none 0'
	tell 'begin phase'
	release
	wait "$STAT"
	equal "$(metric evtop_events_total) $(metric evtop_event_status 'status="gated"')" '4 none'
	equal "$(metric evtop_window_unfinished_total 'kind="control",window="phase"')" 1
}

@test "record writes it too, and -A gives each CPU a series" {
	need_tracepoints
	need_cpus 2
	cp "$ACT" prom-by-cpu
	run -0 "$EVTOP" record -n -o run.data -a -A --prometheus out.prom -e "$GETPPID" --filter 'comm == "prom-by-cpu"' -- \
		./prom-by-cpu cpu=0 call=3 cpu=1 call=8
	equal "$(metric evtop_events_total 'cpu="0"') $(metric evtop_events_total 'cpu="1"')" '3 8'
	refused 'it is a recording' --prometheus run.data true
}

@test "an ordinary user gets time by state, and cannot take over root's file" {
	need_root
	become_nobody
	run -0 "$EVTOP" stat -I 50 --prometheus out.prom --why -e task-clock -- "$ACT" sleep=200
	equal "$(metric evtop_time_status)" 1
	within "$(metric_ns evtop_thread_seconds_total)" 1 "$((2 * $(metric_ns evtop_elapsed_seconds_total)))"
	chown root out.prom
	refused 'Permission denied' --prometheus out.prom true
}

@test "a bad path or a bad pair of options is refused before the command runs" {
	echo kept >target
	ln -s target link.prom
	mkfifo fifo.prom
	mkdir folder
	local run=(-- touch ran)
	refused 'Make its folder first' --prometheus missing/out.prom "${run[@]}"
	refused 'it is a symbolic link' --prometheus link.prom "${run[@]}"
	refused 'it is not a regular file' --prometheus fifo.prom "${run[@]}"
	refused 'it is a folder' --prometheus folder "${run[@]}"
	refused 'does not name one' --prometheus folder/ "${run[@]}"
	refused 'does not name one' --prometheus - "${run[@]}"
	refused 'other output goes there too' --prometheus ./out.prom -o out.prom "${run[@]}"
	refused 'cannot go with -r' --prometheus out.prom -r 2 "${run[@]}"
	refused 'every new pid' --prometheus out.prom --per-process "${run[@]}"
	run -125 "$EVTOP" --prometheus out.prom "${run[@]}"
	contains "$output" 'evtop stat'
	run -127 "$EVTOP" stat -I 10 --prometheus target ./no-such-command
	equal "$(find . -mindepth 1 | LC_ALL=C sort | xargs) $(<target)" './fifo.prom ./folder ./link.prom ./target kept'
}

@test "a split by pid is refused" {
	need_engine
	refused 'cannot split by tid' --prometheus out.prom -e cs --by comm,tid true
	refused 'cannot split by next_pid' --prometheus out.prom -e sched:sched_switch --by next_pid true
}

@test "a full disk is told once, harms neither the command nor the last file, and is got over" {
	need_tracepoints
	mkdir disk
	mkfifo go
	start unshare -m sh -c 'mount -t tmpfs -o size=64k none disk && exec "$@"' - \
		"$EVTOP" stat -q -I 10 --prometheus disk/out.prom -e "$GETPPID" -- "$ACT" call=3 await=go call=1 create=finished 2>stat.err
	local disk=/proc/$PID/cwd/disk
	PROM=$disk/out.prom
	eventually reaches 3 evtop_events_total
	eventually fill_until_told "$disk" 1
	equal "$(metric evtop_events_total)" 3
	rm "$disk/filler"
	eventually grep -q 'is up to date again' stat.err
	within "$(metric evtop_write_failures_total)" 1 100000
	equal "$(wc -l <stat.err)" 2
	eventually fill_until_told "$disk" 2
	release
	local status=0
	wait "$PID" || status=$?
	equal "$status" 125
	contains "$(<stat.err)" 'does not have the final counts'
	[[ -e finished ]]
}

# fill_until_told FOLDER TIMES. A rewrite that was under way frees the room of the file before it.
fill_until_told() {
	cat /dev/zero 2>/dev/null >>"$1/filler" || true
	(($(grep -c 'No space left on device; the run goes on' stat.err) == $2))
}
