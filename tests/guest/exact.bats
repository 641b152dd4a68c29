#!/usr/bin/env bats
# One counter serves totals, tasks and windows. QEMU's arm64 PMU has six, and one more for cycles.
# shellcheck disable=SC2016,SC2154

load guest
load exact

@test "with more events than counters, the first are exact by task and the rest take turns" {
	need_emulated_pmu
	count --per-process -e "$(copies 9 instructions:u)" -- "$WORK/inside" processes=2 name=child turn=40000000
	equal "$(statuses)" 'counted counted counted counted counted scaled scaled scaled scaled'
	tasks_add_up
	near "$(exported '[.events[].value] | min')" 160000000 5
	near "$(exported '[.events[].value] | max')" 160000000 5
	contains "$(exported '.events[-1].note')" 'takes turns'
	contains "$stderr" 'are exact'
	equal "$(exported '.events[-1].key as $key | [.tasks[] | select(.comm == "child").values[$key] | numbers]')" '[]'
}

@test "the two events of a ratio are exact together, and a group keeps the room for its turns" {
	need_emulated_pmu
	count --per-process -e 'cycles,r8:u,r8:k,{r8:uk,r11:u,r11:k,r11:uk},instructions' -- "$WORK/act" loop=20000000
	equal "$(exported '[.events[] | select(.source == "bpf").name] | join(" ")')" 'cycles r8:u instructions'
	near "$(event r11:u)" 40000000 20
}

@test "under --in, the whole run's figure comes from the counter that the windows use" {
	need_emulated_pmu
	count --in func:turn -e "$(copies 6 instructions:u)" -- "$WORK/inside" turn=20000000
	equal "$(statuses)" 'counted counted counted counted counted counted'
	equal "$(exported '[.events[].whole_run] | unique | length')" 1
	within "$(exported '.events[0] | .whole_run - .value')" 1 1000000
}

# QEMU misses overflows while other counters run, so only some of the samples can be expected.
@test "sampling keeps a counter beside the events that are exact and those that take turns" {
	need_emulated_pmu
	run -0 "$EVTOP" record --why -o run.evtop --export-json out.json -c 1000000 \
		-e "r8:u,$(copies 7 instructions:u)" -- "$WORK/act" loop=50000000
	equal "$(statuses)" 'counted counted counted counted scaled scaled scaled scaled'
	within "$("$EVTOP" report --format jsonl run.evtop | grep '"type":"sample"' | grep -c '"event":"r8:u"')" 10 101
}

@test "counters that another program holds are left to it" {
	need_emulated_pmu
	start_stat -a -e "$(copies 4 instructions:uD)"
	run -0 "$EVTOP" stat --export-json second.json --per-process -e r8:u,r8:k,r8:uk -- "$WORK/act" loop=20000000
	equal "$(gojq -r '[.events[].status] | join(" ")' second.json)" 'counted scaled scaled'
	kill -INT "$STAT"
	wait "$STAT" || true
	equal "$(statuses)" 'counted counted counted counted'
}
