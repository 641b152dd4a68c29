# What every system and screen test shares. tests/run sets EVTOP and BUILD.
# shellcheck shell=bash disable=SC2016,SC2034

bats_require_minimum_version 1.5.0

BUILD=$(realpath "${BUILD:-$BATS_TEST_DIRNAME/../../build}")
EVTOP=$(realpath "${EVTOP:-$BUILD/evtop}")
WORK=$BUILD/workloads
ACT=$WORK/act # for evtop to launch, whoever it runs as
STARTED=()

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	stop_started
	leave_nobody
}

# Runs a command in the background until the test ends, and sets PID.
start() {
	"$@" 3>&- &
	PID=$!
	STARTED+=("$PID")
}

stop_started() {
	local pid
	for pid in "${STARTED[@]}"; do
		# One that has been waited for is no longer a job, and its id may be another's by now.
		if jobs -p | grep -qx "$pid"; then
			kill -KILL "$pid" 2>/dev/null || true
			wait "$pid" 2>/dev/null || true
		fi
	done
}

fail() {
	echo "$*" >&2
	return 1
}

# Retries a command until it succeeds. The limit only turns a hang into a failure.
eventually() {
	local deadline=$((SECONDS + ${PATIENCE:-60})) pause_ms=10
	until "$@"; do
		((SECONDS < deadline)) || fail "never happened: $*" || return
		sleep "${pause_ms}e-3"
		pause_ms=$((pause_ms < 100 ? pause_ms + 10 : 100)) # a long wait leaves the CPU to others
	done
}

equal() {
	[[ $1 == "$2" ]] || fail "expected '$2', got '$1'"
}

# within VALUE LOW HIGH
within() {
	[[ $1 =~ ^[0-9]+$ ]] && (($1 >= $2 && $1 <= $3)) && return
	fail "expected $2 to $3, got '$1'"
}

# near VALUE EXPECTED PERCENT
near() {
	within "$1" $(($2 - $2 * $3 / 100)) $(($2 + $2 * $3 / 100))
}

contains() {
	[[ $1 == *"$2"* ]] || fail "expected '$2' in: $1"
}

lacks() {
	[[ $1 != *"$2"* ]] || fail "did not expect '$2' in: $1"
}

# exported [OPTION...] FILTER: asks the export, out.json, a jq question. Tests ask a thousand, and jq 1.6
# takes 40 ms to start, so gojq answers. It goes through an object's keys in sorted order.
exported() {
	gojq -cr "$@" out.json
}

# event NAME [KEY]: that event's value, or another key, in the export.
event() {
	exported --arg name "$1" "[.events[] | select(.name == \$name)] |
		if length > 0 then .[].${2:-value} else \"no such event\" end"
}

# copies N EVENT: a list for -e.
copies() {
	local list
	printf -v list "$2,%.0s" $(seq "$1")
	echo "${list%,}"
}

# What remains of a file when all that differs from run to run is masked. Text keeps its columns;
# CSV and JSON keep the number of decimals. In intervals, perf calls an idle thread not counted.
shape() {
	sed -E -e '/^#( [^ ]|   [^ ]|$)/{/^# started on /!d}' -e 's/^(# started on ).*/\1/' \
		-e '/<not counted>/d' -e 's/[0-9]/9/g' \
		-e '/[,;{\t]/{s/(^|[^.9])9+/\19/g; s,[KMG]/sec,/sec,; b}' \
		-e 's/^ *9+\.9+ \+- 9+\.9+/MEAN/' -e 's/  \( \+- *[9.]+% \)//' \
		-e 's,[KMG]/sec,/sec ,' -e ':widen' -e 's/ 9/99/' -e 't widen' "$1" |
		sed -e ':blank' -e '/^\n*$/{$d; N; b blank' -e '}'
}

not_under_tsan() {
	[[ $EVTOP != */threads/evtop ]] || skip "ThreadSanitizer $1"
}

is_sanitized() {
	grep -qa '__[at]san_init' "$EVTOP"
}

need_memory_limits() {
	! is_sanitized || skip 'a sanitizer needs all the address space'
}

need_root() {
	((EUID == 0)) || skip 'needs root'
}

need_bpf() {
	need_root
	[[ -e /sys/kernel/btf/vmlinux ]] || skip 'this kernel has no BTF'
}

need_program() {
	command -v "$1" >/dev/null || skip "needs $1"
}

# perf_counts EVENT [WRAPPER...]: whether the kernel, asked through perf, counts it. As root, perf
# mounts tracefs, hence the namespace.
perf_counts() {
	local private=()
	((EUID != 0)) || private=(unshare -m)
	"${private[@]}" "${@:2}" perf stat -x, -e "$1" true 2>&1 | grep -q '^[0-9]'
}

# A hybrid CPU has a PMU for each type of core, and perf gives each a row.
need_one_pmu() {
	(($(grep -ls . /sys/bus/event_source/devices/*/cpus | wc -l) < 2)) || skip 'needs cores of one type'
}

need_event() {
	need_root
	perf_counts "$1" || skip "this machine cannot count $1"
}

# Runs evtop stat with an export, out.json, and expects it to succeed.
count() {
	rm -f out.json
	run -0 --separate-stderr "$EVTOP" stat --export-json out.json "$@"
}

# Starts evtop stat in the background with an export and the fifos ctl and ack, and returns once it
# is counting. Sets STAT to its id, and CTL and ACK to descriptors. FRONT may replace stat.
start_stat() {
	rm -f ctl ack out.json
	mkfifo ctl ack
	exec {CTL}<>ctl {ACK}<>ack
	start "$EVTOP" "${FRONT:-stat}" --export-json out.json --control fifo:ctl,ack "$@" 2>stat.err
	STAT=$PID
	tell ping
}

# Sends a control command, and expects an ack.
tell() {
	echo "$1" >&"$CTL"
	expect ack
}

expect() {
	local reply
	read -r -t 30 -u "$ACK" reply || fail "no answer: $(cat stat.err)"
	equal "$reply" "$1"
}

# Starts `act`, stopped before the given steps until `release`. Steps before a -- come first.
start_held() {
	local before=() after=("$@") i
	for i in "${!after[@]}"; do
		[[ ${after[i]} == -- ]] && before=("${@:1:i}") after=("${@:i+2}") && break
	done
	rm -f go ready
	mkfifo go
	start "$WORK/act" "${before[@]}" create=ready await=go "${after[@]}"
	HELD=$PID
	eventually test -e ready
}

release() {
	: >go
}

is_gone() {
	[[ ! -e /proc/$1 ]] || grep -qs '^State:.Z' "/proc/$1/status"
}

need_cpus() {
	{ taskset -c $(($1 - 1)) true && taskset -c 0 true; } 2>/dev/null || skip "needs CPUs 0 to $(($1 - 1))"
}

# A tracepoint's fields hold the ids of the first pid namespace.
need_kernel_pids() {
	[[ $(readlink /proc/self/ns/pid) == 'pid:[4026531836]' ]] || skip 'this is a pid namespace'
}

# The amd64 guests are slow beside a clock that runs at full speed. The arm64 guests' is virtual.
need_full_speed() {
	[[ ! -v EVTOP_GUEST || $HOSTTYPE == aarch64 ]] || skip 'this emulated machine is too slow'
}

GETPPID=syscalls:sys_enter_getppid

# Asks tracefs. Where that is not mounted, a mount in a namespace of its own ends with the question.
need_tracepoint() {
	need_root
	local id=/sys/kernel/tracing/events/${1/://}/id
	[[ -e $id ]] || unshare -m sh -c 'mount -n -t tracefs none /sys/kernel/tracing && test -e "$0"' "$id" ||
		skip "this kernel offers no tracepoint $1"
}

need_tracepoints() {
	need_tracepoint "$GETPPID"
}

# Each event's causes come to its count. evtop puts any shortfall into a row `other` with
# no stack, so that row is left out, and what is summed is the hits that were really seen. Migrations
# keep that row: they are the neighbours' doing, and a rare one has no known cause.
adds_up() {
	within "$(exported '.causes | length')" 1 100 || return
	equal "$(exported '.causes | with_entries((.key | endswith("migrations")) as $whole |
		.value |= (map(select($whole or .cause != "other" or .stack != []).count) | add // 0))')" \
		"$(exported '(.events | map({(.name): .value}) | add) as $counts | .causes | with_entries(.value = $counts[.key])')"
}

# Makes $EVTOP and $WORK/act run as the user nobody, in a folder open to that user. Arguments go to
# setpriv. A user who is not root stays who they are.
# shellcheck disable=SC2120
become_nobody() {
	((EUID == 0)) || return 0
	OPEN_FOLDER=$(mktemp -d -p /tmp)
	chmod 1777 "$OPEN_FOLDER"
	cd "$OPEN_FOLDER" || return
	cp "$EVTOP" real-evtop
	cp "$WORK/act" real-act
	cp "$WORK/confine" "$BUILD/examples/demo" .
	umask 0
	local name
	for name in evtop act; do
		printf '#!/bin/sh\nexec setpriv --reuid 65534 --regid 65534 --clear-groups %s %s "$@"\n' \
			"$*" "$PWD/real-$name" >"$name"
	done
	chmod +x evtop act
	EVTOP=$PWD/evtop WORK=$PWD ACT=$PWD/real-act DEMO=$PWD/demo
}

leave_nobody() {
	[[ -z ${OPEN_FOLDER-} ]] || rm -rf "$OPEN_FOLDER"
}

PARANOID=$(</proc/sys/kernel/perf_event_paranoid)

at_level_2() {
	((PARANOID == 2)) || skip "perf_event_paranoid is $PARANOID, not 2"
	become_nobody
}

# Perf is refused by the sysctl where it says so, and otherwise by seccomp. Sets CAUSE to which.
without_perf() {
	become_nobody
	CAUSE=perf_event_paranoid
	((PARANOID < 3)) || return 0
	CAUSE=seccomp
	printf '#!/bin/sh\nexec %s %s "$@"\n' "$WORK/confine" "$EVTOP" >confined
	chmod +x confined
	EVTOP=$PWD/confined
}

need_perf() {
	((EUID == 0 || PARANOID <= 2)) || skip "perf_event_paranoid is $PARANOID"
}
