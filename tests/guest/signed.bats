#!/usr/bin/env bats
# Pointer authentication, which puts a signature into the high bits of each saved return address.
# shellcheck disable=SC2154

load guest

SIGNED=$WORK/signed

need_signatures() {
	need_guest arm64-6.12
	equal "$("$SIGNED")" signed
}

@test "--why finds the whole stack through signed return addresses" {
	need_signatures
	count --why -e cs,faults -- "$SIGNED"
	local whole='(.stack | tostring | test("inner.*middle.*outer.*main"))'
	equal "$(caused cs sleep "$whole") $(caused faults first-touch "$whole")" '5 5'
}

@test "record -g has whole chains through signed return addresses" {
	need_signatures
	local method
	for method in -g --call-graph={fp,dwarf}; do
		run -0 "$EVTOP" record -o "run$method" -e page-faults:u -c 1 "$method" -- "$SIGNED"
		"$EVTOP" report -i "run$method" --format jsonl >out.json
		equal "$method $(exported -s '[.[] | select(.type == "sample" and .stack[0].symbol == "inner") |
			[.stack[].symbol][:4]] | [length, unique]')" "$method"' [5,[["inner","middle","outer","main"]]]'
	done
}

@test "func: counts functions that sign their return addresses, and does them no harm" {
	need_signatures
	count --in func:inner --in func:middle --in func:outer --in func:count_signed -e faults -- "$SIGNED"
	equal "$output" signed
	equal "$(exported '.windows | map({(.name): .count}) | add | del(.count_signed)')" '{"inner":5,"middle":5,"outer":5}'
	equal "$(exported '.windows[] | select(.name == "middle").events.faults.min')" 1
}
