#!/usr/bin/env bats
# Each level of access below root. Tests skip where perf_event_paranoid rules their level out.
# shellcheck disable=SC2016,SC2034,SC2154

load common

# bats test_tags=alone
@test "level 2: 100 sleeps are about 100 switches, from switch records" {
	at_level_2
	count --gated -e cs -- "$ACT" nap=50 enable nap=100 disable nap=50
	within "$(event cs)" 80 140
	equal "$(event cs source) $(event cs status)" 'switch-records counted'
	[[ $(event cs note) =~ ^([0-9]+)\ voluntary,\ ([0-9]+)\ preempted ]]
	equal $((BASH_REMATCH[1] + BASH_REMATCH[2])) "$(event cs)"
	within "${BASH_REMATCH[1]}" 80 103
}

# bats test_tags=alone
@test "level 2: switches and migrations follow children" {
	at_level_2
	need_cpus 2
	count --gated -e cs,migrations -- "$ACT" cpu=0 fork= nap=1 enable hop=100 disable
	equal "$(event migrations)" 100
	within "$(event cs)" 100 150
}

# bats test_tags=alone
@test "level 2: an attached process's switches" {
	at_level_2
	start_held threads=3 -- nap=100
	start_stat -e cs,task-clock -p "$HELD" --per-thread
	release
	wait "$STAT"
	within "$(exported ".tasks[] | select(.tid == $HELD) | .values.cs")" 80 140
}

@test "level 2: lost records are reported, and the count is marked" {
	at_level_2
	mkfifo go
	start_stat -e cs -- "$ACT" cpu=0 await=go rally=30000 create=finished await=go
	kill -STOP "$STAT"
	release
	eventually test -e finished
	kill -CONT "$STAT"
	tell stop
	wait "$STAT"
	within "$(exported .lost.samples)" 1 1000000
	equal "$(event cs status)" scaled
	within "$(event cs)" 50000 130000
}

@test "level 2: a flood of switches is counted with nothing lost, or says otherwise" {
	at_level_2
	count -e cs -- "$ACT" cpu=0 rally=30000
	within "$(event cs)" 55000 130000
	equal "$(exported '(.lost.samples > 0) == (.events[0].status == "scaled")')" true
}

@test "level 2: counts that leave out the kernel say so" {
	at_level_2
	count --gated -x, -e page-faults,task-clock,cgroup-switches,sched:sched_switch -- "$ACT" enable touch=100 disable
	equal "$(event page-faults)" 100
	equal "$(exported '[.events[].status]')" '["user-only","counted","denied","denied"]'
	contains "$stderr" '100,,page-faults:u,'
	contains "$(event page-faults note)" 'sudo sysctl kernel.perf_event_paranoid=1'
}

@test "level 2: whole CPUs and other users' processes are refused with the cause" {
	at_level_2
	run -125 "$EVTOP" stat -a -- touch ran
	contains "$output" 'perf_event_paranoid is 2'
	contains "$output" 'kernel.perf_event_paranoid=0'
	[[ ! -e ran ]]
	need_root
	start sleep 1000
	run -125 "$EVTOP" stat -e faults -p "$PID"
	contains "$output" 'belongs to user 0'
}

@test "a program that changes user gives a reason, not 0" {
	need_root
	cp "$(type -P true)" other
	chown 65534 other
	chmod u+s other
	findmnt -no OPTIONS -T . | grep -qv nosuid || skip 'the folder is mounted nosuid'
	grep -q 'NoNewPrivs:.0' /proc/self/status || skip 'setuid has no effect here'
	count -e page-faults,duration_time -- ./other
	equal "$(exported '[.events[].status]')" '["denied","counted"]'
	contains "$stderr" setuid
	chown 0 other
	chmod u+s other
	count -e page-faults -- ./other
	within "$(event page-faults)" 10 1000
}

@test "a folder in PATH that may not be searched does not hide that a command is missing" {
	become_nobody
	mkdir -m 0 shut
	PATH=$PWD/shut:$PATH run -127 "$EVTOP" stat no-such-program
	rmdir shut
}

# bats test_tags=alone
@test "no perf: windows come from /proc, labelled with the source, its limits and the cause" {
	without_perf
	count --gated -e page-faults,cs,task-clock,migrations -- "$ACT" touch=5000 'begin a' touch=100 end \
		'begin a' touch=200 end 'begin b' nap=100 end 'begin c' spin=200 end
	equal "$(exported '[.windows[0].instances[].values["page-faults"]]')" '[100,200]'
	within "$(exported '.windows[1].events.cs.total')" 80 140
	within "$(exported '.windows[2].events["task-clock"].total')" 180000000 300000000
	equal "$(exported '[.events[:3][].source] | unique')" '["proc"]'
	equal "$(event migrations status)" denied
	contains "$stderr" 'from /proc and rusage'
	contains "$(event cs note)" "$CAUSE"
	[[ $CAUSE != seccomp ]] || lacks "$stderr" paranoid
}

@test "no perf: children that have exited count once" {
	without_perf
	count -I 5 -x, -o rows -e page-faults,cs -- \
		sh -c 'for i in 1 2 3 4 5; do "$0" touch=4000 nap=20; done' "$ACT"
	within "$(event page-faults)" 20000 22000
	within "$(event cs)" 80 400
	contains "$stderr" 'page-faults: from /proc'
}

@test "no perf: what exited behind a closed gate stays out of the total" {
	without_perf
	count --gated -e cs,page-faults -- sh -c '"$0" nap=200 touch=5000; exec "$0" enable nap=20 touch=300' "$ACT"
	within "$(event cs)" 15 100
	within "$(event page-faults)" 300 330
}

@test "no perf: an attached process" {
	without_perf
	start_held touch=9000 -- touch=700 create=finished sleep=100000
	start_stat -e page-faults -p "$HELD"
	release
	eventually test -e finished
	tell stop
	wait "$STAT"
	within "$(event page-faults)" 700 705
}

@test "with no target and no privilege, evtop counts the user's own processes" {
	((PARANOID > 0)) || skip 'whole CPUs are allowed here'
	become_nobody
	start_held -- touch=3000 create=finished sleep=100000
	mkfifo ctl ack
	exec {CTL}<>ctl {ACK}<>ack
	start "$EVTOP" --control fifo:ctl,ack --export-json out.json 2>stat.err
	tell ping
	release
	eventually test -e finished
	tell stop
	wait "$PID"
	within "$(event page-faults)" 3000 1000000000
	equal "$(event page-faults source)" proc
}

@test "CAP_PERFMON without root counts the kernel's share and whole CPUs" {
	need_root
	local perfmon=(--inh-caps +perfmon --ambient-caps +perfmon)
	become_nobody "${perfmon[@]}"
	run -0 "$EVTOP" doctor
	contains "$output" 'CAP_PERFMON yes, CAP_BPF no'
	count --gated -e cs,page-faults -- "$ACT" enable touch=100 nap=20 disable
	equal "$(event page-faults) $(event page-faults status)" '100 counted'
	within "$(event cs)" 15 60
	((PARANOID <= 2)) || perf_counts cs:k setpriv --reuid 65534 --regid 65534 --clear-groups "${perfmon[@]}" ||
		skip 'this kernel refuses CAP_PERFMON above level 2'
	equal "$(event cs source)" perf
	count -a -e cs -- "$ACT" nap=20
	within "$(event cs)" 15 100000000
}

@test "doctor finds root able, and gives everyone else a command for each lack" {
	need_root
	run -0 "$EVTOP" doctor
	for check in seccomp capabilities 'own processes' "kernel's share" 'whole CPUs'; do
		contains "$output" "ok  $check"
	done
	for check in tracefs BTF PMU descriptors 'locked memory'; do
		contains "$output" " $check "
	done
	become_nobody
	run -0 prlimit --nofile=100 "$EVTOP" doctor
	contains "$output" 'NO  capabilities'
	contains "$output" "sudo setcap cap_perfmon,cap_bpf=ep $PWD/real-evtop"
	contains "$output" 'sudo prlimit --pid $$ --nofile='
	((PARANOID < 1)) || contains "$output" 'sudo sysctl kernel.perf_event_paranoid=0'
}

@test "doctor and errors name seccomp when it is the cause" {
	run -0 "$WORK/confine" "$EVTOP" doctor
	contains "$output" 'NO  seccomp'
	lacks "$output" sysctl
	run -125 "$WORK/confine" "$EVTOP" stat -a true
	contains "$output" seccomp
	lacks "$output" paranoid
}

@test "tracefs is found where it is mounted" {
	need_tracepoints
	mkdir 'else where'
	run -0 unshare -m sh -c 'umount -a -t tracefs; mount -t tracefs nodev "else where" &&
		exec setpriv --bounding-set -sys_admin "$0" doctor' "$EVTOP"
	contains "$output" 'through '"$PWD/else where"
}

@test "without tracefs, software events count and tracepoints say why not" {
	need_tracepoints
	run -0 unshare -m sh -c 'umount -a -t tracefs; exec setpriv --bounding-set -sys_admin "$@"' - \
		"$EVTOP" stat --export-json out.json -e faults,sched:sched_switch "$WORK/touch" 100
	within "$(event faults)" 100 1000
	equal "$(event sched:sched_switch status)" denied
	contains "$(event sched:sched_switch note)" 'tracefs is not mounted'
}

@test "no perf: -p does not claim to leave out a child that is already there" {
	without_perf
	start_held fork= -- call=1
	start_stat -e page-faults -p "$HELD"
	release
	wait "$STAT"
	lacks "$(<stat.err)" 'already running'
}

@test "without perf, the faults of evtop's own fork are never the command's" {
	without_perf
	for _ in {1..8}; do
		"$EVTOP" stat -x, -e page-faults -- true 2>&1 | cut -d, -f1
	done | grep -E '^[0-9]+$' | sort -n >counts
	equal "$(wc -l <counts)" 8
	# The fork takes about 30, which a reading that came too early would add.
	within $(($(tail -1 counts) - $(head -1 counts))) 0 20
}
