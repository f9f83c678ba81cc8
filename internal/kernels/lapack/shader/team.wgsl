// What every kernel shares. It gives each team its number, and calls the kernel's
// run with that and the thread's lane in the team.

@group(1) @binding(0) var<uniform> params: Params;

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
  //#if TEAM == 1
  let team = params.first + workgroup.x * u32(INVOCATIONS) + lane;
  if team < params.end {
    run(team, 0u);
  }
  //#else
  run(params.first + workgroup.x, lane);
  //#end
}

// Waits for the team, and for what it has written to buffers. It does not order the uses
// of workgroup memory.
fn meet() {
  //#if TEAM > 1
  storageBarrier();
  //#end
}

//#if T == f32
alias bits = u32;
const sign_bit = 0x80000000u;
const infinity_bits = 0x7f800000u;
const huge_bits = 0x7e000000u;  // 2^125
const tiny_bits = 0x0d800000u;  // 2^-100
//#else
alias bits = u64;
const sign_bit = 0x8000000000000000lu;
const infinity_bits = 0x7ff0000000000000lu;
const huge_bits = 0x7fc0000000000000lu;  // 2^1021
const tiny_bits = 0x07b0000000000000lu;  // 2^-900
//#end

// Compilers assume that no float is NaN, so tests that must see one compare these
// integers, among which NaN is the greatest.
fn magnitude(x: T) -> bits {
  return bitcast<bits>(x) & ~sign_bit;
}

fn is_positive(x: T) -> bool {
  return bitcast<bits>(x) - bits(1) < infinity_bits;
}

// GPUs multiply by the reciprocal, and flush that of a huge divisor to zero.
fn quotient(a: T, b: T) -> T {
  let scale = select(T(1), T(0.25), magnitude(b) >= huge_bits);
  return (a * scale) / (b * scale);
}

// x with the sign of like, for an x that is not negative.
fn signed_like(x: T, like: T) -> T {
  return bitcast<T>(bitcast<bits>(x) | (bitcast<bits>(like) & sign_bit));
}
