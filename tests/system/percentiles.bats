#!/usr/bin/env bats
# Percentiles of real windows, set against their instances and their own extremes.
# shellcheck disable=SC2016,SC2154

load inside

# Prints the rows whose p50 or p99 of wall time is outside min and max, or may be over 1% off. Where
# all instances are listed, the true percentile is taken from those.
unsound_rows() {
	exported '[.windows[] | . as $row | .wall_ns as $wall | (50, 99) as $percent |
		$wall["p\($percent)"] as $shown | $wall["p\($percent)_range"] as $range |
		([.instances[] | .end_ns - .start_ns] | sort | .[($row.count * $percent / 100 | ceil) - 1]) as $true |
		select($shown < $wall.min or $shown > $wall.max or
			$shown > 1.01 * $range[0] or $shown < 0.99 * $range[1] or
			($true and ($true < $range[0] or $true > $range[1]))) | [.name, $wall, $true]]'
}

@test "wall time is within 1% for each kind of window that the kernel keeps" {
	need_engine
	count --in region --in syscall:clock_nanosleep,getppid --in func:doze \
		--in "tp:$GETPPID..${GETPPID/enter/exit}" -e page-faults -- \
		"$INSIDE" repeat=201 begin=long doze=1 end= begin=short call=1 end=
	equal "$(exported '[.windows[].count]') $(row long '.instances | length')" '[201,201,201,201,201,201] 201'
	equal "$(unsound_rows)" '[]'
}

@test "wall time is within 1% for control windows, and for regions without BPF" {
	count --gated -e page-faults -- "$WORK/act" empty=201
	equal "$(exported '[.windows[].count]') $(unsound_rows)" '[201] []'
	lose_privilege
	count --in region -e page-faults -- "$INSIDE" repeat=201 begin=long doze=1 end=
	equal "$(row long .count) $(unsound_rows)" '201 []'
}

@test "an event's percentile has only the digits that its bucket gives" {
	need_engine
	count --in region -e "$GETPPID" -- "$INSIDE" begin=a call=1 end= begin=a call=1013 end= begin=a call=2000 end=
	equal "$(row a '.events[] | [.p50, .p50_range, .p99]')" '[1000,[992,1023],2000]'
	contains "$(tr -s ' ' <<<"$stderr")" ' 1 ~1.0k 2'
}

@test "the export's percentile stays in its range, though the text rounds it to one digit" {
	need_engine
	count --in region -e "$GETPPID" -- "$INSIDE" begin=a call=1 end= begin=a call=5433 end= begin=a call=9000 end=
	equal "$(row a '.events[] | [.p50, .p50_range]')" '[5631,[5376,5631]]'
}
