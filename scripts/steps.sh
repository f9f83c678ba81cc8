# shellcheck shell=bash
# What the scripts share: a folder of tools, and a tally of steps.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/weft-tools
failed=()
not_run=()

# With the same flags everywhere, every build shares one set of cache entries,
# even those of the tests that build Weft from a copy.
GOFLAGS="$(go env GOFLAGS) -trimpath"
export GOFLAGS

have() { command -v "$1" >/dev/null; }

# step NAME COMMAND... runs a command. A failure is noted, and the rest still runs.
step() {
  local name=$1 start=$SECONDS
  shift
  echo "== $name"
  "$@" || failed+=("$name")
  echo "== $name: $((SECONDS - start)) s"
}

# missing WHAT notes something that could not be tested.
missing() { not_run+=("$1"); }

# conda_install NAME VERSION puts a conda-forge package in $tools/NAME-VERSION.
conda_install() {
  local prefix=$tools/$1-$2
  compgen -G "$prefix/conda-meta/$1-$2-*" >/dev/null && return
  have micromamba || return
  echo "== installing $1 $2"
  micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$1=$2" >/dev/null
}

# summarise fails if a step did, or if under CI anything was left out.
summarise() {
  ((${#not_run[@]} == 0)) || printf 'NOT TESTED: %s\n' "${not_run[@]}"
  ((${#failed[@]} == 0)) || printf 'FAILED: %s\n' "${failed[@]}"
  ((${#failed[@]} == 0)) || return 1
  [[ ${CI:-} != true ]] || ((${#not_run[@]} == 0)) || return 1
  echo "All that ran passed, in $SECONDS s."
}
