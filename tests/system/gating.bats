#!/usr/bin/env bats
# The control protocol, and the windows that it makes.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load common

instances() {
	exported "[.windows[] | select(.name == \"$1\") | .instances[].values[\"page-faults\"]]"
}

gated() {
	count --gated -e page-faults -- "$WORK/act" "$@"
}

@test "three windows are 100, 200 and 300, and the set-up is left out" {
	gated touch=5000 enable touch=100 disable touch=9 enable touch=200 disable enable touch=300 disable
	equal "$(event page-faults)" 600
	equal "$(instances control)" '[100,200,300]'
	equal "$(exported '.windows[0] | [.count, .unfinished, (.events[] | .total, .min, .p50, .p99, .max)]')" \
		'[3,0,600,100,200,300,300]'
	contains "${stderr,,}" 'empty window'
}

@test "named windows nest, and a parent includes its children" {
	gated 'begin outer' touch=10 'begin inner' touch=200 end touch=3 'end outer' touch=999
	equal "$(instances outer) $(instances inner) $(event page-faults)" '[213] [200] 213'
}

@test "disable pauses a named window" {
	gated 'begin a' touch=10 disable touch=500 'begin b' touch=7 end touch=500 enable touch=20 end touch=500
	equal "$(instances a) $(instances b) $(event page-faults)" '[37] [7] 37'
}

@test "a window that never closes is unfinished, and its counts are kept" {
	gated 'begin left open' touch=400
	equal "$(exported '.windows[0] | [.name, .count, .unfinished]')" '["left open",0,1]'
	within "$(event page-faults)" 400 450
}

@test "a gate that never opens gives a reason, not 0" {
	gated touch=100
	equal "$(event page-faults status) $(event page-faults)" 'gated null'
	contains "$stderr" 'Events disabled'
	contains "$stderr" '<not counted>'
}

@test "--control fd: and --ctl-fd serve a C client" {
	mkfifo ctl ack
	export PERF_CTL_FD=7 PERF_CTL_ACK_FD=8
	for spelling in '--control fd:7,8' '--ctl-fd 7 --ctl-fd-ack 8'; do
		# shellcheck disable=SC2086
		count -D -1 $spelling -e page-faults -- "$WORK/act" touch=50 enable touch=123 disable 7<>ctl 8<>ack
		equal "$(event page-faults)" 123
		contains "$stderr" $'Events disabled\nEvents enabled\nEvents disabled'
	done
}

@test "a bash script gates a system-wide run, and its descriptor stays blocking" {
	need_tracepoints
	mkfifo ctl ack
	exec {CTL}<>ctl {ACK}<>ack
	start "$EVTOP" stat --export-json out.json -D -1 -a --control "fd:$CTL,$ACK" \
		-e "$GETPPID" --filter 'comm == "evtop-gated"' -- sleep 30 2>stat.err
	"$WORK/act" name=evtop-gated call=5
	tell enable
	"$WORK/act" name=evtop-gated call=40
	tell disable
	"$WORK/act" name=evtop-gated call=300
	equal $((0$(awk '/^flags/ { print $2 }' "/proc/$PID/fdinfo/$CTL") & 04000)) 0
	tell stop
	wait "$PID"
	equal "$(event "$GETPPID")" 40
}

@test "each ending of a command gets exactly one five-byte ack" {
	start_stat -D -1 -e page-faults -- sleep 1000
	head -c 1 <&"$ACK" >/dev/null # the NUL that `read` left
	for bytes in 'enable\n' 'disable\n\0' 'enable\0' 'disable' ' ENABLE \r\n' 'snapshot\n' 'evlist -v\n'; do
		printf '%b' "$bytes" >&"$CTL"
		equal "$(dd bs=99 count=1 status=none <&"$ACK" | od -An -tx1)" ' 61 63 6b 0a 00'
	done
	tell stop
	wait "$STAT"
	contains "$(<stat.err)" 'page-faults: type: 1'
}

@test "a bad command is answered at once, and named" {
	start_stat -e page-faults -- sleep 1000
	for bytes in 'enabel\n' enabel 'end\n' 'begin\n' 'enable page-fault\n' "$(printf 'x%.0s' {1..900})\n" '\033[2J\n'; do
		printf '%b' "$bytes" >&"$CTL"
		expect err
	done
	tell stop
	wait "$STAT"
	contains "$(<stat.err)" "'enabel'; did you mean 'enable'"
	contains "$(<stat.err)" "Did you mean 'page-faults'"
	lacks "$(<stat.err)" $'\033'
}

@test "a word split over two writes waits for its rest" {
	start_stat -D -1 -e page-faults -- sleep 1000
	printf ena >&"$CTL"
	sleep 0.1
	tell ble
	tell stop
	wait "$STAT"
	equal "$(event page-faults status)" counted
	lacks "$(<stat.err)" unknown
}

@test "one member of a group is switched by any alias, and really counts" {
	need_tracepoints
	count --gated -e "{$GETPPID,page-faults},cs" -- "$WORK/act" 'enable faults' touch=70 call=5 \
		"enable $GETPPID" call=11 'disable page-faults' touch=500 disable
	equal "$(exported '[.events[].value]')" '[11,70,null]'
}

@test "clients may reopen the fifo for each command, and queued commands all run" {
	mkfifo ctl
	count -D -1 --control fifo:ctl -e cs -- sh -c 'echo enable >ctl; echo disable >ctl
		printf "begin a\nend\nbegin a\nend\nbegin b\nend\n" >ctl'
	equal "$(exported '[.windows[] | .name, .count]')" '["control",1,"a",2,"b",1]'
}

@test "--gated offers its channel under every known name, and as paths" {
	count --gated -e cs -- sh -c 'test "$PERF_CTL_FD_ACK $PERF_ACK_FD" = "$PERF_CTL_ACK_FD $PERF_CTL_ACK_FD" &&
		echo enable >"$PERF_CTL_FIFO" && read -r a <"$PERF_ACK_FIFO" && test "$a" = ack && echo disable >"$PERF_CTL_FIFO"'
	equal "$(exported '.windows[0].count')" 1
}

@test "acks that nobody reads are dropped and reported, and counting goes on" {
	count --gated -e cs -x, -- bash -c 'yes $'\''begin a\nend'\'' | head -n 30000 >&"$PERF_CTL_FD"'
	equal "$(exported '.windows[0].count')" 15000
	contains "$stderr" 'of acks went unread'
}

@test "an ack reader that has gone does not end the run" {
	mkfifo ctl
	exec {CTL}<>ctl {ACK}> >(true)
	wait $!
	count -D -1 --control "fd:$CTL,$ACK" -e cs -- sh -c 'echo enable >ctl; echo disable >ctl'
	equal "$(exported '.windows[0].count')" 1
}

@test "heavy traffic starves no timer" {
	count --gated -e cs -I 10 --interval-count 5 -x, -o rows -- bash -c 'exec yes ping >&"$PERF_CTL_FD"'
	equal "$(grep -c ',cs' rows)" 5
	count --gated -e cs --timeout 50 -- bash -c 'exec yes ping >&"$PERF_CTL_FD"'
}

@test "-D opens after its delay" {
	mkfifo go
	start "$EVTOP" stat -D 1000 -e page-faults --export-json out.json -- \
		"$WORK/act" touch=3000 await=go touch=500 2>stat.err
	eventually grep -q 'Events enabled' stat.err
	release
	wait "$PID"
	within "$(event page-faults)" 500 550
	within "$(exported '.elapsed_ns - .open_ns')" 1000000000 99000000000
}

# bats test_tags=alone
@test "1,000 empty windows beside 32 threads leak no fault, and few switches" {
	need_root
	count --gated -e page-faults,cs -- "$WORK/act" threads=32 sleep=200 empty=1000
	equal "$(exported '.windows[0].count') $(event page-faults)" '1000 0'
	within "$(exported '.windows[0].events.cs.p50')" 0 2
}

@test "a gated command outlives a killed evtop, and nothing stays behind" {
	mkfifo go
	start "$EVTOP" stat --gated -e cs -- sh -c 'echo "$PERF_CTL_FIFO" >path; exec "$0" enable create=ready await=go \
		disable empty=20000 create=finished' "$WORK/act"
	eventually test -e ready
	kill -KILL "$PID"
	release
	eventually test -e finished
	eventually is_gone "$(cut -d/ -f3 path)"
}

@test "--gated on a program that only marks regions suggests --in region" {
	count --gated -e page-faults -- "$WORK/inside" begin=parse touch=10 end=
	contains "$(event page-faults note)" 'use --in region in place of --gated'
	count --gated --in region -e page-faults -- "$WORK/inside" begin=parse touch=10 end=
	contains "$(event page-faults note)" 'needs no --gated'
}
