#!/usr/bin/env bats
# Windows between two static probes, and listing those probes.
# shellcheck disable=SC2016,SC2154

load functions

SDT=$WORK/sdt
ORDER=order__start..order__done
VISIT=visit__begin..visit__end

shop() {
	need_engine
	count --in "usdt:shop:$1" -e "$GETPPID" -- "$SDT" "${@:2}"
	nothing_lost
}

# semaphores_are FILE RAISED
semaphores_are() {
	[[ $(cat "$1" 2>/dev/null) == "$2" ]]
}

@test "usdt: counts from a start to any site of its end, and takes dashes for underscores" {
	shop order-start..order-done orders=5 early=3 nested=2
	equal "$(outcome $ORDER) $(row $ORDER .kind) $(notes)" '[10,25,0,0] usdt []'
}

@test "a start whose end never comes is unfinished, and hides no later instance" {
	shop $ORDER errors=1 deeper=2 jumps=3 orders=1
	# An error that is returned is counted up to the next start, and a jump up to where it lands.
	equal "$(outcome $ORDER)" '[3,6,4,5]'
	contains "$(row $ORDER .note)" 'No end came for 4 of its starts'
}

@test "of nested probes in separate functions, the innermost pair is the instance" {
	shop $VISIT visits=2 nested-visits=2
	equal "$(outcome $VISIT)" '[4,12,2,0]'
	contains "$(row $VISIT .note)" '2 ends found no start'
}

@test "semaphores are raised in the target alone, and fall even if evtop is killed" {
	need_engine
	start "$SDT" show=bystander
	start "$SDT" show=target
	eventually semaphores_are bystander 0
	eventually semaphores_are target 0
	start_stat --in usdt:shop:$ORDER -e "$GETPPID" -p "$PID" --no-inherit
	eventually semaphores_are target 2
	semaphores_are bystander 0
	kill -KILL "$STAT"
	eventually semaphores_are target 0
}

@test "usdt: goes beside func:, and into recordings" {
	need_engine
	run -0 "$EVTOP" record -o run.data --in usdt:shop:$ORDER --in func:visit -e page-faults -- "$SDT" orders=4 visits=2
	run -0 "$EVTOP" report -i run.data
	contains "$output" "'$ORDER' (usdt): 4 instances"
	contains "$output" "'visit' (func): 2 instances"
	contains "$output" 'An empty usdt window costs'
}

@test "probes are found in a library, and in a file that prelink has moved" {
	need_engine
	need_program cc
	# After prelink, every address in the notes is off by as much as that of .stapsdt.base.
	cc -O2 -D_GNU_SOURCE -S -fPIC -Dmain=shop_main -o - "$SOURCES/tests/workloads/sdt.c" |
		sed -E 's/\.8byte (990b|_\.stapsdt\.base|shop_[a-z_]*)/&+4096/' >shop.s
	within "$(grep -c '+4096' shop.s)" 15 100
	cc -shared -o libshop.so shop.s
	echo 'int shop_main(int, char **); int main(int c, char **v) { return shop_main(c, v); }' >main.c
	cc -o shop main.c -L. -lshop -Wl,-rpath,"$PWD"
	count --in usdt:shop:$ORDER -e "$GETPPID" -- ./shop orders=3
	equal "$(outcome $ORDER)" '[3,6,0,0]'
}

@test "a semaphore that the kernel would raise in the wrong mapping is refused" {
	need_engine
	need_program cc
	need_program ld.lld
	cc -O2 -D_GNU_SOURCE -c "$SOURCES/tests/workloads/sdt.c"
	cc -fuse-ld=lld -o packed sdt.o
	cc -fuse-ld=lld -Wl,-z,separate-loadable-segments -o apart sdt.o
	refused '-z,separate-loadable-segments' --in usdt:shop:$ORDER -- ./packed
	count --in usdt:shop:$ORDER -e "$GETPPID" -- ./apart orders=3
	equal "$(outcome $ORDER)" '[3,6,0,0]'
}

@test "list and completion show a file's probes, and errors say what there is" {
	run -0 "$EVTOP" list "usdt:$SDT"
	[[ $output =~ shop:order__done\ +[2-9]\ sites,\ with\ a\ semaphore ]] || fail "$output"
	contains "$output" "usdt:$SDT:shop:$VISIT"
	contains "$("$EVTOP" complete stat --in "usdt:$SDT:")" 'shop:'
	contains "$("$EVTOP" complete stat --in "usdt:$SDT:shop:v")" 'visit__begin..'
	contains "$("$EVTOP" complete stat --in "usdt:$SDT:shop:visit__begin..v")" 'visit__end'
	equal "$("$EVTOP" complete list usdt:)" 'files 5'
	run -125 "$EVTOP" list "usdt:$INSIDE"
	contains "$output" 'has no static probes'
	refused "Did you mean 'order__done'? It has 'order__done', 'order__start'," \
		--in usdt:shop:order__start..order__don -- "$SDT"
	refused "There are probes of 'shop'" --in "usdt:$SDT:store:a..b" -- true
	refused 'cannot both open and close' --in usdt:shop:order-start..order__start -- "$SDT"
	refused 'the provider is missing' --in "usdt:$SDT:$ORDER" -- true
	refused 'it needs two probes' --in usdt:shop:order__start -- true
}
