#!/usr/bin/env bats
# A cgroup's CPU quota is told from a neighbour.
# shellcheck disable=SC2016

load ../system/known_times
load guest

GROUP=/sys/fs/cgroup/limited
LIMITED=(sh -c 'echo 0 >"$0/inner/cgroup.procs" && exec "$@"' "$GROUP")

# limit QUOTA PERIOD: in microseconds. The target is in a child of the cgroup that has the limit.
limit() {
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p $GROUP/inner
	echo +cpu >$GROUP/cgroup.subtree_control
	echo "$*" >$GROUP/cpu.max
}

# runnable_as CAUSE: the percentage of the row's runnable time.
runnable_as() {
	exported ".windows[0].time | 100 * ([.waits[] | select(.cause == \"$1\").ns] | add // 0) / .runnable_ns | floor"
}

@test "a request that runs out of its quota is found" {
	limit max
	ln -s $GROUP/cpu.max .
	find_stall quota "${LIMITED[@]}"
}

@test "a thread that is throttled while it runs does not blame the neighbour that runs meanwhile" {
	limit 5000 100000
	start "$ACT" name=neighbour cpu=0 spin=1000000
	count --why --in region -- "${LIMITED[@]}" "$INSIDE" cpu=0 begin=r spin=50 end=
	within "$(runnable_as throttled)" 80 100
}

@test "a neighbour is not taken for a quota that is never reached" {
	limit 90000 100000
	start "$ACT" name=neighbour cpu=0 spin=1000000
	count --why --in region -- "${LIMITED[@]}" "$INSIDE" cpu=0 begin=r spin=200 end=
	equal "$(runnable_as throttled)" 0
	equal "$(exported '.windows[0].time.waits[0] | [.cause, .by]')" '["preempted","neighbour"]'
}

@test "a thread that is woken while its cgroup is throttled waits for the quota" {
	limit 5000 100000
	start "${LIMITED[@]}" "$ACT" cpu=0 spin=1000000
	count --why --in region -- "${LIMITED[@]}" "$INSIDE" cpu=0 repeat=10 begin=r doze=30 end=
	within "$(runnable_as throttled)" 80 100
	near "$(exported .windows[0].time.blocked_ns)" 300000000 10
}

@test "threads on two CPUs that share a quota all wait for it" {
	need_cpus 2
	limit 10000 200000
	count --why --in region -- "${LIMITED[@]}" taskset -c 0,1 "$INSIDE" threads=4 begin=r spin=200 end=
	within "$(runnable_as throttled)" 80 100
	holds '.windows[0] | .time.total_ns / .wall_ns.total | . > 0.99 and . < 1.01'
}
