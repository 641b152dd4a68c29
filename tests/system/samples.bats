#!/usr/bin/env bats
# Samples, on workloads that spend their time in known places.
# shellcheck disable=SC2016,SC2154

load inside

HOT=$WORK/hot
# With a frequency, a PMU's first samples stand for very little. This suits cycles and a clock.
RATE=(-c 1000000)
# Emulation makes samples scarce, and a program's start long.
[[ ! -v EVTOP_GUEST ]] || export HOT_STRETCH=6

read_samples() {
	"$EVTOP" report --format jsonl >all.jsonl
}

record() {
	need_perf
	rm -f evtop.data
	run -0 --separate-stderr "$EVTOP" record --export-json out.json "$@"
	read_samples
}

profile() {
	record "${RATE[@]}" "$@"
}

# samples [CONDITION]: how many meet it.
samples() {
	gojq -n "[inputs | select(.type == \"sample\" and (${1-true}))] | length" all.jsonl
}

# share PERCENT CONDITION [AMONG]: at least so many of the samples meet it, and there are some.
share() {
	local all met
	read -r all met < <(gojq -rn "[inputs | select(.type == \"sample\" and (${3-true}))] |
		[length, (map(select($2)) | length)] | @tsv" all.jsonl)
	within "$all" 8 10000000
	within $((100 * met / all)) "$1" 100
}

some() {
	within "$(samples "$1")" 1 10000000
}

# The kernel's share of a window depends on who else wants the CPU.
only_inside() {
	share 95 '.symbol == "inside"' '.kernel == false'
	equal "$(samples '.symbol == "outside"')" 0
}

# windows_of CONDITION: the different nestings that such samples are in.
windows_of() {
	gojq -cn "[inputs | select(.type == \"sample\" and ($1)) | .windows | join(\"/\")] | unique" all.jsonl
}

as_nobody() {
	"$1"
	cp "$HOT" hot
	HOT=$PWD/hot
}

start_hot() {
	INSIDE=$HOT start_inside hold "$@"
}

# Returns once it is recording.
record_held() {
	need_perf
	rm -f evtop.data
	FRONT=record start_stat "$@"
}

finish_held() {
	release
	wait "$HELD"
	echo stop >&"$CTL"
	wait "$STAT"
	read_samples
}

# bats test_tags=alone
@test "samples add up to the time spent, in order, and the stand-in for cycles is named" {
	need_full_speed
	unset HOT_STRETCH
	record -e cpu-clock -F 1000 -- "$HOT" inside=150 outside=50
	share 60 '.symbol == "inside"'
	share 15 '.symbol == "outside"'
	within "$(samples '.period == 1000000')" 150 $(($(event cpu-clock) / 1000000 + 2))
	equal "$(gojq -n '[inputs | select(.type == "sample") | .time_ns] | . == sort' all.jsonl)" true
	nothing_lost
	record --timestamp -- "$HOT" inside=30
	if ! perf_counts cycles; then
		contains "$stderr" 'cpu-clock is sampled in place of cycles'
		share 100 '.event == "cpu-clock"'
	else
		share 100 '.event == "cycles"'
	fi
}

@test "the control gate admits one function of two, also after it has long been closed" {
	profile --gated -- "$HOT" outside=30 enable inside=60 disable outside=320 enable inside=60 disable outside=30
	only_inside
	equal "$(windows_of true)" '["control"]'
	share 30 '.time_ns > 350000000'
}

@test "a sample knows its nested control windows, and report narrows to one" {
	profile --gated -- "$HOT" 'begin job' outside=40 'begin step' inside=60 end disable mangled=20 end
	equal "$(windows_of '.symbol == "inside"') $(windows_of '.symbol == "outside"')" '["job/step"] ["job"]'
	equal "$(samples '.symbol | test("Circle")')" 0
	"$EVTOP" report --window step --format jsonl >all.jsonl
	only_inside
}

@test "a tracepoint is sampled at every hit that the gate and its filter admit, or one in N" {
	need_tracepoints
	record --gated -e "$GETPPID" -- "$HOT" call=50 enable call=300 disable call=70 enable call=7
	equal "$(samples) $(event "$GETPPID")" '307 307'
	record --gated -e "$GETPPID" -c 10 -- taskset -c 0 "$HOT" enable 'evlist -F' call=1005
	contains "$stderr" "$GETPPID: sample_period=10"
	equal "$(samples '.period == 10')" 100
	record -e syscalls:sys_enter_read --filter 'count == 1048576' -- "$HOT" read=10
	within "$(samples)" 1 1000
	equal "$(samples)" "$(event syscalls:sys_enter_read)"
}

@test "a software event is sampled with its modifiers, and switched by its name" {
	record --gated -e page-faults:u,task-clock -c 1 -- "$HOT" 'enable task-clock' touch=50 enable touch=200
	equal "$(samples '.event == "page-faults:u" and .symbol == "touch"') $(samples '.event == "page-faults:u" and .kernel')" '200 0'
}

@test "--in func, region and tp admit one function of two" {
	need_engine
	profile --in func:inside -- "$HOT" outside=40 inside=60 thread=30
	only_inside
	equal "$(windows_of true)" '["inside"]'
	profile --in 'region:a*' -- "$HOT" region=b outside=40 region=a inside=60 thread=30 region= outside=20
	only_inside
	profile --in "tp:$GETPPID..syscalls:sys_enter_getuid" -- "$HOT" outside=40 call=1 inside=60 getuid= outside=20
	only_inside
}

@test "--in syscall admits only the kernel's work for that call" {
	need_engine
	profile -g --in syscall:read -- "$HOT" outside=40 read=60
	share 100 .kernel
	share 95 'any(.stack[]; .symbol | test("sys_read"))'
	equal "$(windows_of true)" '["read"]'
}

@test "windows of every kind nest in a sample, and both they and the gate must be open" {
	need_engine
	profile --gated --in region --in func:inside -- "$HOT" region=r mangled=20 'begin c' outside=30 inside=30 region= library=20
	equal "$(windows_of '.symbol == "inside"') $(windows_of '.symbol == "outside"')" '["c/r/inside"] ["c/r"]'
	equal "$(samples '.symbol | test("Circle|rand_r")')" 0
}

@test "with --in, a tracepoint has exactly as many samples as it counted" {
	need_engine
	record -e "$GETPPID" --in region -- "$HOT" call=50 region=a call=300 region=b call=20 region= region= call=70
	equal "$(samples) $(event "$GETPPID") $(samples '.windows | length == 2')" '320 320 20'
	record -e raw_syscalls:sys_enter --in syscall:getppid -- "$HOT" getuid= call=40 getuid= call=2
	equal "$(samples)" 42
}

@test "chains run from the kernel through the program, and C++ names are demangled" {
	profile -g -- "$HOT" caller=40 mangled=30
	share 100 '[.stack[:3][].symbol] == ["inside", "caller", "main"]' '.symbol == "inside"'
	if [[ -z $(LD_PRELOAD=libstdc++.so.6 env true 2>&1) ]]; then
		some '.symbol == "shapes::Circle::area(char const*)"'
	else
		some '.symbol == "_ZN6shapes6Circle4areaEPKc"'
	fi
}

@test "symbols come from libraries, the vDSO, a fixed address, and across fork, exec and renaming" {
	profile -- "$HOT" library=30 vdso=30 fork= name=child outside=30 exec "$WORK/hot-fixed" inside=30
	some '.symbol == "rand_r" and (.object | test("libc"))'
	some '.object == "[vdso]" and (.symbol | test("clock_getres|unknown"))'
	share 100 '.comm == "child" and (.object | endswith("/hot"))' '.symbol == "outside"'
	share 100 '.comm == "hot-fixed" and (.object | endswith("/hot-fixed"))' '.symbol == "inside"'
}

@test "a stripped program is named from its debug file, and never from another build" {
	need_program objcopy
	objcopy --only-keep-debug "$HOT" bare.debug
	objcopy --strip-all --add-gnu-debuglink=bare.debug "$HOT" bare
	profile -- ./bare inside=30
	some '.symbol == "inside"'
	objcopy --only-keep-debug "$WORK/hot-fixed" bare.debug
	profile -- ./bare inside=30
	share 100 '.symbol == "[unknown]"' '.object | endswith("/bare")'
}

@test "a JIT's map names its code, although it is written late and holds rubbish" {
	need_full_speed
	profile -- "$HOT" jit=40
	rm "$output"
	share 100 '.symbol | test("^script .*hot$")' '.object == "[jit]"'
	run -0 "$EVTOP" report
	contains "$output" '[jit]'
	lacks "$output" $'\033'
}

@test "-p follows threads that come and go, and -t only its thread" {
	start_hot inside=30 thread=30 thread=30
	record_held "${RATE[@]}" -p "$HELD"
	finish_held
	some '.symbol == "inside" and .comm == "hot"'
	equal "$(gojq -n '[inputs | select(.symbol == "outside" and .comm == "worker") | .tid] | unique | length' all.jsonl)" 2
	start_hot inside=40 thread=30
	record_held "${RATE[@]}" -i -t "$HELD"
	finish_held
	only_inside
}

# bats test_tags=alone
@test "-a and -C sample whole CPUs, and name a process that began on another" {
	need_root
	need_cpus 2
	profile --all-cpus -- "$HOT" inside=40
	some '.symbol == "inside" and .comm == "hot"'
	start_hot inside=40
	taskset -pc 1 "$HELD"
	record_held "${RATE[@]}" -C 1
	finish_held
	share 100 '.cpu == 1'
	some ".symbol == \"inside\" and .pid == $HELD"
}

@test "what the kernel could not deliver is counted, to the last sample" {
	need_tracepoints
	need_full_speed
	start_hot call=100000 create=called await=more
	mkfifo more
	taskset -pc 0 "$HELD" # two rings would hold them all
	record_held -e "$GETPPID" -g -p "$HELD"
	kill -STOP "$STAT"
	release
	eventually test -e called
	kill -CONT "$STAT"
	echo stop >&"$CTL"
	wait "$STAT"
	within "$(exported .lost.samples)" 1 100000
	equal $(($("$EVTOP" report --format jsonl | grep -c '"type":"sample"') + $(exported '.lost | .samples + .dropped_samples'))) 100000
}

@test "a rate that cannot be had is replaced with a notice, and a senseless one refused" {
	record -F 4000000000 -- true
	contains "$stderr" 'above kernel.perf_event_max_sample_rate'
	record -e cpu-clock -c 1 -- true
	contains "$stderr" 'raised to 10000'
	record --no-samples -- "$HOT" inside=10
	equal "$(samples)" 0
	record -e duration_time -- true
	contains "$stderr" 'there are no samples'
	for wrong in '-F 0' '-c x' '-F 1 -c 1' '-g --no-samples' '--call-graph lbr' '--call-graph dwarf,70000'; do
		# shellcheck disable=SC2086
		run -125 "$EVTOP" record $wrong -- true
	done
	refused 'in braces' -g true
}

@test "without privilege, samples are of user mode and say so, and regions still narrow them" {
	as_nobody at_level_2
	profile --in region -- "$HOT" outside=40 region=a inside=60 thread=30 read=10 region= outside=20
	contains "$stderr" 'samples are of user mode only'
	only_inside
	equal "$(samples .kernel) $(windows_of true)" '0 ["a"]'
	profile -g -- "$HOT" inside=60
	within "$(samples '.stack | length > 1')" 1 100000
	record -e context-switches -- "$ACT" nap=3
	contains "$stderr" 'there are no samples'
	within "$(event context-switches)" 1 1000
}

@test "with no perf at all, the run keeps its counts and says why it has no samples" {
	as_nobody without_perf
	run -0 --separate-stderr "$EVTOP" record --export-json out.json -- "$HOT" inside=20
	contains "$stderr" 'there are no samples'
	within "$(event task-clock)" 10000000 10000000000
	run -0 "$EVTOP" report
	contains "${output##*there are no samples}" "$CAUSE"
}
