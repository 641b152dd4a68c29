#!/usr/bin/env bats
# func: on code that a probe could harm or mislead, and which processes hold its breakpoints.
# shellcheck disable=SC2016,SC2154

load inside

EXITS=$WORK/exits

# probe NAMES COMMAND...: `count` checks that the command exits 0, as it does alone.
probe() {
	need_engine
	count --in "func:$1" -e "$GETPPID" -- "${@:2}"
	nothing_lost
}

# outcome NAME: its instances and their getppids, then the same for its unfinished ones.
outcome() {
	row "$1" "[.count, .events[\"$GETPPID\"].total // 0, .unfinished, .events[\"$GETPPID\"].unfinished]"
}

notes() {
	exported '[.windows[] | select(.note | length > 0) | .name] | sort'
}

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
	GOCACHE=$PWD/cache go build -o goroutines "$SOURCES/tests/workloads/goroutines.go"
	probe main.grows,main.waits,main.panics,main.recovers ./goroutines
	equal "$(outcome main.grows) $(outcome main.waits)" '[100,100,0,0] [100,300,0,0]'
	equal "$(outcome main.panics) $(outcome main.recovers)" '[80,80,20,20] [100,100,0,0]'
	equal "$(event "$GETPPID") $(event "$GETPPID" whole_run) $(notes)" '500 700 []'
	within "$(row main.waits .wall_ns.min)" 1000000 60000000000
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

# breakpoints PID: how many bytes of the workload's code differ between its memory and its file.
breakpoints() {
	local range offset start pages
	read -r range _ offset _ < <(grep -m1 "r-xp.*$INSIDE" "/proc/$1/maps")
	start=$((16#${range%-*} / 4096)) pages=$((16#${range#*-} / 4096 - start))
	cmp -l <(dd if="/proc/$1/mem" bs=4096 skip=$start count=$pages status=none) \
		<(dd if="$INSIDE" bs=4096 skip=$((16#$offset / 4096)) count=$pages status=none) 2>/dev/null | wc -l
}

start_bystander() {
	rm -f standing
	start "$INSIDE" create=standing doze=600000
	BYSTANDER=$PID
	eventually test -e standing
}

inherits_probes() {
	printf '6.12\n%s\n' "$(uname -r)" | sort -CV
}

need_inherited_probes() {
	inherits_probes || skip 'children inherit probes only from Linux 6.12'
}

has_no_definitions() {
	! unshare -m sh -c 'mount -t tracefs none /mnt && cat /mnt/uprobe_events' | grep "evtop_[0-9]*_$1_"
}

# check_confined OPTION...: only the target has breakpoints, whether others start earlier or later.
check_confined() {
	start_bystander
	local earlier=$BYSTANDER
	start_inside hold descend=3
	start_stat --in func:descend -e "$GETPPID" -p "$HELD" "$@"
	start_bystander
	within "$(breakpoints "$HELD")" 1 100
	equal "$(breakpoints "$earlier") $(breakpoints "$BYSTANDER")" '0 0'
	release
	wait "$STAT"
	equal "$(outcome descend) $(notes)" '[1,6,0,0] []'
}

@test "with -p, no other process has a breakpoint" {
	need_engine
	need_inherited_probes
	check_confined
}

@test "nor has it with --no-inherit, on any kernel" {
	need_engine
	check_confined --no-inherit
}

@test "on an older kernel, -p says that other processes were probed" {
	need_engine
	! inherits_probes || skip 'needs a kernel before 6.12'
	start_inside hold descend=3
	start_stat --in func:descend -e "$GETPPID" -p "$HELD"
	release
	wait "$STAT"
	equal "$(outcome descend)" '[1,6,0,0]'
	contains "$(row descend .note)" 'Other processes that ran it were slowed'
}

@test "with -p, a thread that was already running hands the probes to its children" {
	need_engine
	start_inside threads=1 hold processes=3 descend=2
	start_stat --in func:descend -e "$GETPPID" -p "$HELD"
	release
	wait "$STAT"
	equal "$(outcome descend)" '[3,12,0,0]'
}

@test "with a command, no other process has a breakpoint" {
	need_engine
	need_inherited_probes
	start_bystander
	mkfifo go
	start_stat --in func:descend -e "$GETPPID" -- "$INSIDE" processes=1 id= await=go descend=3 >child
	eventually test -s child
	within "$(breakpoints "$(<child)")" 1 100
	equal "$(breakpoints "$BYSTANDER")" 0
	release
	wait "$STAT"
	equal "$(outcome descend)" '[1,6,0,0]'
}

@test "no breakpoint is left once evtop has exited or been killed, and then no definition" {
	need_engine
	local signal target
	start_bystander
	for signal in TERM KILL; do
		for target in -a "-p$BYSTANDER"; do
			start_stat --in "func:$INSIDE:descend,split,make_calls" -e page-faults "$target"
			within "$(breakpoints "$BYSTANDER")" 3 100
			kill -$signal "$STAT"
			wait "$STAT" || true
			equal "$signal $target $(breakpoints "$BYSTANDER")" "$signal $target 0"
			eventually has_no_definitions "$STAT"
		done
	done
}

@test "a child that is not followed loses the breakpoints that it was born with" {
	need_engine
	mkfifo go
	start_stat --no-inherit --in func:descend -e page-faults -- "$INSIDE" id= await=go orphan=600000 >ids
	release
	wait "$STAT"
	local orphan left
	orphan=$(tail -n1 ids) left=$(breakpoints "$orphan")
	kill "$orphan"
	equal "$left" 0
}

@test "two evtops probe one function at once" {
	need_engine
	start_stat -a --in "func:$EXITS:work" -e "$GETPPID"
	mkdir second
	(cd second && probe work "$EXITS" longjmp 11 && equal "$(outcome work)" '[10,10,1,1]')
	tell stop
	wait "$STAT"
	equal "$(outcome work)" '[10,10,1,1]'
}

@test "functions are counted for a user who may not write to tracefs" {
	need_bpf
	become_nobody --inh-caps +sys_admin,+bpf,+perfmon --ambient-caps +sys_admin,+bpf,+perfmon
	cp "$EXITS" exits
	count --in func:picks_alone -e page-faults -- ./exits compiled 8
	equal "$(row picks_alone '[.count, .unfinished]')" '[8,0]'
}

@test "a program that is overwritten in place runs unharmed, and the row says what is missing" {
	need_engine
	cp "$EXITS" changing
	mkfifo go
	# A breakpoint makes a private copy of its page.
	count --in func:./changing:work,picks,interprets,yields -e "$GETPPID" -- sh -ec '
		./changing longjmp 11; cp "$0" changing; ./changing id= await=go >id &
		until test -s id; do sleep 0.01; done
		grep "r-xp.*changing" "/proc/$!/smaps" -A20 | grep -m1 Anonymous: >copied; : >go; wait' "$INSIDE"
	equal "$(outcome work) $(awk '{ print $2 }' copied)" '[10,10,1,1] 0'
	contains "$(row work .note)" 'later calls are missing'
}

@test "calls that are missed after a setuid program are reported" {
	need_engine
	need_inherited_probes
	cp "$(command -v env)" as-nobody
	chown 65534 as-nobody
	chmod u+s as-nobody
	[[ $(./as-nobody id -u) == 65534 ]] || skip 'this file system ignores setuid'
	probe "$INSIDE:make_calls" sh -c '"$0" call=1; ./as-nobody true; true' "$INSIDE"
	contains "$(row make_calls .note)" 'ran a setuid program'
	probe "$INSIDE:make_calls" sh -c '"$0" call=1; env true; true' "$INSIDE"
	equal "$(notes)" '[]'
}
