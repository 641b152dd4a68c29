#!/usr/bin/env bats
# What is known of each process beside its counts.
# shellcheck disable=SC2016,SC2154

load inside

# process PID FILTER
process() {
	exported --argjson pid "$1" ".processes[] | select(.pid == \$pid) | $2"
}

@test "each of 100 brief processes has its own command line, parent, start and end" {
	need_bpf
	count --per-process -e task-clock -- sh -c 'for i in $(seq 100); do "$0" call=$i; done' "$WORK/act"
	equal "$(exported '[.processes[] | select(.comm == "act").command_line | sub(".*/act call="; "") | tonumber] |
		sort == [range(1; 101)]')" true
	equal "$(exported '(.processes[] | select(.comm == "sh")) as $shell | [.processes[] | select(.comm == "act") |
		.parent == $shell.pid and 0 < .start_ns and .start_ns < .end_ns and .end_ns < $shell.end_ns and .exited] |
		unique')" '[true]'
	contains "$stderr" '# 82 more had less TASK-CLOCK; --full prints them all'
	nothing_lost
}

@test "a fork that never execs has its parent's command line, and a thread is no process" {
	need_bpf
	count --per-process -e task-clock -- "$INSIDE" processes=3 threads=2 call=1
	equal "$(exported '[.processes[].command_line] | [length, unique]')" "[4,[\"$INSIDE processes=3 threads=2 call=1\"]]"
}

@test "a brief process has the user that it ended as, and its cgroup" {
	need_bpf
	count --per-process -e task-clock -- setpriv --reuid nobody true
	equal "$(exported '[.processes[] | .user, .command_line]')" '["nobody","true"]'
	! grep -q ' cgroup2 ' /proc/mounts ||
		equal "$(exported '[.processes[].cgroup]')" "[\"$(sed -n 's/^0:://p' /proc/self/cgroup)\"]"
}

@test "a process that was there before is described, and so is its new title" {
	need_bpf
	need_program perl
	mkfifo go
	start perl -e 'open(F, ">ready"); open(F, "<go"); $0 = "worker: busy"; open(F, ">titled"); sleep 100'
	local worker=$PID
	eventually test -e ready
	start_stat --per-process -e task-clock -p "$worker"
	release
	eventually test -e titled
	tell stop
	wait "$STAT"
	equal "$(process "$worker" '[.command_line, .parent, .start_ns < 0, .end_ns, .exited]')" \
		"[\"worker: busy\",$BASHPID,true,null,false]"
}

@test "a long command line is visibly cut, and a hostile one stays text" {
	need_bpf
	count --per-process --full -e task-clock -- true $'\e[2J\n' "$(printf %03000d 0)"
	equal "$(exported '[.processes[].command_line | .[:18], .[-4:]]')" '["true \\x1b[2J\\x0a 0","0..."]'
	lacks "$stderr" $'\e'
}

@test "a report has the processes of its recording" {
	need_bpf
	run -0 "$EVTOP" record -o run.evtop --no-samples --per-process -e task-clock --export-json out.json -- \
		sh -c '/bin/true one; /bin/true two'
	local live
	live=$(exported .processes)
	run -0 "$EVTOP" report --export-json out.json run.evtop
	equal "$(exported .processes)" "$live"
	equal "$(grep -cE '^# +[0-9]+ +[0-9]+ +[0-9.]+ +[0-9.]+  /bin/true (one|two)$' <<<"$output")" 2
}

@test "without BPF, /proc describes the processes that a scan finds" {
	become_nobody
	run -0 "$EVTOP" record -o run.evtop --no-samples -e task-clock --export-json out.json -- sleep 0.5
	equal "$(exported '[.processes[] | .command_line, .end_ns]')" '["sleep 0.5",null]'
}
