# What the tests of --in and of per-task counts share.
# shellcheck shell=bash disable=SC2034

load ../system/common

# A function probe may be in every process that maps the file, and may follow a call into a library.
# So each file of tests has its own copies.
if [[ ${BATS_FILE_TMPDIR-} ]]; then
	if [[ ! -d $BATS_FILE_TMPDIR/workloads ]]; then
		cp -r "$WORK" "$BATS_FILE_TMPDIR"
		cp "$(grep -om1 '/.*/libc\.so.*' /proc/$$/maps)" "$BATS_FILE_TMPDIR/workloads"
	fi
	WORK=$BATS_FILE_TMPDIR/workloads
	export LD_LIBRARY_PATH=$WORK
fi
INSIDE=$WORK/inside
SOURCES=$(realpath "$BATS_TEST_DIRNAME/../..")
CPUS=$(nproc)

# Most of these tests count calls of getppid, of which nothing but the workload makes any.
need_engine() {
	need_bpf
	need_tracepoints
}

# row NAME FILTER: asks jq about that row of the window table.
row() {
	exported --arg name "$1" ".windows[] | select(.name == \$name) | $2"
}

# calls_in NAME: its instances, and the total, least and most calls of getppid in them.
calls_in() {
	row "$1" "[.count, (.events[\"$GETPPID\"] | .total, .min, .max)]"
}

nothing_lost() {
	equal "$(exported '.lost | del(.ticks) | with_entries(select(.value > 0))')" '{}'
}

# Starts the workload, stopped until `release` at the step `hold`. Sets HELD.
start_inside() {
	local step steps=()
	for step; do
		if [[ $step == hold ]]; then steps+=(create=ready await=go); else steps+=("$step"); fi
	done
	rm -f go ready
	mkfifo go
	start "$INSIDE" "${steps[@]}"
	HELD=$PID
	eventually test -e ready
}

# refused WORDS ARGUMENT...: evtop stat fails, says those words, and says little else.
refused() {
	run -125 "$EVTOP" stat "${@:2}"
	# shellcheck disable=SC2154
	contains "$output" "$1"
	# shellcheck disable=SC2154
	within "${#lines[@]}" 1 4
}

# As become_nobody, with a copy of the workload that this user can run.
lose_privilege() {
	at_level_2
	cp "$INSIDE" inside
	INSIDE=$PWD/inside
}
