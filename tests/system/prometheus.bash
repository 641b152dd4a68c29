# What the tests of --prometheus share. Their file is out.prom.
# shellcheck shell=bash

# metric NAME [TEXT...]: the sum of that metric's samples whose labels hold every text, or `none`.
metric() {
	TEXTS=$(printf '%s\n' "${@:2}") awk -v name="$1{" '
		BEGIN { count = split(ENVIRON["TEXTS"], texts, "\n") }
		index($0, name) == 1 {
			for (i = 1; i <= count; i++) if (!index($0, texts[i])) next
			sum += $NF; found = 1; whole = $NF !~ /\./
		}
		END { if (found) printf(whole ? "%.0f\n" : "%.9f\n", sum); else print "none" }' "${PROM:-out.prom}"
}

# The same in nanoseconds, for a metric of seconds.
metric_ns() {
	local seconds
	seconds=$(metric "$@")
	echo $((10#${seconds/./}))
}

# reaches VALUE NAME [TEXT...]
reaches() {
	[[ -e ${PROM:-out.prom} && $(metric "${@:2}") == "$1" ]]
}

# never_falls FILE...: of these versions of a file, each is whole, and has every counter of the one
# before it, no lower.
never_falls() {
	awk '
		function complain(text) { print text; failed = 1 }
		function finish(series) {
			if (last !~ /^evtop_write_failures_total/) complain(file " is cut short")
			for (series in before) if (seen[series] != file) complain(series " is not in " file)
		}
		FNR == 1 { if (NR > 1) finish(); file = FILENAME }
		{ last = $0 }
		$2 == "TYPE" { gauge = $4 == "gauge" }
		/^#/ || gauge { next }
		{
			series = $0; sub(/ [^ ]*$/, "", series)
			if (seen[series] == file) complain(series " is twice in " file)
			if ($NF + 0 < before[series]) complain(series " fell in " file)
			before[series] = $NF + 0; seen[series] = file
		}
		END { finish(); exit failed }' "$@"
}
