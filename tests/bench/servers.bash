# The throughput of two real servers on private sockets, with --why attached and without.
# shellcheck shell=bash

# under_watch why|plain PID COMMAND...: runs the load, with evtop on the server if that is asked.
under_watch() {
	if [[ $1 == why ]]; then
		evtop stat --why -o /dev/null -p "$2" --children -- "${@:3}"
	else
		"${@:3}"
	fi
}

# redis_rate FSYNC TOOL
redis_rate() {
	rm -rf redis && mkdir redis
	redis-server --port 0 --unixsocket "$PWD/redis/socket" --dir redis --save '' \
		--appendonly yes --appendfsync "$1" >/dev/null &
	local server=$!
	until [[ -S redis/socket ]]; do sleep 0.05; done
	under_watch "$2" "$server" redis-benchmark -s redis/socket -t set -n 40000 -c 8 --csv |
		awk -F'"' 'END { print $4 }'
	kill "$server" && wait "$server"
}

redis_syncing() { redis_rate always "$1"; }
redis_unsynced() { redis_rate no "$1"; }

postgres_tool() {
	local programs=(/usr/lib/postgresql/*/bin)
	setpriv --reuid nobody --regid nogroup --clear-groups "${programs[-1]}/$1" "${@:2}"
}

# Eight clients update one row of pgbench_branches.
postgres_rate() {
	local at=(-h "$PWD/postgres" -U nobody postgres) fresh=
	[[ -d postgres ]] || fresh=1
	if [[ $fresh ]]; then
		chmod 711 . && install -d -o nobody postgres
		postgres_tool initdb -D postgres/data -A trust >/dev/null
	fi
	postgres_tool pg_ctl -D postgres/data -l postgres/log -o "-h '' -k $PWD/postgres" -w start >/dev/null
	[[ -z $fresh ]] || pgbench -i -q "${at[@]}" 2>/dev/null
	under_watch "$1" "$(head -1 postgres/data/postmaster.pid)" pgbench -c 8 -T 2 "${at[@]}" 2>/dev/null |
		awk '/^tps/ { print $3 }'
	postgres_tool pg_ctl -D postgres/data -w stop >/dev/null
}

# Debian's packages start a server for the whole machine, so `make bench` does not install them.
if command -v redis-server redis-benchmark >/dev/null; then
	compare 'Redis with appendfsync always, under --why' /s 1 '' 7 redis_syncing why plain
	compare 'Redis with appendfsync no, under --why' /s 1 '' 7 redis_unsynced why plain
elif wanted Redis; then
	echo 'Redis is left out: redis-server is not installed'
fi
if compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; then
	compare 'PostgreSQL under pgbench, under --why' /s 1 '' 7 postgres_rate why plain
elif wanted PostgreSQL; then
	echo 'PostgreSQL is left out: postgresql is not installed'
fi
