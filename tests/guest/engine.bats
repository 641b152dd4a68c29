#!/usr/bin/env bats
# Each kernel's verifier has limits of its own.
# shellcheck disable=SC2016

load guest
load ../screen/screen

# load_everything COMMAND OPTION...: 64 events and every kind of window, with causes, time and the slowest.
load_everything() {
	run -0 "$EVTOP" "$@" --export-json out.json --why --slowest 10 --in func:make_calls --in syscall:getppid --in region \
		--in "tp:$GETPPID..${GETPPID/enter/exit}" \
		-e "$(copies 30 page-faults),task-clock,cs,migrations,$(copies 31 "$GETPPID")" -- \
		"$WORK/inside" begin=r call=5 end=
}

@test "the engine loads with the most events and every hook at once, and counts exactly" {
	load_everything record -o run.evtop -F 100 --per-process
	equal "$(exported '[.events[33:][].value] | [length, unique]')" '[31,[5]]'
	equal "$(exported '[.windows[].count] | sort')" '[1,1,5,5]'
	equal "$(exported '[.windows[] | select(.time.running_ns > 0).slowest | length] | sort')" '[1,1,5,5]'
}

@test "the engine loads with the most events when it follows every task" {
	load_everything stat -a
	equal "$(exported '[.windows[] | select(.name == "r" or .name == "make_calls") | .events | to_entries[] |
		select(.key | contains("getppid")) | .value.total] | [length, unique]')" '[62,[5]]'
}

# Each split is loaded with its own keys as constants, so each is another program to the verifier.
@test "a split loads with every sort of key, and its rows add up" {
	run -0 "$EVTOP" stat --export-json out.json \
		-e raw_syscalls:sys_enter --by id,args,comm \
		-e syscalls:sys_enter_read --by fd,count:log2 --sum count \
		-e sched:sched_process_exec --by filename,pid,tid,cpu \
		-e sched:sched_switch --by prev_comm,prev_state,cgroup,window \
		-e syscalls:sys_enter_openat --by filename,site \
		-e raw_syscalls:sys_exit --filter 'ret < 0' --by ret,comm,window,site \
		-e page-faults --by comm,cgroup,window,site -e cs --by comm,pid,window,site \
		-e task-clock --by comm,pid,cpu,cgroup -- "$WORK/inside" call=5
	equal "$(exported '[.splits[] | ([.rows[].count] | add // 0) + .other]')" "$(exported '[.events[].value]')"
}

@test "a split of syscalls loads with every sort of key, beside every hook" {
	run -0 "$EVTOP" stat --export-json out.json --why --in func:make_calls --in region \
		--in 'syscall:*' --by error,path,fd,site --in syscall:getppid --by window,comm,pid,cgroup \
		-e page-faults --by window,site,comm -e cs --by window,site,comm \
		-e "$GETPPID" --by window,site,comm -- "$WORK/inside" begin=r call=5 end=
	equal "$(exported '[.splits[] | select(.of | endswith("getppid")) | [.rows[].count] | add]')" '[5,5,5]'
}

@test "brief processes are described, with the cgroup that they moved to" {
	mkdir /sys/fs/cgroup/described
	count --per-process -e task-clock -- sh -c '(echo 0 >/sys/fs/cgroup/described/cgroup.procs); "$0" call=1; :' "$WORK/act"
	rmdir /sys/fs/cgroup/described
	equal "$(exported '[.processes | sort_by(.start_ns)[] | [.cgroup, .command_line[-6:] == "call=1", .end_ns > .start_ns]]')" \
		'[["/",false,true],["/described",false,true],["/",true,true]]'
}

@test "the live view's engine loads with the most events beside its spare lanes, and so do its causes" {
	view -I 200 --export-json out.json -e "task-clock,cs,$(copies 46 page-faults)" -- "$WORK/act" sleep=100000000
	press w
	see '▒ sleep '
	press q
	eventually test -s status
	equal "$(exported '[.tasks[].source] | unique')" '["bpf"]'
}
