#!/usr/bin/env bats
# --in syscall, func and tp. STORMS=20 repeats the hardest test that many times.
# shellcheck disable=SC2016,SC2154

load inside

@test "only the faults inside the syscall count, and the whole run stands beside them" {
	need_bpf
	count --in syscall:readv -e page-faults -- "$INSIDE" touch=500 fill=100 fill=30 touch=500 fill=7
	equal "$(event page-faults) $(event page-faults status) $(event page-faults source)" '137 counted bpf'
	within "$(event page-faults whole_run)" 1137 1600
	equal "$(row readv '[.kind, .count, .unfinished, (.events["page-faults"] | .total, .min, .p50, .max)]')" \
		'["syscall",3,0,137,7,30,100]'
	contains "$stderr" "Window 'readv' (syscall): 3 instances"
	nothing_lost
}

@test "a syscall's entry falls inside its window though another tool counted syscalls first" {
	need_bpf
	need_tracepoints
	local events=raw_syscalls:sys_enter,$GETPPID,raw_syscalls:sys_exit
	start_stat -e "$events" -- sleep 60
	count --in syscall:getppid -e "$events" -- "$INSIDE" call=5 fill=1 call=2
	equal "$(exported '[.events[].value]')" '[7,7,7]'
	equal "$(row getppid '[.events[] | .min, .max] | unique')" '[1]'
}

# bats test_tags=alone
@test "128 processes of 4 threads, forced across CPUs, are counted exactly" {
	need_bpf
	local left rounds=10
	[[ ! -v EVTOP_GUEST ]] || rounds=2
	for ((left = ${STORMS:-2}; left > 0; left--)); do
		count --in syscall:readv -e page-faults,cpu-migrations -- \
			"$INSIDE" processes=128 threads=4 repeat=$rounds shove="$CPUS" touch=16 fill=16
		equal "$(event page-faults)" $((512 * rounds * 16))
		equal "$(row readv '[.count, .unfinished, (.events["page-faults"] | .min, .max)]')" "[$((512 * rounds)),0,16,16]"
		((CPUS == 1)) || within "$(event cpu-migrations whole_run)" 128 1000000
		nothing_lost
	done
}

@test "a task that sleeps in a window is charged nothing of its neighbour's work" {
	need_engine
	start "$INSIDE" cpu=0 repeat=1000000000 call=10 touch=10
	count --in syscall:clock_nanosleep -e "$GETPPID,page-faults,context-switches,task-clock" -- \
		"$INSIDE" cpu=0 repeat=5 doze=40
	equal "$(event "$GETPPID") $(event page-faults)" '0 0'
	within "$(event context-switches)" 5 15
	within "$(row clock_nanosleep .wall_ns.min)" 40000000 60000000000
	within "$(event task-clock)" 1 $(($(row clock_nanosleep .wall_ns.total) / 4))
}

@test "a task that is preempted in a window is charged nothing of its neighbour's work" {
	need_engine
	start "$INSIDE" cpu=0 repeat=1000000000 call=10 touch=10
	count --in syscall:readv -e "$GETPPID,page-faults,context-switches" -- "$INSIDE" cpu=0 repeat=4 fill=10000
	equal "$(event "$GETPPID") $(event page-faults)" '0 40000'
	within "$(event context-switches)" 1 100000
}

@test "lists and globs select syscalls, and each has its row" {
	need_bpf
	count --in 'syscall:readv,getpp*' --in syscall:readv -e page-faults -- "$INSIDE" call=5 fill=3 fill=3
	equal "$(exported '[.windows[] | [.name, .count]] | sort')" '[["getppid",5],["readv",2]]'
	equal "$(event page-faults)" 6
}

@test "syscall:* names each call as the kernel does, and its rows add up" {
	need_engine
	local name names=(getppid readv mmap munmap openat close madvise clock_nanosleep)
	count --in 'syscall:*' -e "page-faults$(printf ',syscalls:sys_exit_%s' "${names[@]:0:3}")" -- \
		"$INSIDE" call=77 fill=9 doze=1
	for name in "${names[@]}"; do
		within "$(row "$name" .count)" 1 100
		contains "$stderr" " $name "
	done
	for name in "${names[@]:0:3}"; do
		equal "$(row "$name" .count)" "$(event "syscalls:sys_exit_$name" whole_run)"
	done
	equal "$(exported '[.windows[].events["page-faults"] | .total + .unfinished] | add')" "$(event page-faults)"
	equal "$(row exit_group '[.count, .unfinished]')" '[0,1]'
}

need_foreign_calls() {
	[[ $HOSTTYPE == x86_64 ]] || skip 'needs x86-64'
	"$INSIDE" foreign=1 || skip 'this kernel runs no 32-bit code'
}

@test "a 32-bit call is reported, and never taken for the 64-bit one of its number" {
	need_bpf
	need_foreign_calls
	count --in syscall:writev,getppid -e page-faults -- "$INSIDE" foreign=12 call=1
	equal "$(exported '[.windows[] | select(.count > 0) | .name]') $(exported .lost.foreign_calls)" '["getppid"] 12'
	contains "$stderr" '32-bit syscalls'
	count --in 'syscall:*' -e page-faults -- "$INSIDE" foreign=12
	equal "$(row '(32-bit)' .count) $(row writev .count)" '12 '
}

@test "a function is counted in a PIE and at a fixed address" {
	need_engine
	local program
	for program in "$INSIDE" "$INSIDE-fixed"; do
		count --in func:make_calls -e "$GETPPID" -- "$program" descend=5 call=3 call=20 descend=5
		equal "$(calls_in make_calls) $(row make_calls .kind)" '[2,23,3,20] func'
		equal "$(event "$GETPPID") $(event "$GETPPID" whole_run)" '23 43'
	done
}

@test "recursion is one window, however deep it goes" {
	need_engine
	count --in func:descend -e "$GETPPID" -- "$INSIDE" descend=3 call=9 descend=200 call=9 descend=1
	equal "$(calls_in descend) $(row descend .unfinished)" '[3,408,2,400] 0'
	equal "$(event "$GETPPID")" 408
}

@test "a function is followed in every thread and child" {
	need_engine
	count --in func:descend -e "$GETPPID" -- \
		"$INSIDE" processes=4 threads=4 repeat=10 shove="$CPUS" call=3 descend=4
	equal "$(calls_in descend)" '[160,1280,8,8]'
	nothing_lost
}

@test "a child that is forked inside a function is not inside it" {
	need_engine
	count --in func:split,descend -e "$GETPPID" -- "$INSIDE" split=7 descend=1
	equal "$(calls_in split) $(calls_in descend)" '[1,7,7,7] [2,4,2,2]'
}

@test "a library's function is found by its name alone, or by the library's" {
	need_bpf
	local window
	for window in func:readv func:libc:readv; do
		count --in $window -e page-faults -- "$INSIDE" touch=100 repeat=5 fill=20
		equal "$(row readv '[.count, (.events["page-faults"] | .min, .p50)]')" '[5,20,20]'
		# The kernel's first probe in a process maps a page of its own.
		within "$(event page-faults)" 100 102
	done
}

@test "func:BINARY:NAME follows a program that the command starts, and no other process" {
	need_engine
	start "$INSIDE" repeat=1000000000 call=1 doze=1
	PATH=$WORK:$PATH count --in func:inside:make_calls -e "$GETPPID" -- sh -c 'inside call=4; inside doze=20 call=6'
	equal "$(calls_in make_calls)" '[2,10,4,6]'
}

@test "a private library is found as the loader finds it, and its debug file by its link" {
	need_engine
	need_program cc
	mkdir lib
	echo 'int getppid(void); static void hidden(void) { getppid(); } void shown(void) { hidden(); getppid(); }' >own.c
	cc -shared -fPIC -o lib/libown.so own.c
	echo 'void shown(void); int main(void) { shown(); shown(); }' | cc -xc - -o user -Llib -lown -Wl,-rpath,'$ORIGIN/lib'
	objcopy --only-keep-debug lib/libown.so own.debug
	objcopy --strip-all --add-gnu-debuglink=own.debug lib/libown.so
	refused 'which is stripped' --in func:libown:hidden -- ./user
	contains "$output" 'debug package'
	cc -shared -fPIC -O2 -fno-inline -o lib/own.debug own.c
	refused 'which is stripped' --in func:libown:hidden -- ./user
	mv own.debug lib
	count --in func:shown --in func:libown:hidden -e "$GETPPID" -- ./user
	equal "$(calls_in shown) $(calls_in hidden) $(event "$GETPPID")" '[2,4,2,2] [2,2,1,1] 4'
}

@test "a pair of tracepoints is a window" {
	need_engine
	count --in tp:syscalls:sys_exit_readv..syscalls:sys_enter_clock_nanosleep -e "$GETPPID" -- \
		"$INSIDE" threads=3 doze=1 call=50 repeat=2 fill=1 call=6 doze=1 call=50
	equal "$(calls_in sys_exit_readv..sys_enter_clock_nanosleep) $(exported '.windows[0].kind')" '[6,36,6,6] tp'
}

@test "a tracepoint that opens a window is still counted" {
	need_engine
	count --in "tp:$GETPPID..sys_exit_getppid" -e "$GETPPID" -- "$INSIDE" call=25
	equal "$(exported '.windows[0].count') $(event "$GETPPID" whole_run)" '25 25'
}

@test "windows of several kinds nest, and the headline has each event once" {
	need_engine
	count --in region --in func:make_calls --in syscall:readv -e "$GETPPID" -- \
		"$INSIDE" begin=outer call=10 descend=1 fill=1 end= call=5 descend=50
	equal "$(calls_in outer) $(calls_in make_calls) $(calls_in readv)" '[1,12,12,12] [2,15,5,10] [1,0,0,0]'
	equal "$(event "$GETPPID")" 17
}

@test "a window that never closes is unfinished, and its counts are kept" {
	need_engine
	count --in func:leave -e "$GETPPID" -- "$INSIDE" call=5 processes=3 leave=11
	equal "$(row leave "[.count, .unfinished, .events[\"$GETPPID\"].unfinished]") $(event "$GETPPID")" '[0,3,33] 33'
	contains "$stderr" '3 unfinished'
}

@test "a window that is open when the run ends is unfinished" {
	need_bpf
	start_inside hold doze=600000
	start_stat --in syscall:clock_nanosleep -e page-faults -p "$HELD"
	release
	eventually grep -q nanosleep "/proc/$HELD/wchan"
	tell stop
	wait "$STAT"
	equal "$(row clock_nanosleep '[.count, .unfinished]')" '[0,1]'
}

@test "a window that never opens gives a reason, not 0" {
	need_bpf
	count --in syscall:readv -e page-faults -- "$INSIDE" touch=10
	equal "$(event page-faults status) $(event page-faults)" 'gated null'
}

@test "an attached process is followed into its later threads and children" {
	need_engine
	start_inside call=9 fill=9 hold processes=2 threads=3 call=4 fill=10 touch=10
	start_stat --in syscall:readv --in func:make_calls -e "page-faults,$GETPPID" -p "$HELD"
	release
	wait "$STAT"
	equal "$(row readv '[.count, .events["page-faults"].total]') $(calls_in make_calls)" '[6,60] [6,24,4,4]'
}

@test "system-wide, a function is counted in whichever process runs it" {
	need_engine
	cp "$INSIDE" own-copy
	start_stat -a --in func:./own-copy:descend -e "$GETPPID"
	./own-copy processes=3 call=100 descend=5
	"$INSIDE" descend=5
	tell stop
	wait "$STAT"
	equal "$(calls_in descend) $(event "$GETPPID")" '[3,30,10,10] 30'
}

@test "with a gate as well, both must be open" {
	need_bpf
	count --gated --in syscall:readv -e page-faults -- bash -c '
		tell() { echo "$1" >&"$PERF_CTL_FD"; read -r -u "$PERF_CTL_ACK_FD"; }
		"$0" fill=100; tell enable; "$0" fill=20 touch=300; tell disable; "$0" fill=100' "$INSIDE"
	equal "$(event page-faults)" 20
	equal "$(row readv '[.count, .events["page-faults"].total]')" '[1,20]'
	equal "$(row control '.events["page-faults"].total')" 20
}

@test "a killed evtop leaves no probe in the program, which carries on" {
	need_bpf
	start_inside hold descend=10 create=through
	start_stat --in func:descend -e page-faults -p "$HELD"
	kill -KILL "$STAT"
	release
	wait "$HELD"
	[[ -e through ]]
}

@test "unknown names get the nearest" {
	refused "Did you mean 'openat'?" --in syscall:opneat -- true
	refused "Did you mean 'descend'?" --in func:decsend -- "$INSIDE"
	refused "Did you mean 'region'?" --in regoin -- true
	need_tracepoints
	refused "Did you mean '$GETPPID'?" --in "tp:${GETPPID}d..sys_exit_getppid" -- true
}

@test "what cannot be probed is refused, with the cause and a remedy" {
	printf '#!/bin/sh\n: >ran\n' >script
	chmod +x script
	refused 'is a script' --in func:main -- ./script
	contains "$output" func:BINARY:NAME
	[[ ! -e ran ]]
	refused IFUNC --in func:libc:memmove -- true
	refused 'is jumped to' --in func:_start -- "$INSIDE"
	refused func:BINARY:main -a --in func:main
}

@test "without privilege, --in says what it needs and the command does not run" {
	become_nobody
	local window
	for window in syscall:readv func:libc:readv; do
		refused CAP_BPF --in $window -e page-faults -- "$ACT" create=ran
	done
	[[ ! -e ran ]]
}

@test "CAP_BPF and CAP_PERFMON are enough" {
	need_bpf
	# Debian's level 3 refuses perf to all but CAP_SYS_ADMIN.
	((PARANOID <= 2)) || skip "perf_event_paranoid is $PARANOID"
	become_nobody --inh-caps +bpf,+perfmon --ambient-caps +bpf,+perfmon
	cp "$INSIDE" inside
	count --in syscall:readv -e page-faults -- ./inside fill=9 touch=50
	equal "$(event page-faults) $(event page-faults status)" '9 counted'
}

@test "without BTF, --in says so" {
	need_bpf
	run -125 unshare -m sh -c 'mount -t tmpfs none /sys/kernel/btf && exec "$@"' sh \
		"$EVTOP" stat --in syscall:readv -e page-faults -- true
	contains "$output" CONFIG_DEBUG_INFO_BTF
	within "${#lines[@]}" 1 4
}
