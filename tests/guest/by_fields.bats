#!/usr/bin/env bats
# --by, on every field and type of field of a guest's kernel, and on cgroups made for the purpose.
# shellcheck disable=SC2016

load guest
load ../system/by_fields

setup() {
	[[ -v EVTOP_GUEST ]] || skip 'runs only under make test-guests'
	cd "$BATS_TEST_TMPDIR" || return
}

@test "every field of every tracepoint is a key, and its values differ" {
	sweep_fields
}

@test "a field of each type can be split by" {
	distinct_fields >fields
	within "$(wc -l <fields)" 50 1000
	split_each <fields
}

@test "a cgroup has its path, whether it is made or removed during the run" {
	mkdir -p /sys/fs/cgroup/split/old
	count -e "$GETPPID" --by cgroup -- sh -ec 'cd /sys/fs/cgroup/split; mkdir new
		inside() { sh -ec "echo 0 >$1/cgroup.procs; exec $0 call=$2"; }
		inside old 30; rmdir old; inside new 200' "$ACT"
	rmdir /sys/fs/cgroup/split{/new,}
	# The shells ask for their parents too.
	equal "$(rows "$GETPPID" '.key != ["/"]')" '/split/new=200, /split/old=30'
}
