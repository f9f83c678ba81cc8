# shellcheck shell=bash
# What scripts/test and scripts/test-slow share: installing, and running suites.
# A suite called NAME is a function suite_NAME, which calls step and missing.

# shellcheck source=scripts/steps.sh
. scripts/steps.sh

wgpu_version=27.0.4.0

# The native setups of the case table that scripts/test leaves to scripts/test-slow.
# Each compiles about as many shaders as the embedded one, which stays.
# shellcheck disable=SC2034 # those scripts use it
slow_setups='^TestCases$/^(shared|shared-hardware|embedded-lowlimits)$'

# go test would vet every dependency again for each platform. scripts/lint vets.
GOFLAGS+=" -vet=off"

# choose_suites "USUAL" NAME... sets suites to the names, or with none to the usual
# ones. Those in rare_suites run only when they are named.
choose_suites() {
  local usual=$1 all=$1${rare_suites:+ $rare_suites} name
  shift
  read -ra suites <<<"${*:-$usual}"
  for name in "${suites[@]}"; do
    [[ " $all " == *" $name "* ]] || {
      echo "usage: $0 [${all// /] [}]" >&2
      exit 2
    }
  done
}

chosen() { [[ " ${suites[*]} " == *" $1 "* ]]; }

debian_install() {
  have apt-get && have dpkg-query || return 0
  local package absent=() root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || absent+=("$package")
  done
  ((${#absent[@]})) || return 0
  if ((EUID != 0)); then
    root=(sudo -n)
    [[ -t 0 ]] && root=(sudo)
  fi
  echo "== installing ${absent[*]}"
  local apt=("${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  if ! { "${apt[@]}" update && "${apt[@]}" install -y --no-install-recommends "${absent[@]}"; } >/dev/null; then
    echo "could not install them; try: sudo apt-get install ${absent[*]}"
  fi
}

have_any() {
  local name
  for name; do have "$name" && return; done
  return 1
}

have_chromium() {
  have_any "${WEFT_CHROMIUM:-chromium}" chromium-browser google-chrome google-chrome-stable chrome \
    '/Applications/Chromium.app/Contents/MacOS/Chromium' '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome'
}

have_cgo() { [[ $(go env CGO_ENABLED) == 1 ]]; }

# prepare PACKAGE... installs those and what all suites need, and sets the tests' variables.
prepare() {
  local packages=(libvulkan1 mesa-vulkan-drivers "$@")
  have cc || packages+=(gcc libc6-dev)
  have_chromium || packages+=(chromium)
  debian_install "${packages[@]}"

  WEFT_TEST_WGPU_LIB=${WEFT_TEST_WGPU_LIB:-${WEFT_WGPU_LIB:-}}
  [[ $WEFT_TEST_WGPU_LIB != off ]] || WEFT_TEST_WGPU_LIB=
  if [[ -z $WEFT_TEST_WGPU_LIB ]] && conda_install wgpu-native $wgpu_version; then
    WEFT_TEST_WGPU_LIB=$(compgen -G "$tools/wgpu-native-$wgpu_version/lib/libwgpu_native.*" | grep -E '\.(so|dylib)$' || true)
  fi
  export WEFT_TEST_WGPU_LIB WEFT_TEST_SLOW=1
  export WEFT_WGPU_LIB=off # so that the embedded driver is the default under test
}

# note_missing_natively tallies what would make native tests skip.
note_missing_natively() {
  have_cgo || missing "the embedded driver, which needs cgo and a C compiler"
  [[ -n $WEFT_TEST_WGPU_LIB ]] || missing "the shared driver: install micromamba, or set WEFT_WGPU_LIB to wgpu-native 27"
  have_chromium || missing "the demo page, which needs Chromium"
}

# cpu_kernels FLAG... runs the kernels' own tests, then the case table on the CPU.
cpu_kernels() {
  go test "$@" -short ./internal/kernels/simd/... ./internal/kernels/vector/... ./internal/kernels/gemm/... ./internal/kernels/qgemm ./internal/kernels/lapack ./internal/kernels/fourier ./cpu/... &&
    go test "$@" -short -run '^TestCases$/^cpu$' ./internal/testing/cases
}

# take_suites FOLDER runs each suite that the other lane has not claimed there.
take_suites() {
  local name
  for name in "${suites[@]}"; do
    if mkdir "$1/$name" 2>/dev/null; then "suite_$name"; fi
  done
}

# run_suites works in two lanes, since browsers, emulators and shader compilers
# mostly keep one core busy. The second lane's output comes at the end.
run_suites() {
  lanes=$(mktemp -d)
  mkdir "$lanes/${suites[0]}"
  set -m # gives the second lane a process group, by which an interrupt can end it
  (
    take_suites "$lanes"
    for name in ${failed[@]+"${failed[@]}"}; do echo "failed $name"; done >"$lanes/tally"
    for name in ${not_run[@]+"${not_run[@]}"}; do echo "missing $name"; done >>"$lanes/tally"
  ) </dev/null >"$lanes/log" 2>&1 &
  second=$!
  set +m
  trap 'kill -- -$second 2>/dev/null || true; rm -rf "$lanes"' EXIT
  local kind name
  "suite_${suites[0]}"
  take_suites "$lanes"
  wait $second || echo "failed the second lane, which ended early" >>"$lanes/tally"
  cat "$lanes/log"
  while read -r kind name; do
    if [[ $kind == failed ]]; then failed+=("$name"); else missing "$name"; fi
  done <"$lanes/tally"
  summarise
}
