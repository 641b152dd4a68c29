#!/bin/bash
# Usage: unshare -m fire_tracepoints.sh WORKLOADS
# Fires as many tracepoints as it can, and prints each as "SYSTEM:NAME FUNCTION", once for each
# function in which ftrace saw it. evtop has no part in this.
set -eu
act=$1/act
mount -n -t tracefs none /sys/kernel/tracing 2>/dev/null || true
trace=/sys/kernel/tracing/instances/evtop-test-$$
disk=$(mktemp -d -p /var/tmp)
mkdir $trace
trap 'echo 0 >$trace/events/enable; rmdir $trace; rm -rf "$disk"' EXIT

work() {
	echo $BASHPID >$trace/set_event_pid
	echo 1 >$trace/tracing_on
	cd "$disk"
	"$act" touch=20 nap=2 hop=2 || true
	mkdir a && dd if=/dev/zero of=a/b bs=4k count=40 conv=fsync && dd if=a/b of=c iflag=direct bs=4k
	mv a/b d && ln d e && ln -s d f && chmod 600 d && truncate -s 1 d && fallocate -l 1M g
	flock d sync d && rm -r a c d e f g
	timeout 0.01 sleep 1
	unshare -n bash -c 'ip link set lo up || ifconfig lo up
		echo >/dev/udp/127.0.0.1/1; : </dev/tcp/127.0.0.1/1'
	unshare -m renice -n 1 -p 0
	true
}

echo 0 >$trace/tracing_on
echo 8192 >$trace/buffer_size_kb
echo 0 >$trace/options/overwrite
echo 1 >$trace/options/event-fork
echo 1 >$trace/options/stacktrace
echo 0 >$trace/options/context-info
echo 1 >$trace/events/enable 2>/dev/null || true # a few refuse
(set +e && work) >/dev/null 2>&1
echo 0 >$trace/tracing_on

# A stack follows its event, but an interrupt's events and stacks may come between the two.
awk '
	FILENAME ~ /available_events$/ { full[substr($0, index($0, ":") + 1)] = $0; next }
	FNR == 1 { waiting = 0 }
	/^<stack trace>/ { event = waiting ? events[waiting--] : ""; next }
	/^ => / {
		if (event == "" || $2 ~ /^(do_)?trace_event_raw_event_|^trace_event_buffer_commit|^__traceiter_|^ftrace_syscall_/)
			next
		sub(/\..*/, "", $2)
		seen[event " " $2]
		event = ""
		next
	}
	match($0, /^sys_[a-z0-9_]+( ->|\()/) {
		name = substr($0, 5, RLENGTH - 4)
		events[++waiting] = sub(/\($/, "", name) ? "syscalls:sys_enter_" name : "syscalls:sys_exit_" substr($1, 5)
		next
	}
	{ name = $1; sub(/:.*/, "", name) }
	name in full { events[++waiting] = full[name] }
	END { for (line in seen) print line }
' /sys/kernel/tracing/available_events $trace/per_cpu/cpu*/trace
