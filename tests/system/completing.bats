#!/usr/bin/env bats
# What evtop answers to a shell that completes a word. tests/install tries the shells themselves.
# shellcheck disable=SC2030,SC2031

load common

# offered WORD...: the answer on one line, without the meanings.
offered() {
	"$EVTOP" complete "$@" | cut -f1 | paste -sd' '
}

@test "every command is offered, with every option that its help names" {
	local name option options commands
	mapfile -t commands < <("$EVTOP" --help | sed -nE 's/^  evtop ([a-z]+).*/\1/p')
	equal "$(offered '')" "words 0 ${commands[*]}"
	for name in '' "${commands[@]}"; do
		options="$(offered ${name:+"$name"} -) "
		contains "$options" ' --help '
		for option in $("$EVTOP" help ${name:+"$name"} | sed -nE 's/^ +(-., )?(--[a-z-]+).*/\2/p'); do
			contains "$options" " $option "
		done
	done
	equal "$(offered --mou), $(offered stat --mou)" 'words 0 --mouse, words 0'
}

@test "an event is completed however its option is written, and in a list" {
	equal "$(offered stat -e page-f)" 'words 0 page-faults'
	equal "$(offered stat -ae page-f)" 'words 0 page-faults'
	equal "$(offered stat --even page-f)" 'words 0 page-faults'
	equal "$(offered stat -epage-f)" 'words 2 page-faults'
	equal "$(offered --event=cs,page-f)" 'words 11 page-faults'
	equal "$(offered -e 'cs,{migrati')" 'words 4 migrations'
	equal "$(offered explain page-f)" 'words 0 page-faults'
}

@test "tracepoints are completed by system and then by name, with or without tracefs" {
	local _
	for _ in as-it-is unprivileged; do
		equal "$(offered -e raw_sys)" 'words 0 raw_syscalls:'
		equal "$(offered -e cs,sched:sched_swi)" 'words 3 sched:sched_switch'
		equal "$(offered --in tp:sched:sched_swi)" 'words 3 sched:sched_switch..'
		equal "$(offered --in tp:a:b..sched:sched_swi)" 'words 8 sched:sched_switch'
		[[ -v OPEN_FOLDER ]] || become_nobody
	done
}

@test "the keys of the event or syscalls before --by are offered" {
	equal "$(offered stat -e cs --by c)" 'words 0 comm cpu cgroup'
	equal "$(offered stat -e cs,task-clock --by=cpu,comm,)" 'words 14 pid tid cgroup'
	equal "$(offered stat -e cs --in syscall:read --by error,p)" 'words 6 path pid'
	equal "$(offered stat --by ''), $(offered stat --in region --by '')" 'words 0, words 0'
	need_tracepoint sched:sched_stat_runtime
	equal "$(offered stat -esched:sched_stat_runtime --by comm,task.)" 'words 5 task.comm task.pid'
	equal "$(offered stat -e sched:sched_stat_runtime --by runtime:)" 'words 0 runtime:log2'
	equal "$(offered stat -e sched:sched_switch --by cpu --sum prev_)" 'words 0 prev_pid prev_prio'
}

@test "other values are completed by their kind" {
	equal "$(offered stat --in '')" 'words 0 syscall: func: usdt: tp: region'
	equal "$(offered stat --in syscall:read,getpp)" 'words 13 getppid'
	equal "$(offered stat -o ''), $(offered --control fifo:a,b)" 'files 0, files 7'
	equal "$(offered report --format f), $(offered report '')" 'words 0 folded, files 0'
	equal "$(offered explain cs --prov)" 'words 0 --prove'
	equal "$(offered --user=r), $(offered -p 1,2), $(offered -I '')" 'users 7, pids 2, words 0'
}

@test "the command's own words are left to its completion" {
	equal "$(offered stat -e cs -x, ls --al)" 'command 4'
	equal "$(offered -o -- -- '')" 'command 3'
	equal "$(offered record --call-graph fp ls -)" 'command 3'
	equal "$(offered nonsense --), $(offered complete '')" 'words 0, words 0'
}

@test "help knows the keys, and refuses what it does not know" {
	run -0 "$EVTOP" help keys
	contains "$output" 'open or close the gate'
	run -125 "$EVTOP" help nonsense
	contains "$output" "there is no help on 'nonsense'"
}
