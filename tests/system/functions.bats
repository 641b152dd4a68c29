#!/usr/bin/env bats
# func: on code that a probe could harm or mislead.
# shellcheck disable=SC2016,SC2154

load functions

# Exceptions are followed through the unwinder, so the workload gets its own.
copy_unwinder() {
	cp "$(LD_TRACE_LOADED_OBJECTS=1 "$WORK/throws" | grep -om1 '/[^ ]*/libgcc_s[^ ]*')" .
	LD_LIBRARY_PATH+=:$PWD
}

@test "functions of one instruction, with data, without a size or with an awkward start are counted" {
	local name
	probe only_returns,loops_to_entry,holds_data,starts_oddly,has_no_size "$EXITS" shapes 10
	for name in only_returns loops_to_entry holds_data starts_oddly has_no_size; do
		equal "$name $(outcome $name)" "$name [10,0,0,0]"
	done
	equal "$(notes)" '[]'
}

@test "a tail call is followed, and one through a pointer is unfinished and says why" {
	probe only_jumps,jumps_if_odd,jumps_through,doubles "$EXITS" shapes 10
	equal "$(outcome only_jumps) $(outcome jumps_if_odd) $(outcome doubles)" '[10,10,0,0] [10,5,0,0] [35,35,0,0]'
	equal "$(outcome jumps_through) $(notes)" '[0,0,10,0] ["jumps_through"]'
	contains "$(row jumps_through .note)" 'a jump through a pointer, whose return cannot be seen'
	contains "$stderr" 'It can end in a jump through a pointer'
}

check_compiled() {
	local name
	probe picks,picks_alone,interprets,has_cold_part,ends_in_library,is_even "$1" compiled 56
	for name in picks interprets has_cold_part ends_in_library is_even; do
		equal "$name $(outcome $name)" "$name [56,56,0,0]"
	done
	equal "$(outcome picks_alone) $(event "$GETPPID") $(notes)" '[56,0,0,0] 280 []'
}

@test "switches, computed gotos, cold parts, library calls and tail recursion are followed" {
	check_compiled "$EXITS"
}

# bats test_tags=slow
@test "so they are at a fixed address, with other compilers and flags, and stripped" {
	need_engine
	need_program cc
	need_program clang
	local build protection=-fcf-protection
	[[ $HOSTTYPE == x86_64 ]] || protection=-mbranch-protection=standard
	for build in "cc -O2 -fno-pie -no-pie $protection" 'cc -O2 -fno-plt -rdynamic -s' 'clang -Os'; do
		$build -D_GNU_SOURCE -I"$SOURCES" -pthread -o built "$SOURCES/tests/workloads/exits.c"
		check_compiled ./built
	done
}

@test "a call that longjmp leaves is one unfinished instance, which ends at the jump" {
	probe work "$EXITS" longjmp 101
	equal "$(outcome work) $(event "$GETPPID")" '[100,100,1,1] 101'
}

@test "a call that is left by a jump which no probe sees takes nothing from later calls" {
	probe work "$EXITS" own-jump 10
	equal "$(outcome work)" '[20,20,10,10]'
}

@test "a handler on its own stack is inside the call that it interrupts, and may jump out of it" {
	probe work "$EXITS" signal 10
	equal "$(outcome work) $(event "$GETPPID")" '[5,10,5,10] 20'
}

@test "a thread that is cancelled inside a function ends as cancelled" {
	probe work "$EXITS" cancel 5
	equal "$(outcome work)" '[0,0,5,5]'
}

@test "each coroutine's call has its own events, on whichever thread it goes on" {
	probe yields "$EXITS" coroutine 10
	equal "$(outcome yields) $(event "$GETPPID")" '[20,40,10,10] 50'
}

@test "functions that return twice can be probed" {
	probe libc:vfork "$EXITS" vfork 10
	equal "$(outcome vfork)" '[10,0,0,0]'
	probe libc:__sigsetjmp "$EXITS" signal 10
	within "$(row __sigsetjmp .count)" 10 11
}

@test "C++ exceptions pass through a function, and land in one" {
	copy_unwinder
	probe parse,catches "$WORK/throws"
	equal "$(outcome parse) $(outcome catches) $(notes)" '[90,90,10,10] [100,100,0,0] []'
	probe parse "$WORK/throws"
	equal "$(event "$GETPPID")" 100
}

@test "Rust panics pass through a function" {
	need_engine
	need_program rustc
	copy_unwinder
	rustc -O -D warnings -o panics "$SOURCES/tests/workloads/panics.rs"
	probe parse ./panics
	equal "$(outcome parse) $(event "$GETPPID")" '[90,90,10,10] 100'
}

@test "Go's calls are counted as stacks grow, goroutines change threads, and panics are recovered" {
	need_engine
	need_program go
	GOCACHE=$BATS_FILE_TMPDIR/cache go build -o goroutines "$SOURCES/tests/workloads/goroutines.go"
	probe main.grows,main.waits,main.panics,main.recovers ./goroutines
	equal "$(outcome main.grows) $(outcome main.waits)" '[100,100,0,0] [100,300,0,0]'
	equal "$(outcome main.panics) $(outcome main.recovers)" '[80,80,20,20] [100,100,0,0]'
	equal "$(event "$GETPPID") $(event "$GETPPID" whole_run) $(notes)" '500 700 []'
	within "$(row main.waits .wall_ns.min)" 1000000 60000000000
	# A parked goroutine's time is in no part, so none may be blamed for it.
	count --why -e cs --in func:main.waits -- ./goroutines
	contains "$(tr -s ' #\n' '   ' <<<"$stderr")" 'These parts cover only'
	lacks "$(tr -s ' #\n' '   ' <<<"$stderr")" 'extra time running on a CPU'
}

# If a goroutine's stack has moved as well, an edge may still be lost, but never in silence.
@test "Go's calls are counted while the kernel moves their pages" {
	need_engine
	need_program go
	GOCACHE=$BATS_FILE_TMPDIR/cache go build -o goroutines "$SOURCES/tests/workloads/goroutines.go"
	count --in func:main.grows,main.waits,main.recovers -e "$GETPPID" -- ./goroutines moving
	((output > 0)) || skip 'this kernel does not collapse huge pages on request'
	local lost
	lost=$(exported .lost.edges)
	within "$lost" 0 5
	within "$(exported '[.windows[].count] | add')" $((18000 - lost)) 18000
	within "$(exported '[.windows[].unfinished] | add')" 0 "$lost"
}

@test "a process keeps its probes when its siblings exit" {
	probe work "$EXITS" siblings 5
	equal "$(outcome work)" '[250,250,0,0]'
}

@test "probes make no syscalls that pass for the program's" {
	need_engine
	count --in func:starts_oddly --in 'syscall:*' -e "$GETPPID" -- "$EXITS" shapes 10
	equal "$(row starts_oddly .count) $(exported '[.windows[].name | select(test("probe"))]')" '10 []'
}
