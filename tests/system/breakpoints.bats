#!/usr/bin/env bats
# Which processes hold the breakpoints of func:, and for how long.
# shellcheck disable=SC2016,SC2154

load functions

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

# bats test_tags=slow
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

# bats test_tags=slow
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

# bats test_tags=slow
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
