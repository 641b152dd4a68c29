#!/usr/bin/env bats
# Go's calls on each architecture. A guest has no compiler, so run.sh brings the program.

load ../system/inside

@test "Go's calls are counted, and one that panics ends where it is recovered" {
	need_engine
	count --in func:main.grows,main.waits,main.panics,main.recovers -e "$GETPPID" -- "$WORK/goroutines"
	nothing_lost
	equal "$(exported '[.windows[] | [.count, .unfinished]]')" '[[100,0],[100,0],[80,20],[100,0]]'
	equal "$(event "$GETPPID") $(event "$GETPPID" whole_run)" '500 700'
}
