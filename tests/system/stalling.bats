#!/usr/bin/env bats
# A program's file is on a FUSE file system that takes evtop's requests and never answers them.
# shellcheck disable=SC2016,SC2154

load inside

# Mounts it in a namespace of its own, which the commands after IN_MOUNT join.
mount_stalling() {
	need_root
	[[ -c /dev/fuse ]] || skip 'needs FUSE'
	[[ $EVTOP != */threads/evtop && $(ldd "$EVTOP") != *libasan* ]] ||
		skip 'under a sanitizer, evtop reads files on its own threads'
	mkdir folder
	start unshare -m "$WORK/stall" folder "$INSIDE"
	eventually test -e mounted
	IN_MOUNT=(nsenter -t "$PID" -m -w env --default-signal)
}

start_stuck() {
	rm -f stalled
	start "${IN_MOUNT[@]}" "$EVTOP" "$@" 2>stat.err
	eventually test -e stalled
}

end_with() {
	kill "-$1" "$PID"
	eventually test ! -e "/proc/$PID"
}

# ends_on SIGNAL ARGUMENT...: evtop is sent that once it is stuck, and can then be waited for.
ends_on() {
	start_stuck "${@:2}"
	end_with "$1"
}

# lacks_sites_on SIGNAL ARGUMENT...: evtop is stuck as soon as the file is mapped, but lacks nothing
# until the program has left the loader and has faults of its own.
lacks_sites_on() {
	start_stuck "${@:2}" --export-json out.json -e page-faults -- \
		env folder/program touch=500 create=touched doze=60000
	eventually test -e touched
	end_with "$1"
	within "$(event page-faults)" 500 10000
	contains "$(<stat.err)" 'did not answer'
}

@test "a recording ends on SIGTERM, keeps its counts and says what it lacks" {
	mount_stalling
	touch stall
	lacks_sites_on TERM record -c 1
	run -0 "$EVTOP" report
}

@test "--why ends on SIGINT" {
	need_bpf
	mount_stalling
	touch stall
	lacks_sites_on INT stat --why
}

@test "looking for a function ends on either" {
	need_bpf
	mount_stalling
	touch stall
	ends_on INT stat --in func:folder/program:doze -- true
	stop_started
	rm -r folder mounted
	mount_stalling
	ends_on TERM stat --in func:folder/program:doze -- true
}

@test "a command that cannot be looked up does not hold evtop" {
	mount_stalling
	touch stall
	ends_on TERM stat -e page-faults -- folder/program
}

@test "nor does one whose exec is stuck" {
	mount_stalling
	ends_on TERM stat -r 2 -e page-faults -- folder/program create=stall
}
