#!/usr/bin/env bats
# The static probes of Debian's PostgreSQL, in a private copy with a cluster of its own.
# shellcheck disable=SC2016,SC2154

load ../system/inside

QUERY=query__start..query__done
WINDOW=usdt:postgresql:query-start..query-done

as_owner() {
	setpriv --reuid nobody --regid nogroup --clear-groups "$@"
}

# The server finds its other files by its own place, so the copy has links to them around it.
make_cluster() {
	need_engine
	need_root
	local installed=(/usr/lib/postgresql/*/bin/postgres)
	[[ -x ${installed[0]} ]] || skip 'postgresql is not installed'
	BIN=${installed[0]%/*}
	CLUSTER=$(mktemp -d)
	mkdir -p "$CLUSTER$BIN"
	cp "$BIN/postgres" "$WORK"/libc.so.* "$CLUSTER$BIN"
	ln -s "${BIN%/*}/lib" "$CLUSTER${BIN%/*}/lib"
	ln -s /usr/share "$CLUSTER/usr/share"
	chown -hR nobody "$CLUSTER"
	export LD_LIBRARY_PATH=$CLUSTER$BIN
	as_owner env -C / "$BIN/initdb" --no-sync --no-locale -A trust -U tester -D "$CLUSTER/data" >/dev/null
	SERVER=("$CLUSTER$BIN/postgres" -D "$CLUSTER/data" -k "$CLUSTER" -c listen_addresses= -c fsync=off)
}

stop_server() {
	[[ ! -e $CLUSTER/data/postmaster.pid ]] || kill -INT "$(head -1 "$CLUSTER/data/postmaster.pid")"
	eventually test ! -e "$CLUSTER/data/postmaster.pid"
}

teardown() {
	[[ ! ${CLUSTER-} ]] || stop_server
	stop_started
	rm -rf "${CLUSTER-}"
}

is_ready() {
	"$BIN/pg_isready" -q -h "$CLUSTER" -U tester -d postgres
}

# Twenty quick queries, one that fails and one that sleeps.
ask() {
	{
		printf 'select %d;\n' {1..20}
		echo 'select 1 / 0; select pg_sleep(0.3);'
	} | "$BIN/psql" -Xq -h "$CLUSTER" -U tester -d postgres >/dev/null 2>&1
}

check_queries() {
	equal "$(row $QUERY '[.count, .unfinished]')" '[21,1]'
	within "$(row $QUERY '.slowest[0].time.blocked_ns')" 290000000 2000000000
	contains "$(row $QUERY '.slowest[0].time.waits[0]')" epoll
}

@test "a running PostgreSQL's queries have a latency table, and the slowest has its waits" {
	make_cluster
	start setpriv --reuid nobody --regid nogroup --clear-groups "${SERVER[@]}"
	eventually is_ready
	start_stat --why --in $WINDOW -p "$PID" --children
	ask
	kill -INT "$STAT"
	wait "$STAT" || true
	check_queries
}

@test "so have those of a PostgreSQL that evtop launches" {
	make_cluster
	start_stat --why --in $WINDOW --user nobody -- "${SERVER[@]}"
	eventually is_ready
	ask
	stop_server
	wait "$STAT"
	check_queries
}
