# Runs the workloads that know where their time went, and compares the export with what they print.
# shellcheck shell=bash disable=SC2016,SC2154

load ../system/inside

# Ahead of the other tests, so that the workload's own rivals and stalls are the largest.
FAVOURED=(nice -n -15)

# holds FILTER: the export satisfies it. $own is what the workload printed, if anything.
holds() {
	[[ $(exported --argjson own "${OWN:-null}" "$1") == true ]] || fail "does not hold: $1
the workload says: ${OWN-}
$stderr"
}

# about VALUE LOW HIGH PERCENT: between the two, give or take that much.
about() {
	within "$1" $(($2 - $2 * $4 / 100)) $(($3 + $3 * $4 / 100))
}

# check_shifts COMMAND...: it runs `shifts`.
check_shifts() {
	local total running runnable blocked wall own
	count --why --in region -- "$@"
	OWN=$output
	read -r total running runnable blocked wall < <(row shift \
		'[(.time | .total_ns, .running_ns, .runnable_ns, .blocked_ns), .wall_ns.total] | @tsv')
	read -ra own < <(gojq -r '[(.inner, .outer).running_ns, (.inner, .outer).runnable_ns, .blocked_ns] | @tsv' <<<"$OWN")
	echo "# running $running (${own[*]:0:2}) runnable $runnable (${own[*]:2:2}) blocked $blocked (${own[4]}) wall $wall"
	about "$running" "${own[0]}" "${own[1]}" 2
	# The workload takes for blocked whatever its clock and schedstat leave over, and under load that
	# can far exceed the 6 ms that it asked to sleep. The excess may be in either part.
	local asked=$(($(row shift .count) * 6000000))
	about "$runnable" "${own[2]}" $((own[3] + own[4] - asked)) 2
	about "$blocked" "$asked" "${own[4]}" 2
	about $((runnable + blocked)) $((own[2] + own[4])) $((own[3] + own[4])) 2
	near "$total" "$wall" 1
	nothing_lost
}

# Moves to a folder whose files are on a disk, until the test ends.
need_disk() {
	[[ $(stat -f -c %T /var/tmp) =~ ^(ext2/ext3|xfs|btrfs)$ ]] || skip '/var/tmp is not on a local disk'
	OPEN_FOLDER=$(mktemp -d -p /var/tmp)
	cd "$OPEN_FOLDER" || return
}

# The neighbour is no part of the target.
start_neighbour() {
	need_cpus 1
	chrt -f 1 true || skip 'may not run a real-time task'
	mkfifo backup
	start "$WORK/requests" backup
	eventually test -e ready
}

# find_stall KIND [WRAPPER...]: the request that stalled is the first of the slowest, and the wait
# that the workload names has most of its time.
find_stall() {
	count --why --in region -- "${@:2}" "${FAVOURED[@]}" "$WORK/requests" "$1"
	OWN=$output
	holds '.windows[0] | .count == 10000 and (.slowest | length) == 10'
	holds '.windows[0].slowest[0] | .tid == $own.tid and .wall_ns >= $own.wall_ns'
	holds '.windows[0].slowest[0] | .time.total_ns / .wall_ns | . > 0.99 and . < 1.01'
	case $1 in
	compute)
		holds '.windows[0].slowest[0].time | .running_ns + .other_ns >= 294e6 and
			.other_ns < .running_ns and .blocked_ns == 0'
		;;
	fsync | fault) # many short waits, between which it runs, or waits for a CPU
		holds 'def spent($wait): [.waits[] | select(. + $wait == .).ns] | add // 0;
			def share: spent($own.wait) / (.blocked_ns - spent({state: "blocked", site: "evict_index"}));
			.windows[0] | (.time | share > 0.9) and (.slowest[0].time | share > 0.5)'
		;;
	*)
		holds '.windows[0].slowest[0].time | (.waits[0] | . + $own.wait == .) and
			([.waits[] | select(. + $own.wait == .).ns] | add) > 0.5 * .total_ns'
		;;
	esac
}
