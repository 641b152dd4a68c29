#!/usr/bin/env bats
# A focus on a cgroup, which is made for the purpose.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034

load guest
load ../screen/screen

# Once released, 230 calls are made in the cgroup and below it, and 1,005 are not.
SCRIPT='inside() { sh -c "echo 0 >/sys/fs/cgroup/$1/cgroup.procs; exec $0 $2"; }
	inside focus "call=500 sleep=100000000" & "$0" create=ready await=go; "$0" call=5; inside focus call=30
	inside focus/child call=200; inside focus2 call=1000; "$0" create=finished; wait'

focus_on_cgroup() {
	mkdir -p /sys/fs/cgroup/{focus/child,focus2}
	echo +pids >/sys/fs/cgroup/cgroup.subtree_control
	mkfifo go
	SIZE=100x30 view -I 200 -a -e "$GETPPID" -- sh -c "$SCRIPT" "$ACT"
	eventually test -e ready
	eventually grep -q . /sys/fs/cgroup/focus/cgroup.procs
	press 2 t t
	see 'By cgroup'
	shows totals || press r
	press "\\"
	enter focus
	see ' /?focus'
	press Home
	see '^>.* /?focus'
	press Enter
	see '> /?focus.*LIVE'
}

@test "Syscalls covers a cgroup and those below it, from the moment a process enters" {
	focus_on_cgroup
	press s
	see 'since 00:'
	release
	eventually test -e finished
	see 'getppid .* 230 '
}

@test "so does Trace" {
	focus_on_cgroup
	press 5
	see 'No hits yet'
	release
	eventually test -e finished
	see ' 230 .*getppid'
}

@test "a sleeper is blocked for as long as it is in the cgroup" {
	focus_on_cgroup
	start "$ACT" name=moved sleep=100000000
	press w
	see '▾ act ' '▒ sleep '
	hides '▾ moved '
	echo "$PID" >/sys/fs/cgroup/focus/child/cgroup.procs
	see '▾ moved '
}
