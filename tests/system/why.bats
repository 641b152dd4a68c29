#!/usr/bin/env bats
# --why, on workloads whose causes are known.
# shellcheck disable=SC2016,SC2154

load common

# hits EVENT CAUSE [SITE [CONDITION]]
hits() {
	exported "[.causes[\"$1\"][] | select(.cause == \"$2\" and (\"${3-}\" == \"\" or .site == \"${3-}\")
		and (${4-true})) | .count] | add // 0"
}

# other_under PERCENT EVENT
other_under() {
	within $((100 * $(hits "$2" other))) 0 $(($1 * $(event "$2")))
}

# bats test_tags=alone
@test "each wait has its cause and the program's own function" {
	need_bpf
	count --why -e cs -- "$WORK/reasons" waits
	# On a slow machine, a short timer may be over before the task has left its CPU.
	within "$(hits cs sleep take_naps)" 160 200
	within "$(hits cs futex wait_on_futex)" 80 100
	within "$(hits cs poll wait_in_poll)" 24 30
	within "$(hits cs pipe read_pipe)" 140 150
	within "$(hits cs socket read_socket)" 35 40
	contains "$(exported '[.causes.cs[] | select(.site == "take_naps" and .cause == "sleep")][0].source')" reasons.c:
	contains "$stderr" take_naps
	other_under 3 cs
	adds_up
}

@test "waits in vfork and posix_spawn belong to their callers" {
	need_bpf
	count --why -e cs -- "$WORK/reasons" spawns
	within "$(hits cs child start_by_vfork)" 1 20
	within "$(hits cs child start_by_spawn)" 1 20
	equal "$(hits cs child '' '.object != "reasons"')" 0
}

@test "a stripped program's sites are named by what they call" {
	need_bpf
	count --why -e cs -- sh -c 'sleep 0.02; sleep 0.02; sleep 0.05'
	within "$(hits cs sleep '' '.source != null or (.site // "" | test("caller of .*nanosleep"))')" 1 3
}

@test "a task preempted inside a syscall is preempted, and by whom; a yield is a yield" {
	need_bpf
	count --why -e cs -- "$WORK/reasons" rivals
	within "$(hits cs preempted read_without_rest '.detail == "the-rival"')" 1 100000
	equal "$(exported '[.causes.cs[] | select(.site == "read_without_rest" and .cause != "disk") | .cause] | unique')" '["preempted"]'
	within "$(hits cs yield give_way)" 1 50
	adds_up
}

@test "each kind of fault, with its file and its mode" {
	need_bpf
	count --why -e faults,minor-faults,major-faults -- "$WORK/reasons" faults
	equal "$(hits faults first-touch touch_fresh)" 300
	# An arm64 CPU without a hardware access flag cannot tell.
	[[ $(uname -m) != x86_64 ]] || equal "$(hits faults copy-on-write write_shared)" 200
	equal $(($(hits faults copy-on-write write_shared) + $(hits faults anonymous write_shared))) 200
	equal "$(hits faults file-backed write_file '.detail == "mapped.dat"')" 100
	within "$(hits faults stack-growth grow_stack)" 95 101
	equal "$(hits faults first-touch read_into_fresh .kernel)" 50
	equal "$(hits faults invalid-access stray) $(hits minor-faults invalid-access)" '25 0'
	other_under 3 faults
	adds_up
}

# bats test_tags=alone
@test "forced moves are affinity, at the place that asked for them" {
	need_bpf
	need_cpus 2
	count --why -e migrations -- "$WORK/reasons" moves
	within "$(hits migrations affinity)" 59 61
	within "$(hits migrations affinity '' '.object == "reasons"')" 59 61
	adds_up
}

@test "causes obey the gate and --in" {
	need_bpf
	count --why --gated -e faults -- "$ACT" touch=500 enable touch=70 disable touch=500
	equal "$(hits faults first-touch) $(event faults)" '70 70'
	count --why --in syscall:read -e faults,cs -- "$WORK/reasons" faults
	equal "$(hits faults first-touch read_into_fresh) $(hits faults first-touch touch_fresh)" '50 0'
	adds_up
}

@test "short-lived processes get symbols, and so do attached ones" {
	need_bpf
	count --why -e faults -- sh -c 'for i in 1 2 3 4 5; do "$0" faults; done' "$WORK/reasons"
	equal "$(hits faults first-touch touch_fresh)" 1500
	start_held -- touch=90
	start_stat --why -e faults -p "$HELD"
	release
	wait "$STAT"
	equal "$(hits faults first-touch '' '.object == "act" and .site != null')" 90
}

@test "programs that were not written for the test have few switches without a cause" {
	need_bpf
	count --why -- sh -c 'for i in 1 2 3 4 5 6 7 8; do seq 30000 | sort -r | wc -l; sleep 0.01; done'
	other_under 3 context-switches
	other_under 3 page-faults
	adds_up
}

# bats test_tags=alone
@test "without privilege: the kind of switch, faults by mapping and site, and what root would add" {
	((PARANOID <= 2)) || skip 'perf is refused here'
	local program=$WORK/reasons
	become_nobody
	cp "$program" reasons
	count --why -e faults -- ./reasons faults
	equal "$(hits faults anonymous touch_fresh)" 300
	equal "$(hits faults file-backed write_file '.detail == "mapped.dat"')" 100
	contains "$stderr" 'BPF would add'
	adds_up
	count --why --gated -e cs,faults -- "$ACT" touch=500 enable nap=50 touch=70 disable touch=500
	within "$(hits cs voluntary)" 40 53
	equal "$(hits faults anonymous)" 70
	adds_up
}

@test "the check that causes add up fails when a row is only padding, is too large or is missing" {
	need_bpf
	local damage
	count --why --gated -e faults -- "$ACT" enable touch=70 disable
	adds_up
	mv out.json whole.json
	for damage in '.causes.faults[0] += {cause: "other", site: null, stack: []}' \
		'.causes.faults[0].count += 1' '.causes.faults = []' '.causes = {}'; do
		gojq "$damage" whole.json >out.json
		run -1 adds_up
	done
}

@test "a stripped program's sites come from its debug link, and never from another build" {
	need_bpf
	need_program objcopy
	objcopy --only-keep-debug "$WORK/reasons" bare.debug
	for strip in --strip-all --strip-debug; do
		objcopy "$strip" --add-gnu-debuglink=bare.debug "$WORK/reasons" bare
		count --why -e faults -- ./bare faults
		equal "$(hits faults first-touch touch_fresh '.source // "" | startswith("reasons.c:")')" 300
	done
	objcopy --strip-all --add-gnu-debuglink=bare.debug "$WORK/reasons" bare
	objcopy --only-keep-debug "$WORK/hot" bare.debug
	count --why -e faults -- ./bare faults
	within "$(hits faults first-touch '' '.object == "bare" and .site == null')" 300 400
}

@test "a program whose symbols are only in .gnu_debugdata has its sites named" {
	need_bpf
	need_program objcopy
	need_program xz
	objcopy --only-keep-debug "$WORK/reasons" symbols
	objcopy --strip-debug symbols
	xz symbols
	objcopy --strip-all --add-section .gnu_debugdata=symbols.xz "$WORK/reasons" bare
	count --why -e faults -- ./bare faults
	equal "$(hits faults first-touch touch_fresh)" 300
}

@test "a command in a chroot has its sites named" {
	need_bpf
	need_root
	mkdir root
	cp "$ACT" root
	ldd root/act | grep -o '/[^ ]*' | xargs cp -L --parents -t root
	count --why -e cs -- chroot root /act nap=50 sleep=600
	within "$(hits cs sleep '' '.object == "act" and .site != null and .source != null')" 40 51
}

# through FUNCTION: a condition for `hits`.
through() {
	echo "any(.stack[]; .function == \"$1\")"
}

@test "each caller of a wrapper has its own row, whatever old words lie on the stack" {
	need_bpf
	count --why -e cs -- "$WORK/reasons" callers
	# On a busy machine, a short timer may be over before the task has left its CPU.
	within "$(hits cs sleep pause_briefly "$(through start_up)")" 0 1
	within "$(hits cs sleep pause_briefly "$(through retry)")" 500 999
	equal "$(exported "[.causes.cs[] | select(.cause == \"sleep\" and $(through retry))] | length")" 1
	equal "$(exported '.lost | .sites + .causes')" 0
	(($(hits cs sleep pause_briefly "$(through start_up)") == 0)) || contains "$stderr" ' from start_up  reasons.c:'
	adds_up
}

# library NAME: one whose function of that name has libc touch 1,000 pages, and then does so itself.
library() {
	cc -O2 -g -shared -fPIC -DNAME="$1" -o "$1.so" -x c - <<-'EOF'
		#include <string.h>
		void NAME(char *memory, long page, long size) {
			for (long i = 0; i < 1000; i++) memset(memory + i * page, 1, size);
			for (long i = 1000; i < 2000; i++) ((volatile char *)memory)[i * page] = 1;
		}
	EOF
}

@test "two libraries from one source keep their own names, even at one address and in one inode" {
	need_bpf
	need_program cc
	library first
	library other
	cc -O2 -o load -x c - <<-'EOF'
		#include <dlfcn.h>
		#include <sys/mman.h>
		#include <unistd.h>
		int main(int argc, char **argv) {
			for (int i = 1; i < argc; i += 2) {
				void *library = dlopen(argv[i], RTLD_NOW);
				void (*run)(char *, long, long) = dlsym(library, argv[i + 1]);
				long size = 2000L * getpagesize();
				char *memory = mmap(0, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
				madvise(memory, size, MADV_NOHUGEPAGE);
				run(memory, getpagesize(), 1);
				munmap(memory, size);
				dlclose(library);
			}
		}
	EOF
	count --why -e faults -- ./load ./first.so first ./other.so other
	equal "$(hits faults first-touch first) $(hits faults first-touch other)" '2000 2000'
	# The first version may be gone before evtop has read it, but it must never lend its name.
	count --why -e faults -- sh -c 'for name in first other; do cat $name.so >same.so; ./load ./same.so $name; sleep 0.02; done'
	equal "$(hits faults first-touch other)" 2000
	within "$(hits faults first-touch first)" 0 2000
}

@test "hits that find no room for their site keep their cause, and the loss has its size" {
	need_bpf
	mkfifo go
	start_stat --why -e cs,faults,migrations -- "$WORK/reasons" flood
	eventually test -e ready
	kill -STOP "$STAT"
	release
	eventually test -e 'done'
	kill -CONT "$STAT"
	wait "$STAT"
	within "$(exported .lost.sites)" 1000 33000
	equal "$(exported '[.causes[][] | select(.site_lost).count] | add')" "$(exported .lost.sites)"
	within "$(hits faults first-touch)" 32768 32900
	within "$(hits cs sleep)" 10 20
	equal "$(hits faults other) $(exported .lost.causes)" '0 0'
	contains "$(<stat.err)" '% of events lack a call site'
	adds_up
}

@test "two threads that reach a new site at the same moment both keep it" {
	need_bpf
	need_cpus 2
	need_full_speed
	count --why -e faults -- "$WORK/reasons" together
	equal "$(exported .lost.sites) $(hits faults first-touch fault_in_step)" '0 128'
}

@test "faults keep their cause while other threads change the address space" {
	need_bpf
	count --why -e faults -- "$WORK/inside" threads=4 repeat=100 fill=50
	equal "$(hits faults first-touch '' '.kernel and any(.stack[]; .function // "" | test("readv"))')" 20000
	equal "$(hits faults other)" 0
}

@test "shared memory that the parent has filled is named so" {
	need_bpf
	count --why -e faults -- "$WORK/reasons" shared
	equal "$(hits faults shared-memory write_pages '.detail == null')" 100
	equal "$(hits faults first-touch write_pages)" 0
}

# bats test_tags=alone
@test "the idle task's switches and a task's last one are causes of their own, and blame nobody" {
	need_bpf
	count --why -a -e cs -- sh -c '"$0" nap=50; "$0" nap=50' "$ACT"
	within "$(hits cs exit)" 2 100000
	equal "$(hits cs idle '' '.detail != null or .site != null')" 0
	equal "$(hits cs kernel-idle '' '.detail != null')" 0
	equal "$(hits cs preempted '' '.detail // "" | startswith("swapper/")')" 0
}

@test "waits have their causes with only CAP_PERFMON and CAP_BPF, which hide the kernel's addresses" {
	need_bpf
	((PARANOID <= 2)) || skip "perf_event_paranoid is $PARANOID"
	become_nobody --inh-caps +perfmon,+bpf --ambient-caps +perfmon,+bpf
	count --why -e cs -- "$ACT" nap=50
	within "$(hits cs sleep '' '.object == "real-act" and any(.stack[]; .kernel and .function == "do_nanosleep")')" 25 50
	run -0 "$EVTOP" doctor
	contains "$output" 'ok  causes'
	contains "$output" 'NO  kernel names'
}

# bats test_tags=alone
@test "a C++ compile has causes and sites" {
	need_bpf
	need_program c++
	[[ ! -v EVTOP_GUEST ]] || skip 'this emulated machine is too slow'
	printf '#include <bits/stdc++.h>\nbool matches(const char *text) { return std::regex_match(text, std::regex("a+b")); }\n' >all.cc
	count --why -e cs,faults -- c++ -fsyntax-only all.cc
	other_under 2 cs
	other_under 2 faults
	# Sites are kept only while evtop unwinds as fast as new stacks come.
	is_sanitized || within "$(exported .lost.sites)" 0 $(($(event faults) / 50))
	adds_up
}

# bats test_tags=alone
@test "what observing cost is stated when it matters, and only then" {
	need_bpf
	count --why -e faults -- "$ACT" touch=50000
	contains "$stderr" "or more of the target's CPU time"
	within "$(exported '.overhead.estimate_ns')" 1000000 "$(exported '.user_ns + .system_ns')"
	count --in syscall:getppid -e faults -- "$ACT" call=200000
	contains "$stderr" "or more of the target's CPU time"
	count --why -e faults -- "$WORK/inside" spin=300
	lacks "$stderr" Observing
}

@test "a profile labels evtop's own hooks, and states their share" {
	need_bpf
	local chains
	for chains in '' -g; do
		run -0 "$EVTOP" record -o run.data $chains --why -e cpu-clock,faults -- "$ACT" touch=50000
		run -0 "$EVTOP" report -i run.data
		contains "$output" "% of them fell in evtop's own hooks"
		contains "$output" "[k] (evtop's hooks)"
		lacks "$output" perf_swevent_event
		lacks "$output" bpf_prog_
	done
}
