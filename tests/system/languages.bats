#!/usr/bin/env bats
# Regions from C++, Python, Rust and Go: through BPF, over the channel, and with no evtop at all.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load inside

setup_file() {
	local pair
	mkdir "$BATS_FILE_TMPDIR/programs"
	for pair in python:python3 rust:rustc go:go; do
		! command -v "${pair#*:}" >/dev/null ||
			"$SOURCES/tests/workloads/markers/build.sh" "${pair%:*}" "$BATS_FILE_TMPDIR/programs"
	done
}

# each FUNCTION: calls it with the program in each language, in a folder that any user can reach.
each() {
	local language
	need_program python3
	need_program rustc
	need_program go
	cp -r "$BATS_FILE_TMPDIR"/programs/{python,python.d,rust,go} "$PWD" 2>/dev/null
	mv go golang # `go` is the fifo of `release`
	for language in python rust golang; do
		echo "in $language"
		"$1" "$PWD/$language"
	done
}

ROWS='[.windows[] | [.name, .count, .unfinished]] | sort'

has_known_rows() {
	local accents long
	printf -v accents 'é%.0s' {1..31}
	printf -v long 'x%.0s' {1..63}
	equal "$(exported "$ROWS")" \
		'[["a b\\x0ac",1,0],["cut",1,0],["failing",3,0],["inner",2,0],["outer",1,0],["unnamed",2,0],["worker",100,0],["'"$long"'",2,0],["'"$accents"'",1,0]]'
	nothing_lost
}

count_calls() {
	count --in region --why --slowest 2 -e "$GETPPID" -- "$1" known
	contains "$stderr" 'Slowest: '
	has_known_rows
	equal "$(calls_in outer) $(calls_in inner) $(calls_in failing) $(calls_in worker) $(event "$GETPPID")" \
		'[1,31,31,31] [2,30,10,20] [3,6,2,2] [100,300,3,3] 337'
}

@test "each language's regions are exact through nesting, unwinding, threads and odd names" {
	need_engine
	each count_calls
}

count_faults() {
	count --in region --why -e page-faults -- "$1" known
	has_known_rows
	within "$(row inner '.events["page-faults"].min')" 100 130
	within "$(row inner '.events["page-faults"].max')" 200 230
	lacks "$(exported .timing.note)" 'ack pipe'
}

@test "without BPF, each language's regions come over the channel, and wait in slots" {
	lose_privilege
	each count_faults
}

lose_descriptors() {
	count --in region -e page-faults -- env -u EVTOP_SLOTS "$1" usurp
	equal "$(exported "$ROWS") $(wc -c <own-file)" '[["pair",1,0]] 0'
	# A grandchild has the variable, and a pipe of its own by that number.
	count --in region -e page-faults -- bash -c 'fd=${EVTOP_REGIONS#fd:}; eval "\$0 pair ${fd%%,*}>&1"' "$1"
	equal "$(exported .windows)$output" '[]'
}

@test "without BPF, each language does without slots, and writes to no descriptor but evtop's" {
	lose_privilege
	each lose_descriptors
}

outlive_evtop() {
	mkfifo go
	start "$EVTOP" stat --in region -e page-faults -- "$1" hold
	eventually test -e ready
	local stand_in
	stand_in=$(pgrep -P "$PID" -x evtop-acks)
	kill -KILL "$stand_in" "$PID"
	wait "$PID" || true
	eventually is_gone "$stand_in"
	release
	eventually test -e through
	rm go ready through
}

@test "without BPF, each language outlives evtop and its stand-in" {
	lose_privilege
	each outlive_evtop
}

count_markers() {
	count -e syscalls:sys_enter_prctl --filter 'option == 0x45565450' -- sh -ec '
		"$0" pair
		EVTOP_REGIONS=fd:1,0:1,1 "$0" pair
		EVTOP_REGIONS=fd:-1,99999999999999999999:0,0 "$0" pair
		EVTOP_REGIONS=0 "$0" always
		EVTOP_REGIONS=1 "$0" pair
		"$0" always' "$1"
	equal "$(event syscalls:sys_enter_prctl)$output" 4
}

@test "each language marks only if the variable is 1, or if the program asks and it is not 0" {
	need_tracepoints
	each count_markers
}

@test "Python measures generators and coroutines by steps, and says what it cannot measure" {
	need_engine
	need_program python3
	count --in region -e "$GETPPID" -- "$BATS_FILE_TMPDIR/programs/python" own
	equal "$(exported "[.windows[] | [.name, .count, .unfinished, .events[].total] | join(\" \")] | sort[]")" \
		'\udc80 1 0 4
across (not measured: it yields or awaits) 2 0 0
between 2 0 2
child 1 0 6
descend 8 693 0
managed (not measured: it yields or awaits) 2 0 0
managed 1 0 4
numbers (step) 3 0 6
parent 1 0 0
stream (not measured: an async generator) 1 0 0
task (step) 6 0 6'
}

@test "Go ignores an end that is repeated or from another goroutine, and holds few threads" {
	need_engine
	need_program go
	count --in region -e "$GETPPID" -- "$BATS_FILE_TMPDIR/programs/go" own
	equal "$(calls_in outer) $(calls_in inner) $(calls_in exiting)" '[1,3,3,3] [1,1,1,1] [1,0,0,0]'
	equal "$(exported '[.windows[] | select(.name | test("^crowd.$")).count] | add')" 1000
	equal "$(exported '[.windows[] | select(.name | test("not measured")).count] | add')" 40
}

@test "Rust's guard cannot leave its thread" {
	need_program rustc
	cp "$SOURCES/src/include/evtop.rs" .
	echo 'mod evtop; fn main() { let r = evtop::region("a"); std::thread::spawn(move || drop(r)); }' >sends.rs
	run -1 rustc --emit metadata sends.rs
	contains "$output" 'cannot be sent between threads'
}

@test "EVTOP_SCOPE ends at a return, a break, a goto and an exception" {
	need_engine
	need_program c++
	cat >scopes.cc <<-'END'
		#include <evtop.h>
		static void leave(int way) {
			do {
				EVTOP_SCOPE("scope"); EVTOP_SCOPE("beside");
				getppid();
				if (way == 0) return;
				if (way == 1) break;
				if (way == 2) goto out;
				throw way;
			} while (0);
		out:
			getppid();
		}
		int main() {
			for (int way = 0; way < 4; way++)
				try { leave(way); getppid(); } catch (int) { getppid(); }
		}
	END
	c++ -Wall -Wextra -pedantic -Werror -I"$SOURCES/src/include" scopes.cc -o scopes
	count --in region -e "$GETPPID" -- ./scopes
	equal "$(calls_in scope) $(calls_in beside) $(event "$GETPPID")" '[4,4,1,1] [4,4,1,1] 4'
}

@test "without BPF, the Python example counts" {
	need_program python3
	lose_privilege
	cp "$SOURCES"/docs/examples/{regions,evtop}.py .
	count --in region -e page-faults -- python3 regions.py
	equal "$(exported '[.windows[].count]')" '[3,3]'
	within "$(row 'first touch' '.events["page-faults"].min')" 200 210
	within "$(row 'second touch' '.events["page-faults"].min')" 0 10
}
