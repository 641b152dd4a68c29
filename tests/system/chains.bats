#!/usr/bin/env bats
# Call chains, of a workload that takes one page fault at the end of each known chain.
# shellcheck disable=SC2016,SC2154

load inside

STACKS=$WORK/stacks

record() {
	need_perf
	rm -f evtop.data
	run -0 --separate-stderr "$EVTOP" record "$@"
	"$EVTOP" report --format jsonl >all.jsonl
}

faults() {
	record -e page-faults:u -c 1 "$@"
}

# chains [CONDITION]: a line for each sample, with how its chain ends and the workload's own frames.
# The C library's are left out, since they have names only where its debug file is installed.
chains() {
	gojq -r "select(.type == \"sample\" and (${1-.symbol == \"fault\"})) | [.chain, (.stack[] |
		select(.object | endswith(\"/stacks\") or . == \"[jit]\") | .symbol // \"?\")] | join(\" \")" all.jsonl |
		sed 's/\[unknown\]/?/g'
}

# times N WORD
times() {
	local spaces
	printf -v spaces '%*s' "$1" ''
	echo "${spaces// / $2}"
}

samples() {
	gojq -n "[inputs | select(.type == \"sample\" and ($1))] | length" all.jsonl
}

@test "chains are whole without frame pointers, through qsort, a signal, a thread and generated code" {
	faults --call-graph dwarf,16384 -- "$STACKS" sorted signalled threaded realigned generated undescribed
	equal "$(chains)" 'whole fault compare sorted main _start
whole fault handler signalled main _start
whole fault second_thread
whole fault realigned main _start
whole fault ? generated main _start
no_unwind_table fault without_record'
}

@test "a signal's trampoline has its name, though its symbol has no size" {
	faults -g -- "$STACKS" signalled
	[[ $HOSTTYPE == x86_64 && $(samples 'any(.stack[]; .symbol == "__libc_start_call_main")') != 0 ]] ||
		skip "needs the symbols of x86's C library"
	equal "$(samples '.symbol == "fault" and .stack[2].symbol == "__restore_rt"')" 1
}

@test "a handler on a stack of its own is followed to the interrupted instruction, and no further" {
	[[ $HOSTTYPE == x86_64 ]] || skip "elsewhere the C library's frame pointers lead on"
	faults --call-graph dwarf,16384 -- "$STACKS" alternate
	equal "$(chains)" 'other_stack fault handler'
}

@test "a deep chain is cut where the copy or the room for frames ends, and frame pointers lead on" {
	faults --call-graph dwarf,16384 -- "$STACKS" large=10 large=40 small=300 framed=40
	mapfile -t found < <(chains)
	equal "${found[0]}" "whole fault$(times 10 large) main _start"
	[[ ${found[1]} =~ ^stack_size\ fault(\ large){16,17}$ ]] || fail "${found[1]}"
	equal "${found[2]}" "depth fault$(times 255 small)"
	equal "${found[3]}" "stack_size fault$(times 40 framed) main"
	faults --call-graph dwarf,65528 -- "$STACKS" large=40
	equal "$(chains)" "whole fault$(times 40 large) main _start"
}

@test "every instruction unwinds: prologues, epilogues, PLT stubs, the dynamic linker and the vDSO" {
	[[ $HOSTTYPE == x86_64 ]] || skip 'only x86 lets a program step through itself'
	need_root
	faults --call-graph dwarf,20480 -m 64M -- "$STACKS" stepped
	chains >found
	within "$(wc -l <found)" 300 6000
	equal "$(grep -vE '^whole fault handler( \?| [a-z0-9_]+@plt)?( now_ns)?( busy)? stepped main _start$' found)" ''
	within "$(samples '.stack[3].object == "[vdso]"')" 3 1000
}

@test "a clock's samples are whole wherever they fall, also for an ordinary user" {
	at_level_2
	cp "$STACKS" .
	ulimit -l $((520 * $(nproc --all)))
	record -e cpu-clock -F 1000 -g -- ./stacks busy=150
	local busy='any(.stack[]; .symbol == "busy")'
	within "$(samples "$busy")" 10 1000
	equal "$(chains "$busy" | grep -cv '^whole.* busy stay_busy main _start$')" 0
}

@test "a sample in the kernel has the kernel's frames, then the program's" {
	need_tracepoint signal:signal_generate
	record -e signal:signal_generate -g -- "$STACKS" signalled
	equal "$(chains '.stack[0].kernel and any(.stack[]; .symbol == "signalled")')" 'whole signalled main _start'
}

@test "--call-graph fp says that code without frame pointers cuts a chain" {
	faults --call-graph fp -- "$STACKS" sorted
	[[ $(chains) == 'no_frame_pointer fault'* ]] || fail "$(chains)"
}

# The file is compressed, but random bytes would take their full room in it.
@test "what is on the stack never reaches the file" {
	faults --call-graph dwarf,20480 -- "$STACKS" small=1 small=1
	local without
	without=$(stat -c %s evtop.data)
	faults --call-graph dwarf,20480 -- "$STACKS" secret secret
	equal "$(chains | uniq -c | tr -s ' ')" ' 2 whole fault secret main _start'
	within "$(stat -c %s evtop.data)" 1 $((without + 2048))
}

@test "each event is sampled at its own rate, and switched by its own name" {
	local faults='.event == "faults" and .symbol == "touch"'
	record -e 'page-faults/period=10,name=faults/u,minor-faults/name=minor/u,cpu-clock/freq=99/' -c 1 -- \
		"$WORK/hot" touch=200 inside=50
	near "$(samples "$faults and .period == 10")" 20 1
	equal "$(samples '.event == "minor" and .symbol == "touch"')" 200
	within "$(samples '(.event | startswith("cpu-clock")) and .period == 10101010')" 1 1000
	record -e page-faults/name=faults/u,minor-faults/name=minor/u -c 1 --gated -- \
		"$WORK/hot" 'enable minor' touch=50 enable touch=20 'disable minor' touch=7
	equal "$(samples "$faults") $(samples '.event == "minor" and .symbol == "touch"')" '27 70'
}

@test "with --in, each of two tracepoints is sampled only inside the windows" {
	need_engine
	need_tracepoints
	record -e "$GETPPID,${GETPPID/enter/exit}" -g --in region -- "$WORK/hot" call=5 region=a call=30 region= call=7
	for name in "$GETPPID" "${GETPPID/enter/exit}"; do
		equal "$(samples ".event == \"$name\" and .chain == \"whole\"")" 30
	done
}
