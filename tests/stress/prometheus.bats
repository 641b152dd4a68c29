#!/usr/bin/env bats
# --prometheus against Debian's promtool, and through its node_exporter into its Prometheus.
# shellcheck disable=SC2016,SC2154

load ../system/inside
load ../system/prometheus

# promtool fails for a name against the conventions, as it does for bad syntax.
passes_promtool() {
	run -0 "$EVTOP" stat -q --prometheus out.prom "$@"
	run -0 promtool check metrics <out.prom
	equal "$output" ''
}

@test "promtool accepts every kind of metric, whatever bytes the labels hold" {
	need_engine
	need_program promtool
	local odd=$'q"\\\n\xff\xc3\xa9}'
	passes_promtool --why --in region -e task-clock --by comm -e cs,cs,faults,cycles -- \
		"$INSIDE" "name=$odd" "begin=$odd" touch=3 doze=2 end=
	equal "$(metric evtop_window_duration_seconds_count 'window="q\"\\\\x0a\\xffé}"')" 1
	passes_promtool -e syscalls:sys_enter_read --by count:log2,task.comm --sum count \
		-e syscalls:sys_exit_read --sum ret --in 'syscall:*' --by error,path -- cat out.prom
	grep -q '^evtop_split_field_bytes_total{.*by_count_log2=.*by_task_comm="cat"' out.prom
	passes_promtool -a --per-core -I 10 --interval-count 2
	passes_promtool --gated -- "$ACT" windows=200
	equal "$(metric evtop_window_duration_seconds_count '(other names)')" 72
}

# serve NAME COMMAND...: starts a server on a port of loopback that the kernel picks, and sets ADDRESS.
serve() {
	start "${@:2}" --web.listen-address=127.0.0.1:0 2>"$1.log"
	PATIENCE=60 eventually grep -q 'msg="Listening on"' "$1.log"
	ADDRESS=$(sed -n 's/.*msg="Listening on" address=\(127[0-9.:]*\).*/\1/p' "$1.log")
	[[ $ADDRESS ]]
}

# query EXPRESSION: the values of its result, in order.
query() {
	no_proxy=127.0.0.1 promtool query instant -o json "http://$ADDRESS" "$1" 2>query.err | gojq -r '[.[].value[1]] | sort | join(" ")'
}

answers() {
	[[ $(query "$1") == "$2" ]]
}

@test "two runs reach Prometheus through one node_exporter that is not root" {
	need_engine
	need_program prometheus
	need_program prometheus-node-exporter
	local expression queries=0
	OPEN_FOLDER=$(mktemp -d -p /tmp)
	chmod 755 "$OPEN_FOLDER"
	umask 077
	mkfifo go
	start "$EVTOP" stat -q -I 50 --prometheus "$OPEN_FOLDER/web.prom" --why --in region -e cs,"$GETPPID" --by comm -- \
		"$INSIDE" await=go repeat=100 begin=$'r\xc3\xa9q"' call=3 doze=5 end=
	local web=$PID
	run -0 "$EVTOP" stat --prometheus "$OPEN_FOLDER/batch.prom" -e "$GETPPID" -- "$ACT" call=11
	serve exporter setpriv --reuid 65534 --regid 65534 --clear-groups prometheus-node-exporter \
		--collector.disable-defaults --collector.textfile --collector.textfile.directory="$OPEN_FOLDER"
	echo "scrape_configs: [{job_name: node, scrape_interval: 200ms, static_configs: [{targets: ['$ADDRESS']}]}]" >config.yml
	serve prometheus prometheus --config.file=config.yml --storage.tsdb.path=data
	PATIENCE=60 eventually answers evtop_running '0 1'
	release
	wait "$web"
	eventually answers evtop_running '0 0'

	equal "$(query "evtop_events_total{event='$GETPPID'}")" '11 300'
	equal "$(query 'evtop_split_events_total{run="web", by_comm="inside"}')" 300
	equal "$(query "evtop_window_duration_seconds_count{window='réq\"'}")" 100
	# No instance is shorter than its sleep of 5 ms.
	equal "$(query 'histogram_quantile(0.01, evtop_window_duration_seconds_bucket) > bool 0.004194')" 1
	for expression in evtop_{events,thread_wait_seconds,window_wait_seconds}_total evtop_window_duration_seconds_bucket; do
		equal "$(query "sum(resets(${expression}[5m]))")" 0
	done
	equal "$(query 'max_over_time(node_textfile_scrape_error[5m])')" 0
	run -1 grep -E 'level=(error|warn)' exporter.log
	# The queries that the manual suggests.
	while read -r expression; do
		query "$expression" >/dev/null
		equal "$(<query.err)" ''
		queries=$((queries + 1))
	done < <(sed -n '/^```promql/,/^```$/{/^[`#]/d; /^$/d; p}' "$SOURCES/docs/prometheus.md")
	within "$queries" 5 100
}
