# --why beside sampling every switch or fault with its call chain, and beside a plain count.
# shellcheck shell=bash

# Sums the time off the CPU by kernel and user stack. Unlike evtop, it finds no waker.
OFF_CPU_SCRIPT='
	tracepoint:sched:sched_switch {
		if (pid == cpid) {
			@left[tid] = nsecs; @kernel[tid] = kstack; @user[tid] = ustack;
		}
		if (@left[args->next_pid]) {
			@ns[@kernel[args->next_pid], @user[args->next_pid]] = sum(nsecs - @left[args->next_pid]);
			delete(@left[args->next_pid]);
		}
	}'

# added_per_switch WHAT TOOL: each turn of WHAT is two switches.
added_per_switch() {
	local turns=(taskset -c 1 repeat "$1" 2000) alone watched
	alone=$("${turns[@]}")
	watched=$(case $2 in
		evtop) evtop stat --why -e context-switches -- "${turns[@]}" ;;
		perf) perf record -q -o perf.data -e context-switches -c 1 -g -- "${turns[@]}" ;;
		sched) perf sched record -q -o perf.data -- "${turns[@]}" ;;
		bpftrace) bpftrace -q -c "$(command -v taskset) ${turns[*]:1}" -e "$OFF_CPU_SCRIPT" ;;
		esac 2>/dev/null | grep -m1 -E '^[0-9.]+$')
	awk -v alone="$alone" -v watched="${watched:?}" 'BEGIN { print watched - alone }'
}

added_per_wait() { added_per_switch rally "$1"; }
added_per_yield() { added_per_switch switches "$1"; }

# Each turn is a hundred faults.
added_per_fault() {
	local turns=(taskset -c 1 repeat faults 500) alone watched
	alone=$("${turns[@]}")
	watched=$(case $1 in
		evtop) evtop stat --why -e page-faults -- "${turns[@]}" ;;
		perf) perf record -q -o perf.data -e page-faults -c 1 -g -d -- "${turns[@]}" ;;
		esac 2>/dev/null)
	awk -v alone="$alone" -v watched="${watched:?}" 'BEGIN { print watched - alone }'
}

# compile_under WHAT why|plain: all of libstdc++, and a regular expression. The echo marks the end.
compile_under() {
	local why=()
	[[ $2 == plain ]] || why=(--why)
	printf '%s\n' '#include <bits/stdc++.h>' \
		'bool matches(const char *text) { return std::regex_match(text, std::regex("a+b")); }' >all.cc
	measure "$1" evtop stat "${why[@]}" -- sh -c 'c++ -c all.cc && echo'
}

marker_pair() {
	local options
	case $1 in
	slowest) options=(--slowest 10) ;;
	why) options=(--why) ;;
	plain) options=() ;;
	esac
	evtop stat --in region "${options[@]}" -e task-clock,page-faults,context-switches,cpu-migrations \
		-- taskset -c 1 repeat markers 2000 2>/dev/null
}

cpu_of_compile() { compile_under cpu "$1"; }
lag_of_compile() { compile_under lag "$1"; }

compare 'Added per switch by --why, waits on a pipe' ns 2 1x 7 added_per_wait evtop perf
compare 'Added per switch by --why, beside perf sched' ns 2 0.7x 7 added_per_wait evtop sched
compare 'Added per switch by --why, beside bpftrace' ns 2 0.35x 7 added_per_wait evtop bpftrace
compare 'Added per switch by --why, yields' ns 2 1x 7 added_per_yield evtop perf
compare 'Added per fault by --why' ns 100 1x 15 added_per_fault evtop perf
compare 'Marker pair with --slowest, and without' ns 1 1.25x 15 marker_pair slowest plain
compare 'Marker pair with --why, and without' ns 1 1.25x 15 marker_pair why plain
compare 'CPU time of a compile under --why, and without' ms 1000000 1.2x 7 cpu_of_compile why plain
compare 'Results after it ends under --why, and without' ms 1000000 300ms 3 lag_of_compile why plain
