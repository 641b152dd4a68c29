#!/usr/bin/env bats
# Windows whose end never comes: regions that skip it, and pairs of tracepoints that two tasks share.
# shellcheck disable=SC2154

load inside

# Builds a program that takes 100 faults in each region. As many as its argument says throw past
# their end, and 5 more of that name follow. Then come 20 that throw out of a scope, and two that nest.
build_thrower() {
	need_program c++
	INSIDE=$BATS_FILE_TMPDIR/thrower
	[[ -x $INSIDE ]] || c++ -xc++ -I"$SOURCES/src/include" -o "$INSIDE" - <<-'END'
		#include <evtop.h>
		#include <sys/mman.h>
		static void touch() {
		    char *pages = (char *)mmap(0, 100 * getpagesize(), 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		    madvise(pages, 100 * getpagesize(), MADV_NOHUGEPAGE);
		    for (int i = 0; i < 100; i++) pages[i * getpagesize()] = 1;
		}
		static void risky(bool fails) { evtop_begin("risky"); touch(); if (fails) throw 1; evtop_end(); }
		static void scoped() { EVTOP_SCOPE("scoped"); touch(); throw 1; }
		int main(int, char **argv) {
		    try { throw 1; } catch (int) {}
		    for (int i = 0; i < atoi(argv[1]) + 5; i++) try { risky(i < atoi(argv[1])); } catch (int) {}
		    for (int i = 0; i < 20; i++) try { scoped(); } catch (int) {}
		    evtop_begin("outer"); evtop_begin("inner"); touch(); evtop_end(); evtop_end();
		}
	END
}

skip_ends() {
	local skipped
	for skipped in 1 8 30; do
		count --in region -e page-faults -- "$INSIDE" "$skipped"
		equal "$(exported '[.windows[] | [.name, .count, .unfinished, .note != ""]] | sort')" \
			"[[\"inner\",1,0,false],[\"outer\",1,0,false],[\"risky\",5,$skipped,true],[\"scoped\",20,0,false]]"
		within "$(row risky '.events["page-faults"].unfinished')" $((skipped * 100)) $((skipped * 100 + 20))
		within "$(row risky '.events["page-faults"].total')" 500 510
		contains "$stderr" "Region 'risky' is unbalanced: no evtop_end() was seen for $skipped of"
		nothing_lost
	done
}

@test "exceptions skip evtop_end(): each event counts once, later regions too, and a note says so" {
	need_bpf
	build_thrower
	skip_ends
}

@test "without BPF, skipped ends are treated alike" {
	build_thrower
	lose_privilege
	skip_ends
}

@test "a region that evtop leaves behind is unbalanced only if its name began again" {
	need_engine
	EVTOP_REGIONS=1 start_inside hold begin=twice call=3 begin=twice call=4 begin=once call=5 create=through await=go
	start_stat --in region -e "$GETPPID" -p "$HELD"
	release
	eventually test -e through
	tell stop
	wait "$STAT"
	equal "$(row twice "[.unfinished, .events[\"$GETPPID\"].unfinished]") $(row once .note)" '[2,12] '
	contains "$(row twice .note)" 'seen for 1 of'
}

@test "control windows of one name that never end hold each event once" {
	count --gated -e page-faults -- "$WORK/act" 'begin a' touch=100 'begin a' touch=100 'begin a' touch=100
	within "$(row a '.events["page-faults"].unfinished')" 300 "$(event page-faults)"
}

@test "a pair of tracepoints says when its end fires in another task" {
	need_engine
	# The parent forks, and the child exits.
	count --in tp:sched:sched_process_fork..syscalls:sys_enter_exit_group -e page-faults -- \
		"$INSIDE" processes=10 call=1
	contains "$stderr" 'The end fires in another task'
	within "$(exported '.windows[0].unfinished')" 9 10
}

@test "a pair of tracepoints says when its start does, or when its end is merely missing" {
	need_engine
	count --in tp:syscalls:sys_enter_getppid..syscalls:sys_exit_getppid \
		--in tp:syscalls:sys_enter_readv..syscalls:sys_exit_vhangup \
		--in tp:syscalls:sys_enter_vhangup..syscalls:sys_exit_readv -e page-faults -- \
		"$INSIDE" repeat=10 call=1 fill=1
	equal "$(row sys_enter_getppid..sys_exit_getppid '[.count, .note]')" '[10,""]'
	contains "$(row sys_enter_readv..sys_exit_vhangup .note)" 'does not always follow'
	contains "$(row sys_enter_vhangup..sys_exit_readv .note)" 'The start may fire in another task'
}

@test "an empty syscall window does not cost what the call that stands in for it fires" {
	need_engine
	count --in syscall:getppid -e raw_syscalls:sys_exit --filter 'ret<0' \
		-e syscalls:sys_enter_prctl,raw_syscalls:sys_enter,task-clock -- "$INSIDE" call=5
	equal "$(exported '.empty_window.values | [.["task-clock"] > 0, del(.["task-clock"])[]]')" '[true,0,0,0]'
	equal "$(exported '[.events[:3][].value]')" '[0,0,5]'
}
