#!/usr/bin/env bats
# Kernel lockdown. It can be tightened but never lifted, so nothing may run after this file.
# shellcheck disable=SC2154

load ../guest

# lock_down MODE: securityfs is not left mounted, as in a container.
lock_down() {
	mount -t securityfs none /sys/kernel/security
	echo "$1" >/sys/kernel/security/lockdown
	contains "$(</sys/kernel/security/lockdown)" "[$1]"
	umount /sys/kernel/security
}

@test "lockdown for integrity takes nothing away" {
	lock_down integrity
	count --why --in func:make_calls -e "faults,$GETPPID" -- "$WORK/inside" call=5
	equal "$(event "$GETPPID") $(exported '.windows[].count')" '5 1'
	lacks "$stderr" lockdown
}

@test "lockdown for confidentiality is named wherever it is the obstacle, and the rest works" {
	lock_down confidentiality
	local named='kernel lockdown is in confidentiality mode'
	run -125 "$EVTOP" stat --in func:make_calls -- "$WORK/inside" call=5
	contains "$output" "$named"
	count --why -e "cs,$GETPPID" -- "$ACT" call=5
	equal "$(event "$GETPPID")" 5
	contains "$(tr -s '# \n' ' ' <<<"$stderr")" "$named"
	mount -t securityfs none /sys/kernel/security
	run -0 "$EVTOP" doctor
	contains "$output" "NO  lockdown        $named"
	contains "$output" "NO  BPF             $named"
}
