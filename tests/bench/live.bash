# The live view beside htop, at a refresh of one second, with 2,000 sleeping threads listed.
# shellcheck shell=bash

# on_screen WHAT TOOL: both watch the whole machine, with their defaults.
on_screen() {
	if [[ $2 == htop ]]; then
		HTOPRC=$PWD/htoprc terminal "$1" Quit '' htop -d 10
	else
		terminal "$1" quit 2t evtop
		sleep 1 # for its tracepoints to close
	fi
}

view_cpu() { on_screen cpu "$1"; }
view_memory() { on_screen memory "$1"; }
view_first() { on_screen first "$1"; }

if wanted 'Live view, CPU time in 10 s, beside htop' || wanted 'Live view, steady memory, beside htop' ||
	wanted 'Live view, first frame, beside htop'; then
	start_target threads=2000 sleep=1000000
	compare 'Live view, CPU time in 10 s, beside htop' ms 1e6 0.6x 3 view_cpu evtop htop
	compare 'Live view, steady memory, beside htop' MiB 1024 12MiB 1 view_memory evtop htop
	compare 'Live view, first frame, beside htop' ms 1e6 150ms 5 view_first evtop htop
	stop_target
fi

# A build of about one refresh, in which each CPU compiles four small files.
write_build() {
	local file part
	mkdir -p project
	for ((file = 0; file < 4 * $(nproc); file++)); do
		{
			printf '#include <%s.h>\n' stdio stdlib string unistd
			for ((part = 0; part < 30; part++)); do
				echo "int f$part(char *s, int n) { int t = 0; while (n--) t += s[n] % $((part + 2)) ? puts(s + n) : atoi(s); return t; }"
			done
		} >"project/$file.c"
	done
	# shellcheck disable=SC2016
	printf '%s\n' 'all: $(patsubst %.c,%.o,$(wildcard *.c))' 'CFLAGS = -O2 -pipe' >project/Makefile
}

build_time() {
	local build
	build="measure wall env -i PATH=/usr/bin:/bin make -sB -j$(nproc) -C project"
	if [[ $1 == evtop ]]; then
		terminal beside quit "$build" evtop
	else
		sleep 0.3 # as the view's build does, so that both start on idle CPUs
		$build
	fi
}

# The machine drifts by more than the goal, so each build is compared with the one next to it, and
# the two take turns to go first. The last column is where the median ratio lies, at 95%.
compare_builds() {
	local end=$((SECONDS + 85)) round ours bare
	for ((round = 0; SECONDS < end; round++)); do
		((round % 2)) || bare=$(build_time bare)
		ours=$(build_time evtop)
		sleep 0.2 # for its hooks to be gone
		((round % 2 == 0)) || bare=$(build_time bare)
		echo "$ours $bare"
	done | awk '{ print $1 / $2, $2 }' | sort -g | awk -v title="$1" '{ ratio[NR] = $1; bare += $2 / 1e6 } END {
		middle = (ratio[int((NR + 1) / 2)] + ratio[int(NR / 2) + 1]) / 2
		low = int((NR + 1) / 2 - 0.98 * sqrt(NR))
		if (low < 1) low = 1
		printf "%-46s %8.1f %8.1f %-3s %6.3fx  %-6s %.3fx to %.3fx, %d pairs\n", title, middle * bare / NR,
			bare / NR, "ms", middle, "1.02x", ratio[low], ratio[NR + 1 - low], NR }'
}

if wanted 'Live view, a parallel build, beside none'; then
	write_build
	compare_builds 'Live view, a parallel build, beside none'
fi
