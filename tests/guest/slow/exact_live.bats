#!/usr/bin/env bats
# Hardware counters in the live view, which an emulated machine takes long to draw.
# shellcheck disable=SC2016

load ../guest
load ../exact
load ../../screen/screen

counters_of_view() {
	local link count=0
	for link in "/proc/$(<pid)/fd/"*; do
		[[ $(readlink "$link") != *perf_event* ]] || count=$((count + 1))
	done
	echo $count
}

@test "the live view opens each hardware event once, when it is added or split by CPU too" {
	need_emulated_pmu
	mkfifo go
	SIZE=120x30 view -I 200 --export-json out.json -e cycles,instructions,r8:k,r8:u -- \
		"$WORK/act" create=ready await=go fork= loop=20000000
	eventually test -e ready
	equal "$(counters_of_view)" 4
	press a
	enter r11:u
	see 'Added r11:u' '^>r11:u'
	press c
	see 'CPU 0 since'
	equal "$(counters_of_view)" 5
	release
	see ENDED 'CPU 0 since [0-9:]+ +40[.,]0'
	quit 0
	equal "$(statuses)" 'counted counted counted counted counted'
	tasks_add_up
	near "$(event r8:u)" 40000000 1
}

@test "the live view of the whole machine says which events take turns, and scales no task" {
	need_emulated_pmu
	SIZE=160x40 view -I 1000 --export-json out.json -a -d -e "$(copies 8 instructions:u)" -- \
		"$WORK/act" loop=60000000
	see ENDED
	press Home Down Down Down Down Down
	see '^>instructions:u in turns .*~' 'takes turns'
	quit 0
	equal "$(exported '[.events[:8][].status] | join(" ")')" \
		'counted counted counted counted counted scaled scaled scaled'
	near "$(exported '.events[0].key as $key | [.tasks[] | select(.comm == "act").values[$key]] | add')" 120000000 1
	tasks_add_up
}
