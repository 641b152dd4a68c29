#!/usr/bin/env bats
# Runs the same arguments under perf stat and evtop stat, and compares layouts and known counts.

load common

FORMATS=('' '-x,' '-j')
EVENTS=(-e 'task-clock,faults,cycles')

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	need_event page-faults
	need_one_pmu # otherwise perf has a row of cycles for each
	export LC_ALL=C
}

# Leaves each tool's results in perf.out and evtop.out. perf mounts tracefs, hence the namespace.
both() {
	rm -f perf.out evtop.out
	OUT=perf.out unshare -m perf stat -o perf.out "$@" || fail "perf failed: $*"
	OUT=evtop.out "$EVTOP" stat -o evtop.out "$@" || fail "evtop failed: $*"
	[[ -s perf.out && -s evtop.out ]] || fail "a tool printed nothing: $*"
	# perf blames the NMI watchdog for a thread that was idle, in four lines that are no part of the layout.
	sed -i "/^Some events weren't counted/,+3d" perf.out
	# perf 6.1 puts the date above JSON too, which no JSON reader accepts, and prints a null pointer.
	[[ " $* " != *' -j '* ]] || sed -i '/^{/!d; s/"(null)"/""/' perf.out
}

same_shape() {
	both "$@"
	diff <(shape perf.out) <(shape evtop.out) || fail "layouts differ: $*"
}

# perf prints nothing for a command that ends at once, so this one waits to see a counted row.
# The number of intervals depends on the machine's load, so each distinct line counts once.
same_interval_shape() {
	# shellcheck disable=SC2016
	both -I 10 -e task-clock,cycles "$@" timeout 20 sh -c \
		'[ ! -e poke ] || . ./poke; until grep -q utilized "$OUT"; do sleep 0.01; done'
	# An idle interval has 0 cycles and no GHz, where perf has a row that is not counted.
	sed -Ei '/ 0 +cycles|,0,,cycles|"0\.0+",.*"cycles"/d' perf.out evtop.out
	diff <(shape perf.out | sort -u) <(shape evtop.out | sort -u) ||
		fail "interval layouts differ: $*"
}

# in_each_format CHECK ARGUMENT...
in_each_format() {
	local format
	for format in "${FORMATS[@]}"; do
		"$1" ${format:+"$format"} "${@:2}"
	done
}

# Starts a process that runs once for each `sh poke`, and is otherwise idle.
start_echo() {
	mkfifo ask answer
	echo 'echo >ask; read -r _ <answer' >poke
	# shellcheck disable=SC2016
	start bash -c 'printf %s "$1" >/proc/self/comm; exec 4<>ask 5<>answer; : >ready
		while read -r -u 4; do echo >&5; done' - "$1"
	eventually test -e ready
}

# faults FILE FORMAT
faults() {
	case $2 in
	-j) jq -r '."counter-value" | tonumber' "$1" ;;
	*) awk -F '[ ,]+' '{ sub(/^ +/, "") } $2 == "faults" { print $1 }' "$1" ;;
	esac
}

@test "totals have perf's layout" {
	in_each_format same_shape "${EVENTS[@]}" "$WORK/touch" 10
	in_each_format same_shape -e 'duration_time,cs:u,{faults,minor-faults}' "$WORK/touch" 10
	same_shape -x '\t' "${EVENTS[@]}" "$WORK/touch" 10
	same_shape -x ';' --summary "${EVENTS[@]}" "$WORK/touch" 10
}

@test "the first default events are perf's" {
	both -x, true
	diff <(cut -d, -f3 perf.out | sed -n 3,6p) <(cut -d, -f3 evtop.out | sed -n 3,6p)
}

@test "both tools count the pages that are touched" {
	local format tool
	for format in "${FORMATS[@]}"; do
		both ${format:+"$format"} -e faults "$WORK/touch" 5000
		for tool in perf evtop; do
			within "$(faults $tool.out "$format")" 5000 5200
		done
	done
}

@test "repeats have perf's layout" {
	in_each_format same_shape -r 3 "${EVENTS[@]}" "$WORK/touch" 10
}

@test "repeats give the mean, not the last run" {
	echo 1000 >pages
	# shellcheck disable=SC2016
	"$EVTOP" stat -o evtop.out -x, -r 3 -e faults \
		sh -c 'read -r n <pages; echo $((n + 2000)) >pages; exec "$0" "$n"' "$WORK/touch"
	within "$(faults evtop.out -x,)" 3000 3400
}

@test "intervals and their summary have perf's layout" {
	in_each_format same_interval_shape
	in_each_format same_interval_shape --summary
	same_interval_shape -x, --summary --no-csv-summary
}

@test "intervals add up to the summary" {
	"$EVTOP" stat -o evtop.out -x, -I 1 --summary -e task-clock,faults "$WORK/touch" 20000
	run awk -F, 'NF > 1 { sub(/\./, "", $2); rest[$4] += $1 ~ /summary/ ? -$2 : $2 }
		END { for (name in rest) print rest[name] }' evtop.out
	equal "$output" $'0\n0'
}

@test "rows for CPUs and their topology have perf's layout" {
	local rows
	for rows in -a -A --per-core --per-die --per-socket --per-node; do
		in_each_format same_shape -a "$rows" "${EVENTS[@]}" true
		in_each_format same_interval_shape -a "$rows" --summary
	done
	same_shape -C 0 -A "${EVENTS[@]}" true
}

@test "rows name the CPUs that perf names, in its order" {
	local rows
	for rows in -A --per-core --per-die --per-socket --per-node; do
		both -x, -a "$rows" -e cs,faults true
		diff <(sed '1,2d' perf.out | cut -d, -f1) <(sed '1,2d' evtop.out | cut -d, -f1)
	done
}

@test "rows for threads have perf's layout" {
	start_echo echoer
	in_each_format same_shape -p "$PID" "${EVENTS[@]}" sh poke
	in_each_format same_shape -t "$PID" --per-thread "${EVENTS[@]}" sh poke
	in_each_format same_interval_shape -p "$PID" --per-thread --summary
}

@test "rows for a cgroup have perf's layout" {
	unshare -m perf stat -a -e cs -G / true 2>/dev/null || skip 'no cgroup can be counted here'
	# perf often has no count for the root cgroup, so values and metrics are left out.
	both -x, -a -e faults -G / true
	diff <(awk -F, 'NR > 2 { print NF, $3, $4 }' perf.out) \
		<(awk -F, 'NR > 2 { print NF, $3, $4 }' evtop.out)
	both -j -a -e faults -G / true
	diff <(jq -c '[keys_unsorted, .cgroup]' perf.out) <(jq -c '[keys_unsorted, .cgroup]' evtop.out)
}

@test "a hostile thread name stays one field" {
	start_echo $'a"b,c\t\xff'
	"$EVTOP" stat -o evtop.out -x, -p "$PID" --per-thread -e faults sh poke
	equal "$(awk -F, 'NR > 2 { print NF, $4 }' evtop.out)" '8 faults'
	"$EVTOP" stat -o evtop.out -j -p "$PID" --per-thread -e faults sh poke
	equal "$(jq -r .thread evtop.out)" "a\"b,c\\x09\\xff-$PID"
}

@test "the locale groups digits in text, and changes nothing else" {
	localedef -i en_US -f ISO-8859-1 ./en_US || skip 'the locales package is missing'
	local -x LSAN_OPTIONS=detect_leaks=0 # glibc's newlocale() leaks its copy of LOCPATH
	localedef -i de_DE -f ISO-8859-1 ./de_DE
	LOCPATH=$PWD LC_ALL=en_US both -e faults "$WORK/touch" 5000
	grep -Eq '^ {13}5,[0-9]{3} {6}faults' perf.out
	grep -Eq '^ {13}5,[0-9]{3} {6}faults' evtop.out
	LOCPATH=$PWD LC_ALL=en_US same_shape --no-big-num -e faults "$WORK/touch" 5000
	"$EVTOP" stat -o c.out -x, "${EVENTS[@]}" "$WORK/touch" 5000
	LOCPATH=$PWD LC_ALL=de_DE "$EVTOP" stat -o de.out -x, "${EVENTS[@]}" "$WORK/touch" 5000
	diff <(shape c.out) <(shape de.out)
}

@test "a search for an event or for seconds finds only perf's lines" {
	local word
	both "${EVENTS[@]}" "$WORK/touch" 10
	for word in task-clock faults cycles seconds; do
		equal "$(grep -c $word evtop.out)" "$(grep -c $word perf.out)"
	done
}

@test "-r 0 prints each run's rows as it ends, in the layout of a single run" {
	local format
	for format in "${FORMATS[@]}"; do
		unshare -m perf stat -o perf.out ${format:+"$format"} -e task-clock true
		rm -f runs
		start "$EVTOP" stat -o runs -r 0 ${format:+"$format"} -e task-clock sleep 0.02
		eventually awk '/task-clock/ { rows++ } END { exit rows < 3 }' runs
		kill "$PID"
		wait "$PID" || true
		diff <(grep task-clock perf.out | sed 's/"(null)"/""/' | shape -) \
			<(grep task-clock runs | shape - | sort -u)
	done
}

# shellcheck disable=SC2016,SC2154
@test "the signal that kills a command is named, outside the rows" {
	local crash=(-e task-clock --export-json out.json -- sh -c 'ulimit -c 0; kill -SEGV $$')
	local words='command was killed by SIGSEGV (Segmentation fault)'
	run -139 "$EVTOP" stat "${crash[@]}"
	equal "$(grep killed <<<"$output") $(exported .signal_name)" "# The $words. SIGSEGV"
	run -139 "$EVTOP" stat -x, "${crash[@]}"
	equal "$(grep -v task-clock <<<"$output")" "# evtop: the $words"
	run -139 "$EVTOP" stat -j -r 2 -o rows "${crash[@]}"
	equal "$output" "evtop: the $words"$'\n'"evtop: the $words"
	lacks "$(<rows)" killed
	run -0 "$EVTOP" stat --timeout 10 -e task-clock sleep 10
	lacks "$output" killed
}

# shellcheck disable=SC2154
@test "no CSV field starts a formula" {
	need_bpf
	local name
	for name in '=1+1 \x3d1+1' '+1 \x2b1' '-1 \x2d1' '@a \x40a' 'a;=1 a;\x3d1' 'a,=1 a\x2c\x3d1' \
		$'\xef\xbc\x9d1 \\xef\\xbc\\x9d1' 'a-b=c a-b=c'; do
		count -x, --per-thread -e page-faults -- "$WORK/act" "name=${name% *}" touch=1
		equal "$(grep -v '^#' <<<"$stderr" | sed 's/-[0-9]*,.*//')" "${name#* }"
	done
	count -x, -e 'page-faults/name= =1/' -- true
	contains "$stderr" '\x3d1,'
}

@test "-D: the elapsed time, the intervals and the timeout start when the delay is over" {
	local tool elapsed_ms
	both -D 300 --timeout 100 -e task-clock,duration_time sleep 0.7
	for tool in perf evtop; do
		elapsed_ms=$(awk '/time elapsed/ { printf "%d", $1 * 1000 }' $tool.out)
		within "$elapsed_ms" 50 299
		near "$(awk '$3 == "duration_time" { printf "%d", $1 / 1e6 }' $tool.out)" "$elapsed_ms" 10
	done
	"$EVTOP" stat -D 300 -I 50 --interval-count 2 -x, -o rows --export-json out.json -e task-clock \
		"$WORK/act" spin=10000
	within "$(exported .delay_ns)" 300000000 99000000000
	# The last stamp is the time with the gate open, and each row's metric is over its own interval.
	equal "$(awk -F, '/task-clock/ { last = $1 } END { printf "%.0f", last * 1e9 }' rows)" "$(exported .open_ns)"
	equal "$(awk -F, '/task-clock/ { off = $2 / 1000 / ($1 - last) - $7; last = $1; print off * off < 1e-4 }' rows)" $'1\n1'
}
