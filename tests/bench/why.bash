# --why beside sampling every switch or fault with its call chain, and beside a plain count.
# shellcheck shell=bash

# added_per_switch WHAT TOOL: each turn of WHAT is two switches.
added_per_switch() {
	local turns=(taskset -c 1 repeat "$1" 2000) alone watched
	alone=$("${turns[@]}")
	watched=$(case $2 in
		evtop) evtop stat --why -e context-switches -- "${turns[@]}" ;;
		perf) perf record -q -o perf.data -e context-switches -c 1 -g -- "${turns[@]}" ;;
		esac 2>/dev/null)
	awk -v alone="$alone" -v watched="$watched" 'BEGIN { print watched - alone }'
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
	awk -v alone="$alone" -v watched="$watched" 'BEGIN { print watched - alone }'
}

# compile_under WHAT why|plain: all of libstdc++, and a regular expression. The echo marks the end.
compile_under() {
	local why=()
	[[ $2 == plain ]] || why=(--why)
	printf '%s\n' '#include <bits/stdc++.h>' \
		'bool matches(const char *text) { return std::regex_match(text, std::regex("a+b")); }' >all.cc
	measure "$1" evtop stat "${why[@]}" -- sh -c 'c++ -c all.cc && echo'
}

cpu_of_compile() { compile_under cpu "$1"; }
lag_of_compile() { compile_under lag "$1"; }

compare 'Added per switch by --why, waits on a pipe' ns 2 1x 7 added_per_wait evtop perf
compare 'Added per switch by --why, yields' ns 2 1x 7 added_per_yield evtop perf
compare 'Added per fault by --why' ns 100 1x 15 added_per_fault evtop perf
compare 'CPU time of a compile under --why, and without' ms 1000000 1.2x 7 cpu_of_compile why plain
compare 'Results after it ends under --why, and without' ms 1000000 300ms 3 lag_of_compile why plain
