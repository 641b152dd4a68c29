#!/bin/bash
# A guest's first process. Runs the tests that /job names, prints TAP on the console, and resets.
export PATH=/usr/bin:/usr/sbin HOME=/tmp BUILD=/evtop/build PATIENCE=200 EVTOP_GUEST

prepare() {
	mkdir -p /dev /proc /sys /tmp /var/tmp /etc
	mount -t devtmpfs none /dev
	mkdir /dev/pts
	mount -t devpts none /dev/pts
	mount -t proc none /proc
	mount -t sysfs none /sys
	mount -t cgroup2 none /sys/fs/cgroup
	mount -t tmpfs none /tmp
	if [[ -e /sys/module/nvme ]]; then # only the cloud kernels have it built in
		for _ in {1..100}; do [[ -e /dev/nvme0n1 ]] || sleep 0.1; done # it is probed in the background
		mount -t ext4 /dev/nvme0n1 /var/tmp
	fi
	ifconfig lo up
	ln -s /proc/self/fd /dev/fd
	ln -s fd/0 /dev/stdin
	ln -s fd/1 /dev/stdout
	ln -s fd/2 /dev/stderr
	printf '%s\n' root:x:0:0::/tmp:/bin/sh nobody:x:65534:65534::/:/bin/sh >/etc/passwd
	printf '%s\n' root:x:0: nogroup:x:65534: >/etc/group
}

# Each result is printed as it comes, since the host takes a long silence for a hang.
run_unit_tests() {
	CK_DEFAULT_TIMEOUT=0 CK_VERBOSITY=silent CK_TAP_LOG_FILE_NAME=- "$BUILD/unit" |
		sed -un 's/^not ok/&/p; s/^ok - .* # skip/&/p; s/^\(ok [0-9]*\) - [^:]*:\(.*\): Passed/\1 \2/p'
	return "${PIPESTATUS[0]}"
}

# run_test unit|PATH[@PARANOID_LEVEL]
run_test() {
	local level=3
	[[ $1 != *@* ]] || level=${1#*@}
	echo "$level" >/proc/sys/kernel/perf_event_paranoid
	echo "# $1"
	if [[ $1 == unit ]]; then
		run_unit_tests
	else
		bats --tap --print-output-on-failure ${FILTER:+--filter "$FILTER"} "${1%@*}"
	fi
}

prepare
stty -onlcr
cd /evtop || exit
# shellcheck source=/dev/null
source /job
echo "# Linux $(uname -rm)"
verdict=passed
for test in $TESTS; do
	run_test "$test" </dev/null || verdict=failed
done
echo "# the guest has $verdict"
stty onlcr # waits until the console has sent everything
echo b >/proc/sysrq-trigger
