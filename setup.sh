#!/usr/bin/env bash
# Installs what is missing, builds heapinspect, and runs the demo or the tests.
set -euo pipefail
shopt -s nullglob
cd "$(dirname "$0")"

BUILD_PACKAGES=(gcc libc6-dev make cmake pkg-config libdw-dev libelf-dev libunwind-dev libiberty-dev libncurses-dev
	libzstd-dev liblzma-dev liblz4-dev zlib1g-dev libdeflate-dev libxxhash-dev libmd-dev libsqlite3-dev)
JOBS=$(nproc)
PYTHON=/usr/bin/python3 # the one that sees the distribution's pytest

usage() {
	cat <<-'END'
		Usage: ./setup.sh [COMMAND]

		  (none)            install what is missing and build build/heapinspect
		  demo [OPTION]...  the same, then inspect a sample program; the options go to heapinspect
		  test [--matrix]   the same, then lint, unit, fuzz and e2e; --matrix adds other runtimes and machines
		  lint              formatting, linters, and warning-free builds with gcc and clang
		  unit              the unit tests, under ASan and UBSan
		  fuzz [SECONDS]    the fuzzers, briefly from a fixed seed or for that long; names of some may follow
		  e2e [OPTION]...   the end-to-end tests, likewise; the options go to pytest
	END
}

say() {
	printf '==> %s\n' "$*" >&2
}

fail() {
	printf 'setup.sh: %s\n' "$*" >&2
	exit 1
}

# A requirement is a package, or alternatives as in "a | b". A package that provides one will do: libc++-dev needs
# LLVM's stand-in for libunwind-dev, and the build can do without the real one.
is_installed() {
	local package
	for package in ${1//|/ }; do
		[[ $installed_names == *" $package "* ]] && return
	done
	return 1
}

install_packages() {
	local requirement answer installed_names missing=() as_root=()
	if ! command -v apt-get >/dev/null; then
		say "There is no apt here. If a step fails, install your system's counterparts of: $*"
		return
	fi
	installed_names=" $(dpkg-query -Wf '${Status} ${Package} ${Provides}\n' | grep ' ok installed ' | tr ',\n' '  ')"
	for requirement; do
		is_installed "$requirement" || missing+=("$requirement")
	done
	((${#missing[@]})) || return 0

	local advice="as root, run: apt-get satisfy ${missing[*]@Q}"
	if ((EUID)); then
		command -v sudo >/dev/null || fail "packages are missing and there is no sudo; $advice"
		as_root=(sudo)
	fi
	if ((EUID)) && [[ -z ${CI:-} ]]; then
		say "These packages are missing: ${missing[*]}"
		read -rp "Install them with sudo apt-get? [y/N] " answer || answer=
		[[ $answer == [yY]* ]] || fail "nothing was installed; $advice"
	fi
	say "Installing ${missing[*]}"
	local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
	"${apt[@]}" update || say "Some package lists could not be updated; trying with those at hand"
	"${apt[@]}" satisfy -y --no-remove --no-install-recommends "${missing[@]}" >/dev/null
}

install_test_packages() {
	local lists=(tests/packages/*.txt) listed
	if [[ " $* " == *" --matrix "* ]]; then
		lists+=(tests/packages/matrix/*.txt)
		command -v micromamba >/dev/null ||
			fail "--matrix takes other runtimes from conda-forge; install micromamba and put it in PATH"
	fi
	mapfile -t listed < <(sed -E 's/\s*#.*//; /^\s*$/d' "${lists[@]}" | sort -u)
	install_packages "${BUILD_PACKAGES[@]}" "${listed[@]}"
}

# build FOLDER [CMAKE-OPTION]...
build() {
	say "Building $1/heapinspect"
	cmake -B "$@" --no-warn-unused-cli -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF >/dev/null
	cmake --build "$1" --parallel "$JOBS" >&2
}

build_sanitized() {
	build build/sanitize -DCMAKE_C_COMPILER=gcc -DHEAPINSPECT_TESTS=ON -DHEAPINSPECT_SANITIZE=address,undefined \
		-DCMAKE_C_FLAGS_RELWITHDEBINFO="-O1 -g"
}

# The project's own files that pass the given tests of find.
sources() {
	find . \( -path './build*' -o -name .git -o -name '.*_cache' -o -name __pycache__ \) -prune -o \
		-type f \( "$@" \) -printf '%P\n' | sort
}

# Files with that extension, and files with none that name that interpreter.
scripts() {
	sources -name "*.$1"
	sources ! -name '*.*' -exec awk "{ exit !/^#!.*$2/ }" {} \;
}

lint() {
	local formatter strict=(-DHEAPINSPECT_TESTS=ON -DHEAPINSPECT_WERROR=ON)
	formatter=$(command -v clang-format-14 || echo clang-format) # versions differ in small ways
	say "clang-format"
	sources -name '*.[ch]' -o -name '*.cpp' | xargs "$formatter" --dry-run --Werror
	say "flake8, mypy and shellcheck"
	scripts py python | xargs flake8
	scripts py python | grep -Ev '^(testdata/|tests/[^/]*$)' | xargs mypy
	scripts sh 'sh$' | xargs shellcheck
	# Some of gcc's warnings need its optimiser, and none of clang's do.
	build build "${strict[@]}"
	build build/clang -DCMAKE_C_COMPILER=clang -DCMAKE_C_FLAGS_RELWITHDEBINFO=-O0 "${strict[@]}"
	say "clang-tidy"
	# What the build does not compile borrows a neighbour's flags. GTK's headers come only with --matrix.
	local headers
	read -ra headers <<<"$(pkg-config --cflags-only-I gobject-2.0 apr-1 cairo libxml-2.0)"
	headers+=("-I$PWD" "-I$PWD/"{inspector,client,testdata} "-I$(ocamlopt -where)")
	sources -name '*.c' | xargs grep -L '<gtk/' | xargs -P "$JOBS" -n 8 clang-tidy -p build/clang --quiet \
		--extra-arg=-fno-caret-diagnostics --extra-arg=-w "${headers[@]/#/--extra-arg=}"
}

unit() {
	say "Unit tests"
	(cd build/sanitize && ctest --output-on-failure --no-tests=error --parallel "$JOBS")
}

fuzz() {
	build build/fuzz -DCMAKE_C_COMPILER=clang -DHEAPINSPECT_FUZZ=ON -DHEAPINSPECT_SANITIZE=address,undefined \
		-DCMAKE_C_FLAGS_RELWITHDEBINFO="-O1 -g"
	say "Fuzzers"
	tests/fuzz/run build/fuzz "$@"
}

e2e() {
	say "End-to-end tests"
	HEAPINSPECT=build/sanitize/heapinspect "$PYTHON" -m pytest -q --numprocesses 2 --dist loadscope "$@"
}

# The sample ends when its stdin closes, which this script's end brings about.
demo() {
	local word pid
	cc -g -O2 -pthread testdata/demo.c -o build/demo
	coproc build/demo
	read -r word pid <&"${COPROC[0]}" || true
	[[ $word == ready ]] || fail "the sample program did not start"
	say "testdata/demo.c, a small image server, is using too much memory. Running: build/heapinspect -p $pid $*"
	build/heapinspect -p "$pid" "$@"
}

command=${1:-build}
shift $(($# > 0))
case $command in
build | demo)
	install_packages "${BUILD_PACKAGES[@]}"
	build build
	if [[ $command == demo ]]; then
		demo "$@"
	else
		say "Done. Try ./setup.sh demo, or build/heapinspect -p PID"
	fi
	;;
test)
	install_test_packages "$@"
	lint
	build_sanitized
	unit
	fuzz "" # no time limit: the short seeded run
	e2e "$@"
	;;
lint | fuzz)
	install_test_packages
	"$command" "$@"
	;;
unit | e2e)
	install_test_packages "$@"
	build_sanitized
	"$command" "$@"
	;;
-h | --help | help)
	usage
	;;
*)
	usage >&2
	exit 2
	;;
esac
