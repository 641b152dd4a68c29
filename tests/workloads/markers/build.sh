#!/bin/bash
# Usage: build.sh python|rust|go FOLDER [LIBRARIES]
# Makes the program FOLDER/LANGUAGE as a user would, with a copy of evtop's file from LIBRARIES.
# shellcheck disable=SC2016
set -eu
here=$(dirname "$(realpath "$0")")
libraries=$(realpath "${3:-$here/../../../src/include}")
mkdir -p "$2/$1.d"
cd "$2/$1.d"
case $1 in
python)
	cp "$here/markers.py" "$libraries/evtop.py" .
	printf '#!/bin/sh\nexec python3 "$0.d/markers.py" "$@"\n' >../python
	chmod +x ../python
	;;
rust)
	cp "$libraries/evtop.rs" .
	grep -v '^#\[path' "$here/markers.rs" >markers.rs
	rustc --edition 2021 -C opt-level="${OPTIMIZE:-0}" -D warnings -o ../rust markers.rs
	;;
go)
	mkdir -p evtop
	cp "$libraries/evtop.go" evtop
	cp "$here/markers.go" .
	printf 'module markers\n\ngo 1.19\n' >go.mod
	CGO_ENABLED=0 GOCACHE=${GOCACHE:-$PWD/cache} go build -buildvcs=false -o ../go
	;;
esac
