#!/usr/bin/env bats
# How func: finds a function: by its source name or a glob, and in the file that is really mapped.
# shellcheck disable=SC2016,SC2154

load functions

SPELLINGS=$WORK/spellings

# Each row's name, instances and calls of getppid.
rows() {
	exported "[.windows[] | \"\(.name)=\(.count)/\(.events[\"$GETPPID\"].total)\"] | sort | join(\" \")"
}

@test "C++ functions go by their source names, and a symbol keeps its meaning" {
	probe 'parse,app::parse,emit(int, char),twice,twice<int>,Box::get() const,operator*,getpgid' "$SPELLINGS"
	equal "$(rows)" 'Box::get() const=1/6 app::parse=1/2 emit(int, char)=1/3 getpgid=1/0 operator*=1/7 parse=1/1 twice<int>=1/4 twice=2/5'
}

@test "a glob has a row for each function, and says which it leaves out" {
	probe "$SPELLINGS:app::[et]*,[_p][sa][tr][as]*" "$SPELLINGS"
	equal "$(rows)" 'app::emit(char const*)=1/4 app::emit(int, char)=1/3 app::parse=1/2 app::twice=2/5 parse=1/1'
	contains "$stderr" "Left out of --in: '_start' is jumped to"
}

@test "a name that is ambiguous, misspelt or inlined is explained in the source's terms" {
	refused "Choose among 'app::emit(char const*)' and 'app::emit(int, char)'." --in func:emit -- "$SPELLINGS"
	refused "'app::Box<int>::get()' and 'app::Box<int>::get() const'" --in func:get -- "$SPELLINGS"
	refused "it has 'app::emit(char const*)' and" --in 'func:emit(const char *)' -- "$SPELLINGS"
	refused "Did you mean 'app::twice'?" --in "func:$SPELLINGS:twise" -- true
	refused 'and a run can probe 16' --in 'func:libc:pthread_*' -- true
	grep -q '\.debug_info' "$SPELLINGS" || skip 'the workloads were built without -g'
	refused 'was inlined wherever' --in "func:$SPELLINGS:always_inlined" -- true
}

@test "Rust's methods go by their source names, with all instances of a generic" {
	need_engine
	need_program rustc
	rustc -C panic=abort -D warnings -o generics "$SOURCES/tests/workloads/generics.rs"
	probe 'Queue::run,generics::Stack::push,<generics::Stack<u8> as generics::Slow>::run' ./generics
	equal "$(rows)" '<generics::Stack<u8> as generics::Slow>::run=1/3 Queue::run=1/4 generics::Stack::push=2/5'
	refused "as generics::Quick>::run' and" --in func:Stack::run -- ./generics
}

@test "a stripped program's functions are found in its MiniDebugInfo" {
	need_engine
	need_program objcopy
	need_program xz
	objcopy --only-keep-debug "$SPELLINGS" symbols
	objcopy --strip-debug symbols
	xz -0 symbols
	objcopy --strip-all --add-section .gnu_debugdata=symbols.xz "$SPELLINGS" stripped
	probe app::parse ./stripped
	equal "$(rows)" 'app::parse=1/2'
}

# count_held WINDOW: attaches to HELD, and lets it run to its end.
count_held() {
	start_stat --in "$1" -e "$GETPPID" -p "$HELD" --no-inherit
	release
	wait "$STAT"
}

@test "with -p, BINARY is the file that the process runs, even once it has been replaced" {
	need_engine
	cp "$INSIDE" server
	ln -s server link
	INSIDE=./server start_inside hold descend=3
	cp "$EXITS" new
	mv new server
	count_held func:./link:descend
	equal "$(outcome descend)" '[1,6,0,0]'
}

@test "with -p, a path is looked up in the process's mount namespace" {
	need_engine
	need_root
	mkdir private
	mkfifo go
	start unshare -m sh -c 'mount -t tmpfs none private && cp "$1" private/server &&
		ln -s "$PWD/private/server" private/link && exec private/server create=ready await=go descend=3' - "$INSIDE"
	HELD=$PID
	eventually test -e ready
	count_held "func:$PWD/private/link:descend"
	equal "$(outcome descend)" '[1,6,0,0]'
}

@test "a library is the one that the loader took from glibc-hwcaps, or that has been replaced" {
	need_engine
	local folder=$PWD/lib/glibc-hwcaps/x86-64-v2
	mkdir -p "$folder"
	cp "$WORK"/libc.so.6 lib
	cp "$WORK"/libc.so.6 "$folder"
	export LD_LIBRARY_PATH=$PWD/lib
	grep -q "$folder" /proc/self/maps || skip 'the loader does not use x86-64-v2 here'
	probe libc:getpgid "$SPELLINGS"
	equal "$(rows)" 'getpgid=1/0'
	start_inside hold descend=3
	rm "$folder/libc.so.6"
	count_held func:libc:exit
	equal "$(row exit .unfinished)" 1
}
