#!/usr/bin/env bats
# A kernel worker that waits inside a work item is not idle.

load ../guest

@test "the worker that clears away a network namespace waits as kernel-work" {
	need_cpus 4 # with one, RCU need not wait
	count -a --why -e cs -- sh -c 'unshare -n true; sleep 2'
	within "$(caused cs kernel-work)" 1 1000
	within "$(caused cs kernel-idle)" 1 100000
}
