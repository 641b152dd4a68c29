# record, report and script beside perf's, at -F 1000 -g.
# shellcheck shell=bash

# profile WHAT TOOL: prints the workload's own wall time, or all that the tool takes `beyond` it.
profile() {
	local workload=(sh -c 'measure wall act loop=1500000000 call=2000000 touch=50000 >own') all
	rm -f evtop.data perf.data
	all=$(case $2 in
		evtop) measure wall sh -c 'evtop record -F 1000 -g -- "$@" && evtop report' - "${workload[@]}" ;;
		perf) measure wall sh -c 'perf record -F 1000 -g -- "$@" && perf report --stdio' - "${workload[@]}" ;;
		bare) measure wall "${workload[@]}" ;;
		esac)
	if [[ $1 == beyond ]]; then echo $((all - $(<own))); else cat own; fi
}

while_sampled() { profile own "$1"; }
beyond_workload() { profile beyond "$1"; }

compare 'A workload under record -F 1000 -g' ms 1000000 1x 11 while_sampled evtop perf bare
compare 'record and report, beyond the workload' ms 1000000 0.5x 5 beyond_workload evtop perf

# Debian's own programs, which have no frame pointers, beside perf record --call-graph dwarf.

start_redis() {
	rm -rf redis && mkdir redis
	redis-server --port 0 --unixsocket "$PWD/redis/socket" --dir redis --save '' >/dev/null &
	TARGET=$!
	until [[ -S redis/socket ]]; do sleep 0.05; done
	redis-benchmark -s redis/socket -t set,get,lpush,lpop,zadd -r 10000 -n 20000 -P 16 -l -q &>/dev/null &
	LOAD=$!
}

start_python() {
	rm -f ready
	/usr/bin/python3 -c 'import ast, copy, difflib, json, re
source = open(difflib.__file__).read()
open("ready", "w").close()
while True:
    ast.unparse(copy.deepcopy(ast.parse(source)))
    json.loads(json.dumps(sorted(re.findall(r"\w+", source), key=lambda word: word[::-1])))' &
	TARGET=$!
	until [[ -e ready ]]; do sleep 0.05; done
}

# unwound PROGRAM MAIN_LOOP FIGURE TOOL: samples the running program for 2 s, and prints the samples.
unwound() {
	local how=(-g) cpu LOAD=
	[[ $4 == evtop ]] || how=(--call-graph dwarf)
	rm -f samples.data
	"start_$1"
	# shellcheck disable=SC2016
	cpu=$(measure cpu sh -c '"$0" record "$@" && "$0" script -i samples.data >samples.txt' \
		"$4" -F 1000 "${how[@]}" -o samples.data -p "$TARGET" -- sleep 2)
	# redis-benchmark may spin for ever once its server has gone.
	[[ -z $LOAD ]] || kill "$LOAD"
	stop_target
	wait
	case $3 in
	cpu) echo "$cpu" ;;
	size) stat -c %s samples.data ;;
	whole) awk -v RS= -v loop=" $2[+ ]" '$0 ~ loop { n++ } END { print 100 * n / NR }' samples.txt ;;
	esac
}

unwound_row() { unwound "${UNWOUND[@]}" "$1"; }

# compare_unwound TITLE PROGRAM MAIN_LOOP
compare_unwound() {
	UNWOUND=("$2" "$3" whole)
	compare "Unwinding $1: chains to $3" % 1 '>=98%' 3 unwound_row evtop perf
	UNWOUND=("$2" "$3" size)
	compare "Unwinding $1: file size" kB 1000 0.05x 3 unwound_row evtop perf
	UNWOUND=("$2" "$3" cpu)
	compare "Unwinding $1: CPU to record, print" ms 1000000 0.7x 5 unwound_row evtop perf
}

if command -v redis-server redis-benchmark >/dev/null; then
	compare_unwound Redis redis aeMain
elif wanted 'Unwinding Redis'; then
	echo 'Redis is left out: redis-server is not installed'
fi
compare_unwound Python python Py_RunMain
