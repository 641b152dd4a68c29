# What the tests of exact hardware counts share.
# shellcheck shell=bash disable=SC2016

# Each event that is counted by task has a total that is the sum of the tasks' counts.
tasks_add_up() {
	equal "$(exported '[.tasks[].values] as $tasks | [.events[] | select(.source == "bpf") |
		.key as $key | .value - ([$tasks[][$key]] | add)] | unique')" '[0]'
}

statuses() {
	exported '[.events[].status] | join(" ")'
}
