# What the tests of splits by fields share.
# shellcheck shell=bash disable=SC2016,SC2154

load ../system/common

# rows EVENT [CONDITION]: the rows of its splits, each as its values and its count, sorted.
rows() {
	exported --arg of "$1" "[.splits[] | select(.of == \$of) | .rows[] | select(${2:-true}) |
		\"\(.key | join(\" \"))=\(.count)\"] | sort | join(\", \")"
}

# Prints a tracepoint and a field of it for each distinct type, or with `shapes`, for each distinct
# way in which a field is laid out. Nothing is left out but what the kernel hides from BPF.
distinct_fields() {
	unshare -m sh -c 'mount -n -t tracefs none /sys/kernel/tracing 2>/dev/null
		cd /sys/kernel/tracing/events && grep -r --include=format "field:.*offset:" .' |
		awk -F'\t' -v shapes="${1-}" '
		/field:[a-z ]* common_|^.\/(ftrace|evtop_)|sys_enter_.*__data_loc/ { next }
		{
			split($1, path, "/")
			type = substr($2, 7, length($2) - 7)
			array = sub(/\[[^ ]*\]$|\[[^]]*\]$/, "", type)
			name = type
			sub(/.*[ *]/, "", name)
			type = substr(type, 1, length(type) - length(name))
			gsub(/(struct|union) [A-Za-z0-9_]+/, "struct", type)
			if (shapes && !array && type !~ /_loc|char \*/)
				type = ""
			if (shapes)
				gsub(/const |unsigned |__/, "", type)
			if (!seen[type, array, array && shapes ? "" : $4 $5, type ~ /char \*/ && path[2] == "syscalls"]++)
				print path[2] ":" path[3], name
		}'
}

# Reads such lines, and loads a split for each. Its rows must add up to its event's count.
split_each() {
	local batch options line
	while mapfile -t -n 16 batch && ((${#batch[@]})); do
		# The host takes a guest that is silent for long to have hung.
		[[ ! -v EVTOP_GUEST ]] || echo "# from ${batch[0]}" >&3
		options=()
		for line in "${batch[@]}"; do
			options+=(-e "${line% *}" --by "${line#* }")
		done
		count "${options[@]}" -- "$WORK/values" tcp </dev/null || fail "${batch[*]}: $stderr" || return
		equal "$(exported '[.splits[] | "\(.of) \(.keys[0])"] | join(",")')" "$(IFS=, && echo "${batch[*]}")" || return
		equal "$(exported '[.splits[] | .other + ([.rows[].count] | add // 0)]')" "$(exported '[.events[].value]')" || return
		equal "$(exported '[.splits[].rows[].key[] | select(. == "" or test("ffff[89a-e][0-9a-f]{11}"))]')" '[]' || return
	done
}

# Resolves every field of every tracepoint, and prints sample values of each.
sweep_fields() {
	EVTOP_SWEEP=1 CK_RUN_SUITE=split_plan CK_TIMEOUT_MULTIPLIER=10 "$BUILD/unit" >sweep ||
		fail "$(tail sweep)" || return
	within "$(grep -ac ' | ' sweep)" 2000 1000000
	# These names come from the format, or from BTF.
	grep -aA8 '^== sched:sched_switch$' sweep | grep -a '^prev_state: R | S | D | S|D |'
	grep -aA8 '^== timer:hrtimer_start$' sweep | grep -a '^mode: ABS | REL | ABS|PINNED |'
	grep -aA8 '^== irq:softirq_entry$' sweep | grep -a '^vec: HI | TIMER | NET_TX |'
}
