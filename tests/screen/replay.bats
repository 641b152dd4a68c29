#!/usr/bin/env bats
# evtop replay, and the screens for samples.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034

load ../system/common
load screen

# One round of the demo, with causes and samples.
FIXTURE=$BATS_TEST_DIRNAME/../fixtures/format-1.data
HOT=$WORK/hot

replay() {
	view replay "$@"
	see REPLAY
}

start_afresh() {
	term set -g exit-empty off \; kill-session
	rm status
}

# Prints a view from its tabs down, without the key bar and the lines that only a replay has.
figures() {
	press "$1"
	see "$2"
	screen | sed '1,/1 Events/d; $d; /^$/d'
}

every_view() {
	figures 1 'EVENT +KIND'
	figures 2 'PID +USER'
	figures 3 'WINDOW +COUNT'
	figures Left 'Instances of one'
	figures f 'SHARE +SAMPLES'
	figures Left 'Hottest in the whole run'
}

@test "a replay ends on the figures with which the live run ended" {
	need_perf
	SIZE=160x44 view --record evtop.data -I 50 --gated -e task-clock,page-faults,cs -- \
		"$HOT" 'begin one' inside=60 end 'begin two' outside=60 thread=30 end
	see 'ENDED exit 0'
	every_view >live
	quit 0
	start_afresh
	SIZE=160x45 replay
	see 'AT END' 'ENDED exit 0'
	every_view >replayed
	quit 0
	diff live replayed
	grep -qE '^> *[0-9.]+% .* (in|out)side +hot' live
}

@test "a replay steps, seeks and goes from window to window, without privilege" {
	become_nobody
	cp "$FIXTURE" evtop.data
	chmod a+r evtop.data
	replay --paused
	see 'PAUSED +1x 0\.000 of [0-9]' 'p play' 'page-faults .*gated'
	press '}'
	see 'OPEN compute #1' 'compute opens here' PAUSED
	press 3 '}' '}' '}'
	see CLOSED 'touch-memory closes here, after [0-9]' 'touch-memory +1 '
	hides 'sleep +1 '
	press '{'
	see 'OPEN touch-memory #1'
	hides 'touch-memory +1 '
	press '$'
	see 'AT END' 'ENDED exit 0' 'lock-fight +1 '
	press '}'
	see 'No window opens or closes after this'
	press '@'
	enter 0.5
	see 'PAUSED +1x 0\.500 ' 'OPEN compute' 'No window has closed yet'
	press ')'
	see 'x 0\.[67]'
	press '('
	see 'x 0\.500 '
	press '@'
	enter soon
	see "'soon' is not a time"
	press '^' - - p
	see 'PLAYING 0.2x'
	press + + + + + + + +
	see 'AT END +100x'
	quit 0
}

@test "a short recording has fine steps, a history and tasks" {
	"$EVTOP" record --no-samples -e task-clock -- sleep 0.5 2>/dev/null
	replay --paused
	see PAUSED
	press s s s
	see 'task-clock .*sw .* [▁▂▃▄▅▆▇█]{6}( |$)' PAUSED
	press S
	see 'task-clock .*sw .* [▁▂▃▄▅▆▇█]{4}( |$)'
	press '$' 2
	see '[0-9] .*s .* sleep'
	press f
	see 'No samples' '--no-samples'
	quit 0
}

@test "seeking back to before a reset undoes it" {
	replay --paused "$FIXTURE"
	press '$' z
	see 'since 00:00' 'page-faults .*sw +0 '
	press S w
	see 'CAUSE AND SITE' 'page-faults +10,0'
	hides 'since 00:00'
	quit 0
}

@test "what needs a live run says so" {
	local key
	replay --paused "$FIXTURE"
	for key in 'Space move the gate' 'a add an event' 'd remove an event' '5 trace' '6 browse' \
		'o show the command'; do
		press "${key%% *}"
		see "only a live run can ${key#* }"
	done
	hides 'LIVE|Trace|Browse|Space gate'
	press 4 P
	see 'No experiments: a recording has no live kernel'
	press '?'
	see 's S +next, previous reading'
	hides 'add an event'
	quit 0
}

@test "a replay does not take a tracepoint's fields from this machine" {
	need_tracepoint sched:sched_switch
	"$EVTOP" record --no-samples -e sched:sched_switch -- true 2>/dev/null
	SIZE=100x60 replay
	see 'AT END'
	press w
	see 'This recording has none of that'
	press 4
	see 'a recording does not hold its kernel' 'Not captured: a recording'
	hides 'prev_comm|this kernel'
	quit 0
}

@test "every view of a replay survives every size down to 1x1" {
	local size round=0
	replay --paused "$FIXTURE"
	for size in 1x1 2x3 200x1 1x50 12x5 25x14; do
		resize "$size"
		press '$' 2 Down 3 End i NPage '^' '$' Enter End Right Right S Left '^' '}' 4 End w Down \
			Enter '^' '?' 1 p p ')' '@'
		round=$((round + 1))
		enter "1.$round"
		resize 80x24
		see "PAUSED +1x 1\.${round}00 "
	done
	resize 38x10
	see REPLAY 'PAUSED +1x 1\.600'
	quit 0
}

@test "a cut file and a damaged one play as far as they go, and are marked" {
	local size
	size=$(stat -c %s "$FIXTURE")
	head -c $((size - 9)) "$FIXTURE" >cut.data
	replay cut.data
	see INCOMPLETE "'cut.data' stops short"
	press '$' 3
	see 'AT END.*INCOMPLETE' 'compute +1 '
	hides ENDED
	quit 0
	start_afresh
	printf 'spoilt it' >>cut.data
	replay cut.data
	see DAMAGED 'is damaged in the block at byte'
	quit 125
	see 'Only what comes before that was replayed'
}

@test "a file that cannot be played is refused before the screen opens" {
	echo 'some text that is long enough' >notes
	head -c 20 "$FIXTURE" >stub
	open_terminal "e=${EVTOP@Q}; \$e replay; \$e replay notes; \$e replay stub; \$e replay --fast
		bash -c '\$0 replay <(cat \$1)' \$e ${FIXTURE@Q}; echo status \$?; exec cat"
	see 'status 125' "cannot open 'evtop.data'" "'notes' is not an evtop recording" \
		'ends before its first reading' "unknown option '--fast'" 'A replay needs a file'
}

@test "with no terminal, a replay prints the report" {
	run -0 "$EVTOP" replay "$FIXTURE"
	equal "$output" "$("$EVTOP" report "$FIXTURE")"
	contains "$output" lock-fight
}

@test "a signal ends a replay, and the terminal is given back" {
	replay "$FIXTURE"
	kill -TERM "$(<pid)"
	ends_with 0
}

@test "a window opens into its own hottest functions, and only those" {
	need_perf
	view -F 1000 --gated -e task-clock -- "$HOT" outside=50 'begin work' inside=80 end \
		'begin rest' outside=50 end
	see ENDED
	press 3
	see 'Hottest in work .*f shows all'
	press f
	see 'samples of task-clock, at 1,000 Hz' '^> *[0-9.]+% █+.* inside +hot'
	hides ' outside +hot'
	press Right
	see 'Hottest in rest' '^>.* outside +hot'
	press Right
	see 'Hottest in the whole run' ' inside +hot' ' outside +hot'
	press Escape i
	see 'Instances of work'
	quit 0
}

@test "a run that has ended can take no samples, and says so" {
	view -e task-clock -- true
	see ENDED
	press f
	see 'No samples' 'the run ended before'
	quit 0
}

@test "a function's name stays text, and lost samples are shown" {
	python3 -c 'import zlib' 2>/dev/null || skip 'needs Python with zlib'
	python3 - "$FIXTURE" >evtop.data <<-'END'
		import struct, sys, zlib
		data, at, records = open(sys.argv[1], "rb").read(), 16, b""
		while at < len(data):
		    end = at + 24 + struct.unpack_from("=I", data, at + 8)[0]
		    records, at = records + zlib.decompress(data[at + 24:end]), end
		records = records.replace(b"fighter\0", b"\x1b[2J%n\xff\0")
		records += struct.pack("=IHHQ10Q", 96, 10, 0, 0, 0, 3, 0, 0, 0, 0, 0, 0, 4, 5)
		packed = zlib.compress(records)
		head = struct.pack("=QIII", 16, len(packed), len(records), zlib.crc32(packed))
		sys.stdout.buffer.write(data[:16] + head + struct.pack("=I", zlib.crc32(head)) + packed)
	END
	SIZE=120x30 replay
	press '$' f
	see '% .* \\x1b\[2J%n\\xff +demo' 'Shares may be off: 3 kernel records did not fit' \
		REPLAY 'Lost: 3 kernel records, 4 sampling periods, 5 samples'
	quit 0
}
