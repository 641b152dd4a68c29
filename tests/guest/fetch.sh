#!/bin/bash
# Usage: fetch.sh FOLDER ARCH KERNEL...
# Unpacks Debian's packages for ARCH into FOLDER/root, which is both the sysroot and the source of
# the guest's programs, and each kernel into FOLDER/vmlinuz-KERNEL, with a few of its modules in
# FOLDER/modules/RELEASE. Installs nothing on the host.
set -euo pipefail
cd "$(dirname "$0")/../.."
folder=$(realpath -m "$1") arch=$2
shift 2

mapfile -t packages < <(.ci/packages list build bpf | grep -- '-dev$')
packages+=(check libdw-dev systemtap-sdt-dev libstdc++6
	bash bats coreutils dash diffutils findutils gojq grep gzip jq kmod libc-bin linux-perf mawk mount
	ncurses-base net-tools procps sed tmux util-linux)
modules=({llc,stp,bridge,sunrpc}'.ko*') # for tests of the tracepoints in modules
declare -A kernel_package=([6.1]=linux-image-cloud-$arch [6.12]=linux-image-6.12-cloud-$arch
	[6.1-rt]=linux-image-rt-$arch [5.10]=linux-image-cloud-$arch)
declare -A release_of=([5.10]=bullseye) # if it is not the host's

state=$folder/apt
export APT_CONFIG=$state/config

# The host's sources and proxies, but an empty state of our own and none of the host's hooks.
update() {
	[[ ! -v updated ]] || return 0
	echo "  FETCH  Debian's packages for $arch"
	mkdir -p "$state"/{lists,archives}/partial
	: >"$state/status"
	echo "Dir::Etc::main \"$state/overrides\";" >"$APT_CONFIG"
	cat >"$state/overrides" <<-END
		#clear APT::Architectures;
		#clear APT::Update::Pre-Invoke;
		#clear APT::Update::Post-Invoke;
		#clear APT::Update::Post-Invoke-Success;
		APT::Architecture "$arch";
		APT::Architectures { "$arch"; };
		APT::Install-Recommends "false";
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		Acquire::Retries "3";
		Dir::State "$state";
		Dir::State::status "$state/status";
		Dir::Cache "$state";
		${sources-}
	END
	# A source that fails matters only if a package is then missing, and that is reported below.
	apt-get -qq update || true
	updated=1
}

# use_release NAME: from here on, apt knows only that release of Debian.
use_release() {
	state=$folder/apt-$1 APT_CONFIG=$folder/apt-$1/config
	mkdir -p "$state"
	echo "deb $(tests/debian-archive) $1 main" >"$state/sources.list"
	sources="Dir::Etc::SourceList \"$state/sources.list\"; Dir::Etc::SourceParts \"-\";"
	unset updated
}

unpack_root() {
	local root=$folder/root deb link
	apt-get -qq autoclean
	apt-get -qq --download-only install "${packages[@]}" >/dev/null
	rm -rf "$root"
	mkdir -p "$root"/usr/{bin,sbin,lib,lib64}
	ln -s usr/{bin,sbin,lib,lib64} "$root"
	for deb in "$state"/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" |
			tar -xC "$root" --keep-directory-symlink --no-same-owner --exclude=./usr/share/{doc,man,locale}
	done
	# An absolute link would lead the linker to the host's libraries.
	find "$root" -type l -lname '/*' | while read -r link; do
		ln -sfn "$(realpath -ms --relative-to="${link%/*}" "$root$(readlink "$link")")" "$link"
	done
	ln -s mawk "$root/usr/bin/awk"
}

unpack_kernel() {
	local image
	image=$(apt-cache depends "${kernel_package[$1]}" | awk '/Depends: linux-image/ { print $2; exit }')
	(cd "$state" && apt-get -qq download "$image")
	mkdir -p "$folder/modules" "$state/kernel"
	dpkg-deb --fsys-tarfile "$state/$image"_*.deb | tar -xC "$state/kernel" --transform 's,.*/,,' \
		--wildcards './boot/vmlinuz-*' "${modules[@]/#/*/}"
	rm "$state/$image"_*.deb
	mv "$state"/kernel/vmlinuz-* "$state/vmlinuz"
	mv -T "$state/kernel" "$folder/modules/${image#linux-image-}"
	mv "$state/vmlinuz" "$folder/vmlinuz-$1"
}

if [[ $(cat "$folder/packages" 2>/dev/null) != "${packages[*]}" ]]; then
	rm -f "$folder/packages"
	update
	unpack_root
	echo "${packages[*]}" >"$folder/packages"
fi
for kernel; do
	[[ ! -e $folder/vmlinuz-$kernel ]] || continue
	if [[ -v release_of[$kernel] ]]; then
		(
			use_release "${release_of[$kernel]}"
			update
			unpack_kernel "$kernel"
		)
	else
		update
		unpack_kernel "$kernel"
	fi
done
