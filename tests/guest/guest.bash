# What the tests share that change the machine, and so may run only in a guest.
# shellcheck shell=bash

load "${BASH_SOURCE[0]%/*}/../system/common"

need_emulated_pmu() {
	[[ $HOSTTYPE == aarch64 ]] || skip 'needs the emulated PMU'
}

# need_guest NAME: for a test that then checks for itself that the guest has what it should.
need_guest() {
	[[ $EVTOP_GUEST == "$1" ]] || skip "needs the guest $1"
}

# caused EVENT CAUSE [CONDITION]: how many of that event had that cause.
caused() {
	exported "[.causes[\"$1\"][] | select(.cause == \"$2\" and (${3-true})).count] | add // 0"
}

setup() {
	[[ -v EVTOP_GUEST ]] || skip 'runs only under make test-guests'
	cd "$BATS_TEST_TMPDIR" || return
}
