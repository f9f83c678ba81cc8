// Exact functions of floats. Compilers assume that no float is NaN or infinite
// (x != x is false on lavapipe, and max drops a NaN), so these test bits. WGSL
// has no way to spell either as a constant.

alias bits_f32 = u32;
alias signed_f32 = i32;
const sign_bit_f32 = 0x80000000u;
const infinity_bits_f32 = 0x7f800000u;
const fraction_width_f32 = 23u;
const bias_f32 = 127i;

alias bits_f64 = u64;
alias signed_f64 = i64;
const sign_bit_f64 = 0x8000000000000000lu;
const infinity_bits_f64 = 0x7ff0000000000000lu;
const fraction_width_f64 = 52u;
const bias_f64 = 1023i;

//#for T in f32 f64

fn to_bits_T(x: T) -> bits_T {
  return bitcast<bits_T>(x);
}

fn from_bits_T(bits: bits_T) -> T {
  return bitcast<T>(bits);
}

fn magnitude_T(x: T) -> bits_T {
  return to_bits_T(x) & ~sign_bit_T;
}

fn infinity_T() -> T {
  return from_bits_T(infinity_bits_T);
}

fn lowest_T() -> T {
  return from_bits_T(infinity_bits_T | sign_bit_T);
}

fn highest_T() -> T {
  return infinity_T();
}

fn nan_T() -> T {
  return from_bits_T(infinity_bits_T | (infinity_bits_T >> 1u));
}

fn is_nan_T(x: T) -> bool {
  return magnitude_T(x) > infinity_bits_T;
}

fn is_inf_T(x: T) -> bool {
  return magnitude_T(x) == infinity_bits_T;
}

fn is_finite_T(x: T) -> bool {
  return magnitude_T(x) < infinity_bits_T;
}

fn is_zero_T(x: T) -> bool {
  return magnitude_T(x) == bits_T(0);
}

fn has_sign_T(x: T) -> bool {
  return to_bits_T(x) >= sign_bit_T;
}

fn is_negative_T(x: T) -> bool {
  return to_bits_T(x) - sign_bit_T - bits_T(1) < infinity_bits_T;
}

fn unordered_T(a: T, b: T) -> bool {
  return max(magnitude_T(a), magnitude_T(b)) > infinity_bits_T;
}

fn neg_T(x: T) -> T {
  return from_bits_T(to_bits_T(x) ^ sign_bit_T);
}

fn abs_T(x: T) -> T {
  return from_bits_T(magnitude_T(x));
}

fn copysign_T(x: T, like: T) -> T {
  return from_bits_T(magnitude_T(x) | (to_bits_T(like) & sign_bit_T));
}

// x, by a way that no compiler can see through: it changes one NaN into another.
// Compilers reorder sums, which undoes an exact step followed by a correction.
fn settled_T(x: T) -> T {
  return from_bits_T(min(to_bits_T(x), ~bits_T(1)));
}

// x, given a zero that is known only at run time, for the operands of a fused
// op. Unlike settled, these hide x even from a compiler that knows some of its
// bits, as of a bf16 or a mask. The two differ, so that x - x is not cancelled.
fn opaque_left_T(x: T, zero: u32) -> T {
  return from_bits_T(to_bits_T(x) | bits_T(zero));
}

fn opaque_right_T(x: T, zero: u32) -> T {
  return from_bits_T(to_bits_T(x) ^ bits_T(zero));
}

// y, unless x is NaN.
fn keep_nan_T(y: T, x: T) -> T {
  return select(y, x, is_nan_T(x));
}

fn sign_T(x: T) -> T {
  return keep_nan_T(select(copysign_T(T(1), x), T(0), is_zero_T(x)), x);
}

//#if T == f32
// Drivers that round through an integer lose NaN and the sign of zero.
//#for F in floor ceil round trunc
fn F_f32(x: f32) -> f32 {
  return select(x, copysign_f32(F(x), x), is_finite_f32(x));
}
//#end
//#else
// Lavapipe 22 takes any f64 past 2²⁴ to be whole already.
fn trunc_f64(x: f64) -> f64 {
  let exponent = i32(magnitude_f64(x) >> 52u) - bias_f64;
  let fraction = select(0xffffffffffffflu >> u32(clamp(exponent, 0, 52)), ~sign_bit_f64, exponent < 0);
  return from_bits_f64(to_bits_f64(x) & ~fraction);
}

fn floor_f64(x: f64) -> f64 {
  return select(trunc_f64(x), trunc_f64(x) - 1.0, x < trunc_f64(x));
}

fn ceil_f64(x: f64) -> f64 {
  return neg_f64(floor_f64(neg_f64(x)));
}

fn round_f64(x: f64) -> f64 {
  let whole = pow2_f64(52);
  return select(x, copysign_f64(settled_f64(abs_f64(x) + whole) - whole, x), magnitude_f64(x) < to_bits_f64(whole));
}
//#end

fn relu_T(x: T) -> T {
  return select(x, T(0), to_bits_T(x) - sign_bit_T <= infinity_bits_T);
}

// Integers in the order of the floats, with -0 just below 0. They compare
// subnormals rightly on GPUs that flush those.
fn order_T(x: T) -> signed_T {
  return bitcast<signed_T>(select(to_bits_T(x), ~magnitude_T(x), has_sign_T(x)));
}

fn from_order_T(order: signed_T) -> T {
  return bitcast<T>(order_T(bitcast<T>(order)));
}

// Like order, but the zeros are equal.
fn rank_T(x: T) -> signed_T {
  return order_T(x) + signed_T(has_sign_T(x));
}

fn min_T(a: T, b: T) -> T {
  return select(select(b, a, order_T(a) < order_T(b)), nan_T(), unordered_T(a, b));
}

fn max_T(a: T, b: T) -> T {
  return select(select(b, a, order_T(a) > order_T(b)), nan_T(), unordered_T(a, b));
}

fn equal_T(a: T, b: T) -> bool {
  return (rank_T(a) == rank_T(b)) & !unordered_T(a, b);
}

fn less_T(a: T, b: T) -> bool {
  return (rank_T(a) < rank_T(b)) & !unordered_T(a, b);
}

fn less_equal_T(a: T, b: T) -> bool {
  return (rank_T(a) <= rank_T(b)) & !unordered_T(a, b);
}

// GPUs multiply by the reciprocal, and flush that of a huge divisor to zero.
fn div_T(a: T, b: T) -> T {
  let scale = select(T(1), T(0.25), magnitude_T(b) >= to_bits_T(pow2_T(bias_T - 2)));
  return (a * scale) / (b * scale);
}

fn sqrt_T(x: T) -> T {
  return select(select(sqrt(x), x, is_zero_T(x) | !is_finite_T(x)), nan_T(), is_negative_T(x));
}

fn rsqrt_T(x: T) -> T {
  return T(1) / sqrt_T(x);
}

// 2ⁿ, for n in the range of normal numbers.
fn pow2_T(n: i32) -> T {
  return from_bits_T(bits_T(n + bias_T) << fraction_width_T);
}

// x·2ⁿ, for x near 1 and n up to nearly twice the range. One step is in
// integers, so that no compiler can merge the two into a factor that overflows.
fn scale_T(x: T, n: i32) -> T {
  let first = n >> 1u;
  return from_bits_T(to_bits_T(x) + (bitcast<bits_T>(signed_T(first)) << fraction_width_T)) * pow2_T(n - first);
}

// A finite magnitude is digits · 2^(exponent - bias - fraction_width).
struct Parts_T {
  digits: bits_T,
  exponent: i32,
}

fn parts_T(x: T) -> Parts_T {
  let exponent = max(i32(magnitude_T(x) >> fraction_width_T), 1);
  return Parts_T(magnitude_T(x) - (bits_T(exponent - 1) << fraction_width_T), exponent);
}

// The exact remainder, by long division: WGSL's % rounds a / b first.
fn rem_T(a: T, b: T) -> T {
  if !is_finite_T(a) | is_nan_T(b) | is_zero_T(b) {
    return nan_T();
  }
  if magnitude_T(a) < magnitude_T(b) {
    return a;
  }
  let n = parts_T(a);
  let d = parts_T(b);
  var r = n.digits % d.digits;
  for (var left = n.exponent - d.exponent; left > 0; left -= 8) {
    r = (r << u32(min(left, 8))) % d.digits;
  }
  let unit = d.exponent - bias_T - i32(fraction_width_T);
  // With the least exponent the digits are the bits, and need no arithmetic.
  let wide = select(scale_T(T(r), unit), from_bits_T(r), (d.exponent == 1) | (r == bits_T(0)));
  return copysign_T(wide, a);
}

// Whether a remainder of division by b lies on the other side of zero from b.
fn opposes_T(r: T, b: T) -> bool {
  return !is_zero_T(r) & (has_sign_T(r) != has_sign_T(b));
}

fn mod_T(a: T, b: T) -> T {
  let r = rem_T(a, b);
  return select(copysign_T(r, b), r + b, opposes_T(r, b));
}

fn floor_div_T(a: T, b: T) -> T {
  let r = rem_T(a, b);
  let q = round_T(div_T(a - r, b)) - T(opposes_T(r, b));
  let signed_zero = from_bits_T((to_bits_T(a) ^ to_bits_T(b)) & sign_bit_T);
  return select(select(q, signed_zero, is_zero_T(q)), a / b, is_zero_T(b));
}

//#end
