// Conversions. A 64-bit value is two words here, the low one first, so that it
// can be cast on adapters that have no type for it.

// A conversion may round either way, and SwiftShader's rounds twice. The halves
// are exact, and their sum rounds to nearest.
//#for T in i32 u32
fn float_of_T(x: T) -> f32 {
  return f32(x >> 16u) * 65536.0 + f32(x & T(0xffff));
}
//#end

// WGSL leaves NaN open, and saturates at the nearest float, not at the limit.
fn truncate_i32(x: f32) -> i32 {
  let inside = i32(clamp(x, -2147483648.0, 2147483520.0));
  return select(select(inside, 0x7fffffff, x >= 2147483648.0), 0, is_nan_f32(x));
}

fn truncate_u32(x: f32) -> u32 {
  let inside = u32(clamp(x, 0.0, 4294967040.0));
  return select(select(inside, 0xffffffffu, x >= 4294967296.0), 0u, is_nan_f32(x));
}

fn truncate_i8(x: f32) -> i32 {
  return clamp(truncate_i32(x), -128, 127);
}

fn truncate_u8(x: f32) -> u32 {
  return u32(clamp(truncate_i32(x), 0, 255));
}

fn saturate_i32(w: vec2<u32>) -> i32 {
  let low = bitcast<i32>(w.x);
  return select(bitcast<i32>(0x7fffffffu + (w.y >> 31u)), low, extend_i32(low).y == w.y);
}

fn saturate_u32(w: vec2<u32>) -> u32 {
  return select((w.y >> 31u) - 1u, w.x, w.y == 0u);
}

fn saturate_i8(w: vec2<u32>) -> i32 {
  return clamp(saturate_i32(w), -128, 127);
}

fn saturate_u8(w: vec2<u32>) -> u32 {
  return min(saturate_u32(w), 255u);
}

fn extend_i32(x: i32) -> vec2<u32> {
  return vec2(bitcast<u32>(x), bitcast<u32>(x >> 31u));
}

fn extend_u32(x: u32) -> vec2<u32> {
  return vec2(x, 0u);
}

fn nonzero_i64(w: vec2<u32>) -> bool {
  return (w.x | w.y) != 0u;
}

fn nonzero_f64(w: vec2<u32>) -> bool {
  return (w.x | (w.y << 1u)) != 0u;
}

// The position that an index stands for on an axis of size n, or -1.
fn index_of(i: vec2<u32>, n: u32) -> i32 {
  let wrapped = i.x + (n & i.y);
  let inside = (i.y == 0u || (i.y == 0xffffffffu && wrapped < i.x)) && wrapped < n;
  return select(-1, bitcast<i32>(wrapped), inside);
}

//#for T in f64 i64
fn words_of_T(x: T) -> vec2<u32> {
  let bits = bitcast<u64>(x);
  return vec2(u32(bits), u32(bits >> 32u));
}

fn words_to_T(w: vec2<u32>) -> T {
  return bitcast<T>(u64(w.x) | (u64(w.y) << 32u));
}
//#end

fn negate_words(w: vec2<u32>) -> vec2<u32> {
  return vec2(0u - w.x, ~w.y + u32(w.x == 0u));
}

// The count must be below 64.
fn shift_words_left(w: vec2<u32>, count: u32) -> vec2<u32> {
  let n = count & 31u;
  return select(vec2(w.x << n, (w.y << n) | ((w.x >> 1u) >> (31u - n))), vec2(0u, w.x << n), count >= 32u);
}

fn shift_words_right(w: vec2<u32>, count: u32) -> vec2<u32> {
  let n = count & 31u;
  return select(vec2((w.x >> n) | ((w.y << 1u) << (31u - n)), w.y >> n), vec2(w.y >> n, 0u), count >= 32u);
}

// A Real holds any number of any dtype exactly: ±digits · 2^(exponent - 63),
// with the top bit of digits set. Zero and infinity have far exponents.
struct Real {
  sign: u32, // in the top bit
  exponent: i32,
  digits: vec2<u32>,
  nan: bool,
}

// The Real ±magnitude · 2^scale.
fn real_of(sign: u32, magnitude: vec2<u32>, scale: i32, nan: bool) -> Real {
  let high = magnitude.y != 0u;
  let top = firstLeadingBit(select(magnitude.x | 1u, magnitude.y, high)) + select(0u, 32u, high);
  let exponent = select(-9999, i32(top) + scale, high || magnitude.x != 0u);
  return Real(sign & 0x80000000u, exponent, shift_words_left(magnitude, 63u - top), nan);
}

fn real_of_i64(w: vec2<u32>) -> Real {
  return real_of(w.y, select(w, negate_words(w), w.y >= 0x80000000u), 0, false);
}

fn real_of_f32(x: f32) -> Real {
  let bits = bitcast<u32>(x);
  let field = i32((bits >> 23u) & 0xffu);
  let magnitude = (bits & 0x7fffffu) | select(0x800000u, 0u, field == 0);
  return real_of(bits, vec2(magnitude, 0u), select(max(field, 1) - 150, 9999, field == 0xff), is_nan_f32(x));
}

fn real_of_f64(w: vec2<u32>) -> Real {
  let field = i32((w.y >> 20u) & 0x7ffu);
  let fraction = vec2(w.x, w.y & 0xfffffu);
  let magnitude = fraction | vec2(0u, select(0x100000u, 0u, field == 0));
  return real_of(w.y, magnitude, max(field, 1) - 1075, field == 0x7ff && (fraction.x | fraction.y) != 0u);
}

// Rounds to nearest even, or else to odd: that keeps all that a second rounding,
// to a narrow float, needs to come out as if it were the only one.
fn real_to_f32(r: Real, to_odd: bool) -> f32 {
  let field = clamp(r.exponent + 127, 1, 255);
  let slide = u32(clamp(1 - r.exponent - 127, 0, 26));
  // The 24 bits of the result, then a rounding bit and a sticky bit.
  let top = r.digits.y >> 6u;
  let lost = r.digits.x | (r.digits.y & 0x3fu) | (top & ((1u << slide) - 1u));
  let kept = (top >> slide) | u32(lost != 0u);
  let rounded = select(shift_to_even(kept, 2u), (kept >> 2u) | u32((kept & 3u) != 0u), to_odd);
  let magnitude = min((u32(field - 1) << 23u) + rounded, 0x7f800000u);
  return bitcast<f32>(r.sign | select(magnitude, 0x7fc00000u, r.nan));
}

// No other dtype reaches the subnormals of f64.
fn real_to_f64(r: Real) -> vec2<u32> {
  let kept = shift_words_right(r.digits, 11u);
  let low = kept.x + u32((r.digits.x & 0x7ffu) + (kept.x & 1u) > 0x400u);
  var w = vec2(low, kept.y + u32(low < kept.x) + (bitcast<u32>(r.exponent + 1022) << 20u));
  w = select(w, vec2(0u), r.exponent < -1022);
  w = select(w, vec2(0u, select(0x7ff00000u, 0x7ff80000u, r.nan)), r.exponent > 1023);
  return vec2(w.x, w.y | r.sign);
}

fn real_to_i64(r: Real) -> vec2<u32> {
  let negative = r.sign != 0u;
  let whole = shift_words_right(r.digits, u32(63 - clamp(r.exponent, 0, 63)));
  let limit = select(vec2(0xffffffffu, 0x7fffffffu), vec2(0u, 0x80000000u), negative);
  let w = select(select(whole, negate_words(whole), negative), limit, r.exponent > 62);
  return select(w, vec2(0u), r.nan || r.exponent < 0);
}
