#!/bin/bash
# Usage: run.sh BUILD [PATTERN]
# Runs each benchmark whose title matches for evtop and for its peer in turn, several times over,
# and prints the medians and their ratio. Needs root and a quiet machine with two CPUs.
set -eu
export LC_ALL=C

((EUID == 0)) || { echo 'The benchmarks need root: sudo make bench' >&2 && exit 1; }
# perf and bpftrace need tracefs mounted.
[[ -n ${IN_OWN_MOUNTS-} ]] || IN_OWN_MOUNTS=1 exec unshare -m "$0" "$@"
mountpoint -q /sys/kernel/tracing || mount -t tracefs nodev /sys/kernel/tracing

BUILD=$(realpath "$1")
PATTERN=${2-}
HERE=$(dirname "$(realpath "$0")")
SCRATCH=$(mktemp -d)
trap 'stop_target; rm -rf "$SCRATCH"' EXIT
cd "$SCRATCH"
PATH=$BUILD:$BUILD/bench:$BUILD/workloads:$PATH

TARGET=

# Starts `act` with these steps, as a process to attach to.
start_target() {
	stop_target
	rm -f ready
	act "${@:1:$#-1}" create=ready "${!#}" &
	TARGET=$!
	until [[ -e ready ]]; do sleep 0.05; done
}

stop_target() {
	[[ -z $TARGET ]] || { kill "$TARGET" && wait "$TARGET"; } || true
	TARGET=
}

median() {
	printf '%s\n' "$@" | sort -g | awk '{ at[NR] = $1 } END { print at[int((NR + 1) / 2)] }'
}

wanted() {
	[[ $1 =~ $PATTERN ]]
}

# compare TITLE UNIT DIVISOR GOAL ROUNDS FUNCTION OURS PEER [BARE]
# FUNCTION prints one figure for the tool, or the case, that it is given.
compare() {
	local ours=() peers=() bare=() round
	wanted "$1" || return 0
	for ((round = 0; round < $5; round++)); do
		ours+=("$("$6" "$7")")
		peers+=("$("$6" "$8")")
		(($# < 9)) || bare+=("$("$6" "$9")")
	done
	awk -v title="$1" -v unit="$2" -v by="$3" -v goal="$4" -v ours="$(median "${ours[@]}")" \
		-v peer="$(median "${peers[@]}")" -v bare="$(median "${bare[@]}")" 'BEGIN {
		printf "%-46s %8.1f %8.1f %-3s %6.3fx  %-6s %s\n", title, ours / by, peer / by, unit,
			ours / peer, goal, bare == "" ? "" : sprintf("%.3fx", bare / peer) }'
}

echo "$(uname -srm), $(nproc) CPUs,$(grep -m1 '^model name' /proc/cpuinfo | cut -d: -f2), $(perf --version)"
printf '%-46s %8s %8s %-3s %7s  %-6s %s\n' '' evtop peer '' ratio goal bare
for suite in "$HERE"/*.bash; do
	# shellcheck disable=SC1090
	source "$suite"
done
