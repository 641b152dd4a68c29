#!/usr/bin/env bats
# The live view on a kernel that is too old for the BPF engine.

load ../guest
load ../../screen/screen

@test "on Linux 5.10, the live view counts and traces" {
	view -I 200 -e "$GETPPID" -- sh -c "while $ACT call=1 sleep=200; do :; done"
	see 'getppid +[1-9]'
	press 5
	see '^.[ .0-9]+ act'
	quit 0
}
