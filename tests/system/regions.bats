#!/usr/bin/env bats
# evtop.h: through BPF, over the control channel, and with no evtop at all.
# shellcheck disable=SC2016,SC2154

load inside

# faults_in NAME: the row's total.
faults_in() {
	row "$1" '.events["page-faults"].total'
}

@test "regions nest, and a parent holds its children" {
	need_engine
	count --in region -e "$GETPPID" -- \
		"$INSIDE" call=100 begin=outer call=1 begin=inner call=10 end= begin=inner call=20 end= end= call=100
	equal "$(calls_in outer) $(calls_in inner) $(event "$GETPPID")" '[1,31,31,31] [2,30,10,20] 31'
	equal "$(row inner '[.kind, .covers, .instances[].values[]]')" '["region","thread",10,20]'
	contains "$stderr" 'An empty region window costs'
}

@test "a region belongs to its thread" {
	need_engine
	count --in region -e "$GETPPID" -- \
		"$INSIDE" begin=main threads=4 repeat=25 shove="$CPUS" call=7 begin=worker call=3 doze=1 end=
	equal "$(calls_in worker) $(event "$GETPPID")" '[100,300,3,3] 300'
	equal "$(row worker '[.instances[].tid] | unique | length')" 4
	equal "$(row main '[.count, .unfinished]')" '[0,1]'
}

@test "a marker takes no fault and no switch into its region" {
	need_bpf
	count --in region -e page-faults,context-switches -- "$INSIDE" repeat=200 begin=empty end=
	equal "$(row empty '[.count, .events["page-faults"].max, .events["context-switches"].p50]')" '[200,0,0]'
}

@test "a glob selects regions, whose ends still match their beginnings" {
	need_engine
	count --in 'region:parse*' -e "$GETPPID" -- \
		"$INSIDE" begin=all call=100 begin=parse-a begin=skipped call=1 end= call=2 end= call=100 begin=parse-b call=4 end= end=
	equal "$(exported '[.windows[].name] | sort') $(calls_in parse-a) $(event "$GETPPID")" \
		'["parse-a","parse-b"] [1,3,3,3] 7'
}

nest_too_deep() {
	local opening=() closing=() level
	for level in {1..10}; do
		opening+=("begin=level$level")
		closing+=(end= touch=100)
	done
	count --in region -e page-faults -- "$INSIDE" end= "${opening[@]}" "${closing[@]}"
	equal "$(exported '[.windows[] | select(.count == 1)] | length')" 8
	within "$(faults_in level8)" 200 205
	within "$(faults_in level1)" 900 905
	within "$(exported .lost.edges)" 2 5
}

@test "regions deeper than 8 are reported, and spoil no other" {
	need_bpf
	nest_too_deep
}

use_odd_names() {
	local long
	printf -v long 'x%.0s' {1..63}
	count --in region -e page-faults -- "$INSIDE" "begin=${long}a" end= "begin=${long}b" end= \
		$'begin= a\nstop\e[2J' end= begin= end=
	equal "$(row "$long" .count) $(row unnamed .count) $(exported '.windows | length')" '2 1 3'
	contains "$stderr" "' a\\x0astop\\x1b[2J'"
}

@test "63 bytes of a name count, and any byte stays text" {
	need_bpf
	use_odd_names
}

@test "a process that evtop did not start is heard if its variable is set" {
	need_engine
	EVTOP_REGIONS=1 start_inside begin=early hold end= begin=late call=8 end=
	start_stat --in region -e "$GETPPID" -p "$HELD"
	release
	wait "$STAT"
	equal "$(exported '[.windows[].name] | sort') $(calls_in late)" '["control","late"] [1,8,8,8]'
}

@test "with evtop absent, a marker makes no syscall" {
	need_tracepoints
	count -e syscalls:sys_enter_prctl,syscalls:sys_enter_write -- "$INSIDE" repeat=100 begin=a end=
	equal "$(exported '[.events[].value]')" '[0,0]'
	EVTOP_REGIONS=1 count -e syscalls:sys_enter_prctl -- "$INSIDE" repeat=100 begin=a end=
	equal "$(exported '[.events[].value]')" '[200]'
}

@test "a marker ignores a variable that it cannot trust" {
	local value
	for value in '' 0 fd: fd:1,0 fd:1,0:1,1 fd:-1,99999999999999999999:0,0; do
		EVTOP_REGIONS=$value run -0 "$INSIDE" begin=a end=
		equal "$output" ''
	done
}

@test "a setuid program ignores the variable" {
	need_tracepoints
	cp "$INSIDE" setuid
	chown 65534 setuid
	chmod u+s setuid
	[[ $(findmnt -no OPTIONS -T .) != *nosuid* ]] || skip 'this folder is mounted nosuid'
	# The kernel takes inherited counters from such a program, so ask by BPF.
	need_bpf
	count --in region --in syscall:getppid -e page-faults -- ./setuid begin=a call=1 end=
	equal "$(exported '[.windows[].name]')" '["getppid"]'
}

outlive_evtop() {
	mkfifo go
	start "$EVTOP" stat --in region -e page-faults -- \
		"$INSIDE" begin=a create=ready await=go end= begin=b end= create=through
	eventually test -e ready
	# shellcheck disable=SC2046 # the command, and perhaps evtop-acks
	kill -KILL $(if [[ ${1-} ]]; then pgrep -P "$PID" -x "$1"; fi) "$PID"
	wait "$PID" || true
	release
	eventually test -e through
	rm go ready through
}

@test "a program with markers outlives evtop" {
	need_bpf
	outlive_evtop
}

@test "the C example's steps add up to its rounds" {
	need_bpf
	count --in region -e page-faults -- "$BUILD/examples/regions"
	equal "$(exported '[.windows[].count]')" '[5,5,5,5]'
	within $(($(faults_in allocate) + $(faults_in fill) + $(faults_in sort))) 50 "$(faults_in round)"
	equal "$(event page-faults)" "$(faults_in round)"
}

@test "the Python example finds the faults in the first touch" {
	need_bpf
	python3 -c 'import ctypes' 2>/dev/null || skip 'needs python3 with ctypes'
	count --in region -e page-faults -- python3 "$SOURCES/docs/examples/regions.py"
	equal "$(exported '[.windows[].count]')" '[3,3]'
	within "$(row 'first touch' '.events["page-faults"].min')" 200 210
	within "$(row 'second touch' '.events["page-faults"].min')" 0 10
	python3 "$SOURCES/docs/examples/regions.py"
}

@test "the header compiles without a warning as old and new C and C++" {
	need_program cc
	need_program c++
	local compiler
	printf '#include <evtop.h>\nint main(void) { EVTOP_SCOPE("s"); evtop_begin("a"); evtop_end(); return 0; }\n' >uses.c
	echo '#include <evtop.h>' >only-includes.c
	for compiler in 'cc -std=c89' 'cc -std=c99 -O2' 'c++ -xc++ -std=c++98' 'c++ -xc++ -std=c++20 -O2'; do
		$compiler -Wall -Wextra -pedantic -Werror -I"$SOURCES/src/include" uses.c only-includes.c -o uses
		EVTOP_REGIONS=1 ./uses
	done
}

@test "without BPF, regions come over a channel and say that they cover the whole target" {
	lose_privilege
	count --in 'region:*er' -e page-faults -- "$INSIDE" touch=1000 \
		begin=outer touch=100 begin=skipped begin=inner touch=30 end= end= end= touch=1000 begin=never touch=7
	within "$(faults_in outer)" 130 133
	within "$(faults_in inner)" 30 33
	within "$(event page-faults)" 137 160
	within "$(event page-faults whole_run)" 2137 2600
	equal "$(exported '[.windows[] | [.name, .kind, .covers, .count, .unfinished]] | sort')" \
		'[["inner","region","target",1,0],["never","region","target",0,1],["outer","region","target",1,0]]'
	contains "$stderr" 'covering the whole target'
	lacks "$stderr" 'Events disabled'
}

@test "without BPF, each thread's regions nest apart" {
	lose_privilege
	count --in region -e page-faults -- "$INSIDE" processes=3 threads=4 repeat=10 begin=outer begin=inner doze=1 end= end=
	equal "$(exported '[.windows[] | [.name, .count, .unfinished]] | sort')" '[["inner",120,0],["outer",120,0]]'
	nothing_lost
}

@test "without BPF, depth and names have the same limits" {
	lose_privilege
	nest_too_deep
	use_odd_names
}

@test "without BPF, a region that never opens gives a reason, and no gate is offered" {
	lose_privilege
	count --in region -e page-faults -- sh -c 'echo "$EVTOP_REGIONS/$PERF_CTL_FD/"'
	equal "$(event page-faults status)" gated
	[[ $output == fd:*// ]]
}

@test "without BPF, a gate and a region must both be open" {
	lose_privilege
	count --gated --in region -e page-faults -- bash -c '
		tell() { echo "$1" >&"$PERF_CTL_FD"; read -r -u "$PERF_CTL_ACK_FD"; }
		"$0" begin=a touch=500 end=; tell enable; "$0" begin=a touch=20 end= touch=300; tell disable' "$INSIDE"
	within "$(event page-faults)" 20 23
	equal "$(row a .count)" 1
}

@test "without BPF, a marker never writes to a descriptor that the program has reused" {
	lose_privilege
	count --in region -e page-faults -- "$INSIDE" begin=before end= usurp=own-file begin=after end=
	equal "$(exported '[.windows[].name]') $(wc -c <own-file)" '["before"] 0'
	mkfifo -m 666 own-fifo
	count --in region -e page-faults -- "$INSIDE" usurp=own-fifo begin=after end=
	equal "$(exported .windows)" '[]'
}

@test "without BPF, a program outlives evtop, and even its stand-in" {
	lose_privilege
	outlive_evtop
	outlive_evtop evtop-acks
}

# One thread takes the signal, and the others run on until it has.
has_stopped() {
	[[ $(ps -L -o state= -p "$1" | sort -u) == T ]]
}

is_in_futex() {
	grep -q futex "/proc/$1/wchan"
}

# evtop is stopped, so the marker is waiting for its answer when evtop dies.
outlive_evtop_in_marker() {
	mkfifo go
	start "$EVTOP" stat --in region -e page-faults -- \
		"$INSIDE" begin=a create=ready await=go end= begin=b end= create=through
	eventually test -e ready
	kill -STOP "$PID"
	eventually has_stopped "$PID"
	release
	eventually is_in_futex "$(pgrep -P "$PID" -x inside)"
	# shellcheck disable=SC2046 # perhaps evtop-acks
	kill -KILL $(if [[ ${1-} ]]; then pgrep -P "$PID" -x "$1"; fi) "$PID"
	wait "$PID" || true
	eventually test -e through
	rm go ready through
}

@test "without BPF, a marker that waits in its slot outlives evtop and its stand-in" {
	grep -q . "/proc/$$/wchan" || skip 'this kernel has no wchan'
	lose_privilege
	outlive_evtop_in_marker
	outlive_evtop_in_marker evtop-acks
}

@test "EVTOP_ALWAYS marks regions with no variable, and EVTOP_REGIONS=0 turns it off" {
	need_program cc
	need_tracepoints
	cat >always.c <<-'END'
		#define EVTOP_ALWAYS
		#include <evtop.h>
		int main(void) { evtop_begin("a"); evtop_end(); return 0; }
	END
	cc -I"$SOURCES/src/include" always.c -o always
	count -e syscalls:sys_enter_prctl -- ./always
	equal "$(event syscalls:sys_enter_prctl)" 2
	EVTOP_REGIONS=0 count -e syscalls:sys_enter_prctl -- ./always
	equal "$(event syscalls:sys_enter_prctl)" 0
}
