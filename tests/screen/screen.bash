# Drives evtop in a tmux server of the test's own, and reads what the terminal really shows.
# shellcheck shell=bash disable=SC2034

DEMO=$BUILD/examples/demo
SIZE=80x24
SCREEN_ENV=(LC_ALL=C.UTF-8)

term() {
	LC_ALL=C.UTF-8 tmux -u -f /dev/null -S "$BATS_TEST_TMPDIR/tmux" "$@" 3>&-
}

teardown() {
	if [[ -z ${BATS_TEST_COMPLETED-} ]]; then
		screen || true
	fi
	term kill-server 2>/dev/null || true
	stop_started
	leave_nobody
}

# Writes the script `session`: evtop with these arguments, noting its pid, status and tty modes.
write_session() {
	cat >session <<-END
		stty -g >modes.before
		env -u NO_COLOR ${SCREEN_ENV[*]@Q} sh -c 'echo \$\$ >pid; exec "\$@"' sh ${EVTOP@Q} ${*@Q}
		code=\$?
		stty -g >modes.after
		echo \$code >status
	END
}

open_terminal() {
	term new-session -d -x "${SIZE%x*}" -y "${SIZE#*x}" -c "$PWD" "$@" \; set status off
}

# Starts the live view with these arguments, and waits for its first screen.
view() {
	write_session "$@"
	open_terminal 'ulimit -c 0; bash session; exec cat'
	see 'q quit'
}

# Starts the live view, gated, on a command that passes on what `tell` says.
view_puppet() {
	mkfifo orders
	# shellcheck disable=SC2016 # for the inner shell
	view -I 50 --gated "$@" -- bash -c 'exec 9<>orders
		while read -r -u 9 order && [[ $order != exit ]]; do
			echo "$order" >&$PERF_CTL_FD
			read -r -u $PERF_CTL_ACK_FD
		done'
}

tell() {
	printf '%s\n' "$@" | timeout 20 tee orders >/dev/null
}

screen() {
	term capture-pane -p
}

shows() {
	screen | LC_ALL=C.UTF-8 grep -qE -- "$1"
}

hides() {
	local text
	text=$(screen) && ! LC_ALL=C.UTF-8 grep -qE -- "$1" <<<"$text"
}

# Waits until a line of the screen matches each extended regular expression in turn.
see() {
	local pattern
	for pattern; do
		eventually shows "$pattern" || return
	done
}

press() {
	term send-keys "$@"
}

# Goes to the next match of the search, unless the screen shows that already.
finds() {
	shows "$1" || { press n && false; }
}

# Types the text, then Enter.
enter() {
	term send-keys -l -- "$1"
	press Enter
}

resize() {
	term resize-window -x "${1%x*}" -y "${1#*x}"
}

pane_is() {
	[[ $(term display-message -p "$1") == "$2" ]]
}

# Waits for evtop to end with that status, and checks that it gave the terminal back.
ends_with() {
	eventually test -s status
	equal "$(<status)" "$1"
	equal "$(<modes.after)" "$(<modes.before)"
	eventually pane_is '#{alternate_on} #{cursor_flag} #{mouse_any_flag}' '0 1 0'
}

quit() {
	press q
	ends_with "$1"
}

in_state() {
	[[ $(ps -o state= -p "$1") == "$2" ]]
}
