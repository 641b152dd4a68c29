#!/usr/bin/env bats
# Each kernel's verifier has limits of its own.

load guest

# load_everything COMMAND OPTION...: 64 events and every kind of window, with causes, time and the slowest.
load_everything() {
	run -0 "$EVTOP" "$@" --export-json out.json --why --slowest 10 --in func:make_calls --in syscall:getppid --in region \
		--in "tp:$GETPPID..${GETPPID/enter/exit}" \
		-e "$(copies 30 page-faults),task-clock,cs,migrations,$(copies 31 "$GETPPID")" -- \
		"$WORK/inside" begin=r call=5 end=
}

@test "the engine loads with the most events and every hook at once, and counts exactly" {
	load_everything record -o run.evtop -F 100 --per-process
	equal "$(exported '[.events[33:][].value] | [length, unique]')" '[31,[5]]'
	equal "$(exported '[.windows[].count] | sort')" '[1,1,5,5]'
	equal "$(exported '[.windows[] | select(.time.running_ns > 0).slowest | length] | sort')" '[1,1,5,5]'
}

@test "the engine loads with the most events when it follows every task" {
	load_everything stat -a
	equal "$(exported '[.windows[] | select(.name == "r" or .name == "make_calls") | .events | to_entries[] |
		select(.key | contains("getppid")) | .value.total] | [length, unique]')" '[62,[5]]'
}
