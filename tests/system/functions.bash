# What the tests of function windows share.
# shellcheck shell=bash disable=SC2034

load inside

EXITS=$WORK/exits

# probe NAMES COMMAND...: `count` checks that the command exits 0, as it does alone.
probe() {
	need_engine
	count --in "func:$1" -e "$GETPPID" -- "${@:2}"
	nothing_lost
}

# outcome NAME: its instances and their getppids, then the same for its unfinished ones.
outcome() {
	row "$1" "[.count, .events[\"$GETPPID\"].total // 0, .unfinished, .events[\"$GETPPID\"].unfinished]"
}

notes() {
	exported '[.windows[] | select(.note | length > 0) | .name] | sort'
}
