#!/bin/bash
# Usage: [GUESTS=...] [TESTS=...] [FILTER=...] run.sh BUILD
# Cross-builds evtop, runs the tests in QEMU guests, and prints one total. See docs/testing.md.
set -euo pipefail
cd "$(dirname "$0")/../.."
folder=$(realpath -m "$1")/guests

declare -A arch_of kernel_of machine_of options_of tests_of
known=()

# guest NAME ARCH KERNEL MACHINE KERNEL_OPTIONS TESTS: fetch.sh knows the kernels. MACHINE is
# QEMU's options, and may set more memory than 1 GiB. TESTS may hold patterns.
guest() {
	known+=("$1")
	arch_of[$1]=$2 kernel_of[$1]=$3 machine_of[$1]=$4 options_of[$1]=$5 tests_of[$1]=$6
}

# The emulated PMU counts instructions only with -icount, and exactly only on one CPU. With a
# thread for each CPU, QEMU 7.2 can keep a stale translation of code that the kernel is patching, as
# it does for each tracepoint, and the guest then dies on the breakpoint that was there meanwhile.
virt='-M virt -accel tcg -icount shift=0,sleep=off -smp 1'
q35='-M q35 -cpu qemu64 -accel tcg,thread=single'
all='unit tests/guest/*.bats tests/system/unprivileged.bats@2 tests/system/*.bats'
all+=' tests/guest/slow/*.bats tests/guest/last/*.bats'
# QEMU's own algorithm for signing pointers is faster than Arm's. libpfm knows the CPU as an A57.
signing='-cpu max,pauth-impdef=on,sve=off,sme=off,lpa2=off,midr=0x411fd070'
two_nodes='-object memory-backend-ram,id=a,size=512M -numa node,cpus=0-1,memdev=a
	-object memory-backend-ram,id=b,size=512M -numa node,cpus=2-3,memdev=b'

guest arm64-6.1  arm64 6.1  "$virt -cpu cortex-a57" '' "$all"
guest arm64-6.12 arm64 6.12 "$virt $signing"        '' "$all"
guest amd64-6.1  amd64 6.1  "$q35 -smp 4"           '' "$all"
guest amd64-6.12 amd64 6.12 "$q35 -smp 4"           preempt=full "$all"

guest amd64-5.10   amd64 5.10   "$q35 -smp 2"            '' 'unit tests/guest/old/*.bats'
guest amd64-rt     amd64 6.1-rt "$q35 -smp 2"            '' 'tests/guest/realtime/*.bats'
guest amd64-numa   amd64 6.12   "$q35 -smp 4 $two_nodes" '' 'tests/guest/numa/*.bats'
guest amd64-locked amd64 6.1    "$q35 -smp 1" lockdown=confidentiality 'tests/guest/locked/*.bats'
guest amd64-large  amd64 6.12   "$q35 -smp 64 -m 2048"   isolcpus=63 'tests/guest/isolation.bats tests/guest/large/*.bats'

declare -A cpu=([arm64]=aarch64 [amd64]=x86_64)
declare -A console=([arm64]=ttyAMA0 [amd64]=ttyS0)
# QEMU reuses translated code only at the same address, and pays dearly for each TLB flush.
common_options='loglevel=3 panic=-1 norandmaps nokaslr mitigations=off init_on_alloc=0'

# A guest's clock may be virtual, so only the host can tell that it hangs.
silence_limit_s=300

# build ARCH
build() {
	local root=$folder/$1/root triplet=${cpu[$1]}-linux-gnu
	# MAKEFLAGS would hand the host's compiler and flags down. A compiler cache may make the paths in
	# the lists of headers relative, and make would not apply those to an absolute BUILD.
	MAKEFLAGS='' PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_PATH='' \
		PKG_CONFIG_LIBDIR=$root/usr/lib/$triplet/pkgconfig:$root/usr/share/pkgconfig \
		make -s -j"${JOBS:-$(nproc)}" V=1 BUILD="$(realpath -m --relative-base=. "$folder/$1/build")" \
		CC="$triplet-gcc --sysroot=$root" CFLAGS='-O2 -g' CPPFLAGS= LDFLAGS= test-programs
	GOARCH=$1 GOCACHE=$folder/go-cache go build -o "$folder/$1/build/workloads/" tests/workloads/goroutines.go
}

# pack ARCH: the kernel unpacks archives that are joined together as if they were one.
pack() {
	local stage=$folder/$1/stage programs
	rm -rf "$stage"
	mkdir -p "$stage/evtop/build"
	cp -r tests docs "$stage/evtop"
	cp -r "$folder/$1/modules" "$stage"
	cp tests/guest/init.sh "$stage/init"
	(cd "$folder/$1/build" &&
		find . -type f -executable -exec cp --parents -t "$stage/evtop/build" {} +)
	chmod -R a+rX "$stage"
	mapfile -t programs < <(find "$stage/evtop/build" -type f)
	{
		tests/guest/initrd.sh "$folder/$1/root" "${programs[@]}"
		(cd "$stage" && find . | cpio --quiet -o -H newc -R 0:0)
	} >"$folder/$1/initrd"
}

# add_job GUEST: prints its architecture's initrd, and after it a file that tells it what to do.
add_job() {
	local files=$folder/$1.files
	mkdir -p "$files"
	printf '%s=%q\n' EVTOP_GUEST "$1" TESTS "${TESTS:-${tests_of[$1]}}" FILTER "${FILTER-}" >"$files/job"
	cat "$folder/${arch_of[$1]}/initrd"
	echo job | cpio --quiet -o -H newc -R 0:0 -D "$files"
	rm -r "$files"
}

# boot GUEST: copies the console to the guest's log and, labelled, to the output.
boot() {
	local guest=$1 arch=${arch_of[$1]} line qemu output disk=$folder/$1.disk
	add_job "$guest" >"$folder/$guest.initrd"
	rm -f "$disk"
	PATH=$PATH:/usr/sbin mke2fs -q -t ext4 "$disk" 32M >/dev/null
	# shellcheck disable=SC2086 # one word per option
	exec {output}< <(exec setpriv --pdeathsig KILL "qemu-system-${cpu[$arch]}" -m 1024 \
		${machine_of[$guest]} -nodefaults -nic none -display none -serial stdio -no-reboot \
		-drive "file=${disk//,/,,},format=raw,if=none,id=disk" -device nvme,drive=disk,serial=1 \
		-kernel "$folder/$arch/vmlinuz-${kernel_of[$guest]}" -initrd "$folder/$guest.initrd" \
		-append "console=${console[$arch]} $common_options ${options_of[$guest]}" </dev/null 2>&1)
	qemu=$!
	while IFS= read -r -t $silence_limit_s -u "$output" line; do
		echo "$line" >>"$folder/$guest.log"
		printf '%-10s %4ds  %s\n' "$guest" $SECONDS "$line"
	done
	kill "$qemu" 2>/dev/null || true
	rm "$folder/$guest.initrd"
	grep -q '^# the guest has passed' "$folder/$guest.log" || grep -q '^not ok' "$folder/$guest.log" ||
		echo "not ok: $guest did not finish its tests" | tee -a "$folder/$guest.log"
}

mkdir -p "$folder"
declare -A guests kernels # of each architecture
logs=()
for guest in ${GUESTS:-${known[*]}}; do
	[[ -v arch_of[$guest] ]] || { echo "There is no guest '$guest', only: ${known[*]}" >&2 && exit 2; }
	guests[${arch_of[$guest]}]+=" $guest"
	kernels[${arch_of[$guest]}]+=" ${kernel_of[$guest]}"
	logs+=("$folder/$guest.log")
	: >"$folder/$guest.log"
done

for arch in "${!kernels[@]}"; do
	# shellcheck disable=SC2086 # one word per kernel
	tests/guest/fetch.sh "$folder/$arch" "$arch" ${kernels[$arch]}
	echo "  BUILD  for $arch"
	build "$arch"
	pack "$arch"
done

trap 'jobs -p | xargs -r kill 2>/dev/null || true' EXIT
SECONDS=0
for arch in "${!guests[@]}"; do
	for guest in ${guests[$arch]}; do
		boot "$guest"
	done &
done
wait

tally() {
	cat "${logs[@]}" | grep -c "$1" || true
}

grep -H '^not ok' "${logs[@]}" || true
skipped=$(tally '^ok .* # skip')
passed=$(($(tally '^ok ') - skipped))
failed=$(tally '^not ok')
echo "$passed passed, $failed failed, $skipped skipped"
((failed == 0 && passed + skipped > 0 && $(tally '^# the guest has passed') == ${#logs[@]}))
