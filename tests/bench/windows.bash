# --in beside the other ways of looking inside a syscall, with four software counters.
# shellcheck shell=bash

FOUR=task-clock,page-faults,context-switches,cpu-migrations

# Nanoseconds that the tool adds to each getppid.
added_per_call() {
	local calls=(taskset -c 1 repeat syscall 2000) alone watched
	alone=$("${calls[@]}")
	watched=$(case $1 in
		evtop) evtop stat --in syscall:getppid -e "$FOUR" -- "${calls[@]}" ;;
		unselected) evtop stat --in syscall:sync -e "$FOUR" -- "${calls[@]}" ;;
		record)
			perf record -q -o perf.data -e "{syscalls:sys_enter_getppid,$FOUR}:S" \
				-e "{syscalls:sys_exit_getppid,$FOUR}:S" -- "${calls[@]}"
			;;
		trace) perf trace -s -e getppid -- "${calls[@]}" ;;
		bpftrace)
			bpftrace -q -c "$(command -v taskset) ${calls[*]:1}" -e '
				tracepoint:syscalls:sys_enter_getppid /pid == cpid/ { @start[tid] = nsecs; }
				tracepoint:syscalls:sys_exit_getppid /@start[tid]/ {
					@ns = hist(nsecs - @start[tid]); delete(@start[tid]); }'
			;;
		esac 2>/dev/null | grep -m1 -E '^[0-9.]+$')
	sleep 0.5 # for probes to be taken out
	awk -v alone="$alone" -v watched="${watched:?}" 'BEGIN { print watched - alone }'
}

# Likewise for a function. bpftrace sees its end by replacing its return address.
added_per_function() {
	local calls=(taskset -c 1 ./probed function 200) alone watched
	[[ -e probed ]] || cp "$(command -v repeat)" probed
	alone=$("${calls[@]}")
	watched=$(case $1 in
		evtop) evtop stat --in func:./probed:probed_function -e "$FOUR" -- "${calls[@]}" ;;
		bpftrace)
			bpftrace -q -c "$(command -v taskset) ${calls[*]:1}" -e '
				uprobe:./probed:probed_function { @start[tid] = nsecs; }
				uretprobe:./probed:probed_function /@start[tid]/ {
					@ns = hist(nsecs - @start[tid]); delete(@start[tid]); }'
			;;
		esac 2>/dev/null | grep -m1 -E '^[0-9.]+$')
	sleep 1 # for probes to be taken out
	awk -v alone="$alone" -v watched="${watched:?}" 'BEGIN { print watched - alone }'
}

markers() {
	case $1 in
	evtop) evtop stat --in region -e "$FOUR" -- taskset -c 1 repeat markers 2000 2>/dev/null ;;
	absent) taskset -c 1 repeat markers 2000 ;;
	*) EIGHT=$FOUR "$1" perf ;;
	esac
}

# marked_in LANGUAGE:WATCHER: nanoseconds for a pair of markers. Without CAP_BPF they take the channel.
marked_in() {
	local language=${1%:*} watcher=(evtop stat --in region -e "$FOUR" --)
	local program=(taskset -c 1 "./$language" repeat)
	if [[ $language == c ]]; then
		program=(taskset -c 1 repeat markers 200)
	elif [[ ! -e $language ]]; then
		OPTIMIZE=3 "$HERE/../workloads/markers/build.sh" "$language" .
	fi
	case ${1#*:} in
	absent) watcher=() ;;
	channel) watcher=(setpriv --bounding-set '-bpf,-sys_admin' "${watcher[@]}") ;;
	esac
	"${watcher[@]}" "${program[@]}" 2>/dev/null
}

# Builds evtop from a copy of its source, with or without a watcher.
build_time() {
	local watcher=()
	[[ -d source ]] || { mkdir source && cp -r "$HERE"/../../{.ci,GNUmakefile,docs,src,tests,ui} source; }
	[[ $1 == alone ]] || watcher=(evtop stat --in syscall:openat -e "$FOUR" --)
	rm -rf source/build
	MAKEFLAGS='' measure wall "${watcher[@]}" make -C source -j8 CFLAGS=-O0
}

compare 'Added per syscall, beside perf record' ns 1 0.5x 5 added_per_call evtop record
compare 'Added per syscall, beside perf trace -s' ns 1 0.1x 5 added_per_call evtop trace
compare 'Added per syscall, beside bpftrace' ns 1 1x 5 added_per_call evtop bpftrace
compare 'Added per syscall, unselected beside selected' ns 1 '' 3 added_per_call unselected evtop
compare "Added per function call, beside bpftrace's return probe" ns 1 '' 3 added_per_function evtop bpftrace
compare "Marker pair, beside perf's pair on one CPU" ns 1 0.07x 5 markers evtop pair_same
compare "Marker pair, beside perf's pair across CPUs" ns 1 0.07x 5 markers evtop pair_across
compare 'Marker pair, evtop absent beside present' ns 1 '' 3 markers absent evtop
for language in c python rust go; do
	compare "Markers in $language, absent beside BPF" ns 1 '' 3 marked_in "$language":{absent,bpf}
	compare "Markers in $language, channel beside BPF" ns 1 '' 3 marked_in "$language":{channel,bpf}
done
compare 'Parallel build, in syscall:openat beside alone' s 1e9 '' 3 build_time evtop alone
