#!/bin/bash
# Usage: [GUESTS=...] [TESTS=...] [FILTER=...] run.sh BUILD
# Cross-builds evtop, runs the tests in QEMU guests, and prints one total. See docs/testing.md.
set -euo pipefail
cd "$(dirname "$0")/../.."
folder=$(realpath -m "$1")/guests

known='arm64-6.1 arm64-6.12 amd64-6.1 amd64-6.12'
declare -A cpu=([arm64]=aarch64 [amd64]=x86_64)
# The emulated PMU counts instructions only with -icount, and exactly only on one CPU. With a
# thread for each CPU, QEMU 7.2 can keep a stale translation of code that the kernel is patching, as
# it does for each tracepoint, and the guest then dies on the breakpoint that was there meanwhile.
declare -A machine=(
	[arm64]='-M virt -cpu cortex-a57 -accel tcg -icount shift=0,sleep=off -smp 1'
	[amd64]='-M q35 -cpu qemu64 -accel tcg,thread=single -smp 4'
)
declare -A console=([arm64]=ttyAMA0 [amd64]=ttyS0)
# QEMU reuses translated code only at the same address, and pays dearly for each TLB flush.
kernel_options='loglevel=3 panic=-1 norandmaps nokaslr mitigations=off init_on_alloc=0'
all_tests=(unit tests/guest/*.bats tests/system/unprivileged.bats@2 tests/system/*.bats)

# A guest's clock may be virtual, so only the host can tell that it hangs.
silence_limit_s=300

# build ARCH
build() {
	local root=$folder/$1/root triplet=${cpu[$1]}-linux-gnu
	# MAKEFLAGS would hand the host's compiler and flags down.
	MAKEFLAGS='' PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_PATH='' \
		PKG_CONFIG_LIBDIR=$root/usr/lib/$triplet/pkgconfig:$root/usr/share/pkgconfig \
		make -s -j"${JOBS:-$(nproc)}" V=1 BUILD="$folder/$1/build" CC="$triplet-gcc --sysroot=$root" \
		CFLAGS='-O2 -g' CPPFLAGS= LDFLAGS= test-programs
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
	printf '%s=%q\n' TESTS "${TESTS:-${all_tests[*]}}" FILTER "${FILTER-}" >"$stage/job"
	chmod -R a+rX "$stage"
	mapfile -t programs < <(find "$stage/evtop/build" -type f)
	{
		tests/guest/initrd.sh "$folder/$1/root" "${programs[@]}"
		(cd "$stage" && find . | cpio --quiet -o -H newc -R 0:0)
	} >"$folder/$1/initrd"
}

# boot ARCH KERNEL: copies the console to the guest's log and, labelled, to the output.
boot() {
	local guest=$1-$2 line qemu output disk=$folder/$1-$2.disk
	rm -f "$disk"
	PATH=$PATH:/usr/sbin mke2fs -q -t ext4 "$disk" 32M >/dev/null
	# shellcheck disable=SC2086 # one word per option
	exec {output}< <(exec setpriv --pdeathsig KILL "qemu-system-${cpu[$1]}" ${machine[$1]} -m 1024 \
		-nodefaults -nic none -display none -serial stdio -no-reboot \
		-drive "file=${disk//,/,,},format=raw,if=none,id=disk" -device nvme,drive=disk,serial=1 \
		-kernel "$folder/$1/vmlinuz-$2" -initrd "$folder/$1/initrd" \
		-append "console=${console[$1]} $kernel_options" </dev/null 2>&1)
	qemu=$!
	while IFS= read -r -t $silence_limit_s -u "$output" line; do
		echo "$line" >>"$folder/$guest.log"
		printf '%-10s %4ds  %s\n' "$guest" $SECONDS "$line"
	done
	kill "$qemu" 2>/dev/null || true
	grep -q '^# the guest has passed' "$folder/$guest.log" || grep -q '^not ok' "$folder/$guest.log" ||
		echo "not ok: $guest did not finish its tests" | tee -a "$folder/$guest.log"
}

mkdir -p "$folder"
declare -A kernels
logs=()
for guest in ${GUESTS:-$known}; do
	[[ " $known " == *" $guest "* ]] || { echo "There is no guest '$guest', only: $known" >&2 && exit 2; }
	kernels[${guest%-*}]+=" ${guest#*-}"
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
for arch in "${!kernels[@]}"; do
	for kernel in ${kernels[$arch]}; do
		boot "$arch" "$kernel"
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
