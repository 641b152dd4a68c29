#!/usr/bin/env bats
# What `make install` leaves, built with clang, once its source is gone.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2154

load install

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	unpack
	export VERSION ROOT="$PWD/staged here/opt/evtop"
	umask 077
	build CC=clang CFLAGS=-O3 DESTDIR="$PWD/staged here" prefix=/opt/evtop all install
	rm -r source
}

@test "the installed program runs without its source, and everybody may use it" {
	does_its_job "$ROOT/bin/evtop"
	equal "$(find "$ROOT" ! -perm -444 -o -type f -perm /111)" "$ROOT/bin/evtop"
}

@test "the installed example builds against the installed header, and has regions" {
	cc -pthread -I"$ROOT/include" -o regions "$ROOT/share/doc/evtop/examples/regions.c"
	EVTOP=$ROOT/bin/evtop
	# clang leaves the stack's old bytes in padding, and those differ from run to run.
	for _ in {1..8}; do
		count --in region -e page-faults -- ./regions
		within "$(exported '.windows | length')" 1 100
	done
}

@test "a program in each language has regions with the installed file" {
	local language
	EVTOP=$ROOT/bin/evtop
	for language in python rust go; do
		"$BATS_TEST_DIRNAME/../workloads/markers/build.sh" "$language" . "$ROOT/share/evtop"
		count --in region -e page-faults -- "./$language" pair
		equal "$(exported '[.windows[] | .name, .count]')" '["pair",1]'
	done
	count --in region -e page-faults -- python3 -B "$ROOT/share/doc/evtop/examples/regions.py"
	equal "$(exported '[.windows[].count]')" '[3,3]'
}

@test "the man page has every command, option and key, and its examples run" {
	local page line name
	PATH=$ROOT/bin:$PATH
	mandoc -T ascii -O width=400 "$ROOT/share/man/man1/evtop.1" | sed 's/.\x08//g' >page
	page=$(tr -s ' \n' ' ' <page)
	contains "$page" "evtop $VERSION"
	contains "$page" /opt/evtop/share/doc/evtop
	while read -r line; do
		contains "$page" "$line"
	done < <({
		evtop help keys
		for name in '' $(evtop complete '' | sed 1d | cut -f1); do
			[[ -z $name ]] || echo "evtop $name"
			evtop help ${name:+"$name"} | grep '^  *-'
		done
	} | tr -d '`' | tr -s ' ')
	need_root
	sed -n '/^EXAMPLES/,$s/^ *\(sudo \)\?\(evtop stat\)/\2/p' page >examples
	equal "$(wc -l <examples)" 5
	bash -e examples
}

# completes TYPED LINE: Tab after TYPED gives LINE, where | stands for the cursor.
completes() {
	press C-u
	term send-keys -l -- "$1"
	press Tab '|'
	eventually has_line "% $2"
}

has_line() {
	screen | grep -qxF -- "$1"
}

try_completion() {
	touch some-file
	see '^%'
	completes 'evtop doc' 'evtop doctor |'
	completes 'evtop stat --gat' 'evtop stat --gated |'
	completes 'evtop -e cs,page-f' 'evtop -e cs,page-faults |'
	completes 'evtop -e raw_sys' 'evtop -e raw_syscalls:|'
	completes 'evtop -e raw_syscalls:' 'evtop -e raw_syscalls:sys_e|'
	completes 'evtop --event=a:b,sched:sched_swi' 'evtop --event=a:b,sched:sched_switch |'
	completes "evtop -e '{cs,raw_syscalls:" "evtop -e '{cs,raw_syscalls:sys_e|"
	completes 'evtop --in sys' 'evtop --in syscall:|'
	completes 'evtop --in syscall:read,getpp' 'evtop --in syscall:read,getppid |'
	completes 'evtop -e sched:sched_switch --by cpu,prev_st' 'evtop -e sched:sched_switch --by cpu,prev_state |'
	completes 'evtop -e sched:sched_switch --by prev_prio:l' 'evtop -e sched:sched_switch --by prev_prio:log2 |'
	completes 'evtop --in tp:sched:sched_swi' 'evtop --in tp:sched:sched_switch..|'
	completes 'evtop --user nobo' 'evtop --user nobody |'
	completes 'evtop -o some-f' 'evtop -o some-file |'
	completes 'evtop --control=fifo:a,some-f' 'evtop --control=fifo:a,some-file |'
	completes 'evtop stat -e a:b --in=region -- sha512s' 'evtop stat -e a:b --in=region -- sha512sum |'
	completes 'evtop stat -e a:b evtop doc' 'evtop stat -e a:b evtop doctor |'
	completes 'sudo evtop -e raw_syscalls:' 'sudo evtop -e raw_syscalls:sys_e|'
}

@test "bash completes" {
	cat >rc <<-END
		PATH=${ROOT@Q}/bin:\$PATH XDG_DATA_DIRS=${ROOT@Q}/share PS1='% '
		unset HISTFILE
		. /usr/share/bash-completion/bash_completion
	END
	open_terminal 'bash --rcfile rc'
	try_completion
}

@test "zsh completes" {
	cat >.zshrc <<-END
		path=(${ROOT@Q}/bin \$path) fpath=(${ROOT@Q}/share/zsh/site-functions \$fpath) PS1='%% '
		ZLE_REMOVE_SUFFIX_CHARS=
		bindkey -e
		autoload compinit && compinit -u -D
	END
	open_terminal "ZDOTDIR=${PWD@Q} zsh -d"
	try_completion
}

@test "uninstall removes all that was installed, and nothing else" {
	unpack
	cp -r "${ROOT%/opt/evtop}" 'a copy'
	touch 'a copy/opt/evtop/bin/other'
	build DESTDIR="$PWD/a copy" prefix=/opt/evtop uninstall
	equal "$(find 'a copy/opt/evtop' -mindepth 1 \( ! -type d -o -name '*evtop*' \))" 'a copy/opt/evtop/bin/other'
}
