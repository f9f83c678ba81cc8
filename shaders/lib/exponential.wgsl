// Exponentials, logarithms, and the functions built on them. WGSL lets exp be
// off by 3 + 2|x| units, gives log only an absolute bound near 1, and leaves pow
// open for a negative base; tanh overflows on some GPUs; and none exists for f64.

// ln 2 in two parts. The first is short, so its multiples are exact.
const ln2_high_f32 = 0.693359375f;
const ln2_low_f32 = -2.12194440e-4f;
const ln2_high_f64 = 0.6931471803691238lf;
const ln2_low_f64 = 1.9082149292705877e-10lf;

// Past this, eˣ is infinite or zero with room to spare.
const exp_limit_f32 = 110.0f;
const exp_limit_f64 = 760.0lf;

//#for T in f32 f64

// Stands for (1 + excess) · 2ⁿ.
struct Power_T {
  excess: T,
  n: i32,
}

// x - n·ln 2, for a whole n that leaves little.
fn less_ln2_T(x: T, n: T) -> T {
  return settled_T(x - n * ln2_high_T) - n * ln2_low_T;
}

fn power_T(x: T) -> Power_T {
  let bounded = clamp(x, -exp_limit_T, exp_limit_T);
  let n = round(bounded * 1.4426950408889634);
  let r = less_ln2_T(bounded, n);
  return Power_T(r + r * r * expm1_fit_T(r), i32(n));
}

// eˣ·2ⁿ, which need not overflow where eˣ does. A NaN gives anything.
fn scaled_exp_T(x: T, n: i32) -> T {
  let p = power_T(x);
  return scale_T(1.0 + p.excess, p.n + n);
}

fn exp_T(x: T) -> T {
  return keep_nan_T(scaled_exp_T(x, 0), x);
}

fn expm1_T(x: T) -> T {
  let p = power_T(x);
  return keep_nan_T(copysign_T(select(scaled_exp_T(x, 0) - 1.0, p.excess, p.n == 0), x), x);
}

// Stands for fraction + n·ln 2.
struct Logarithm_T {
  fraction: T,
  n: T,
}

// The logarithm of |x|, if that is finite and not zero.
fn logarithm_T(x: T) -> Logarithm_T {
  // The bits of a subnormal, read as an integer, are its value scaled up.
  let tiny = magnitude_T(x) < (bits_T(1) << fraction_width_T);
  let bits = select(magnitude_T(x), to_bits_T(T(magnitude_T(x))), tiny);
  let n = bitcast<signed_T>(bits - to_bits_T(T(0.7071067811865476))) >> fraction_width_T;
  let near_one = from_bits_T(bits - (bitcast<bits_T>(n) << fraction_width_T));
  return Logarithm_T(log1p_small_T(settled_T(near_one - 1.0)), T(i32(n) - select(0, bias_T + i32(fraction_width_T) - 1, tiny)));
}

// For 1 + x between √½ and √2.
fn log1p_small_T(x: T) -> T {
  let s = x / (2.0 + x);
  return x - s * (x - s * s * atanh_fit_T(s * s));
}

fn log_T(x: T) -> T {
  let l = logarithm_T(x);
  let y = select(x, l.n * 0.6931471805599453 + l.fraction, is_finite_T(x));
  return select(select(y, nan_T(), has_sign_T(x)), lowest_T(), is_zero_T(x));
}

fn log1p_T(x: T) -> T {
  return keep_nan_T(select(log_T(1.0 + x), copysign_T(log1p_small_T(x), x), (x > -0.29) & (x < 0.41)), x);
}

// |x| to the power y, for finite x other than 0. The product of y and x's
// exponent is large, so it is taken exactly, in two halves of y.
fn pow_magnitude_T(x: T, y: T) -> T {
  let l = logarithm_T(x);
  let bounded = clamp(y, T(-1e30), T(1e30));
  let high = from_bits_T(to_bits_T(bounded) & ~bits_T(0xfff));
  let whole = round(high * l.n);
  let rest = (settled_T(high * l.n - whole) + settled_T(bounded - high) * l.n) * 0.6931471805599453;
  let fine = bounded * l.fraction + rest;
  let carry = round(fine * 1.4426950408889634);
  let limit = exp_limit_T * 1.5;
  let r = less_ln2_T(fine, carry);
  return scaled_exp_T(clamp(r, T(-1), T(1)), i32(clamp(whole + carry, -limit, limit)));
}

// Multiplying keeps small whole powers exact where they can be.
fn pow_whole_T(x: T, n: u32) -> T {
  var result = T(1);
  var square = x;
  for (var left = n; left != 0u; left >>= 1u) {
    result = select(result, result * square, (left & 1u) == 1u);
    square *= square;
  }
  return result;
}

fn pow_T(x: T, y: T) -> T {
  if is_zero_T(y) | equal_T(x, T(1)) {
    return T(1);
  }
  let whole = trunc_T(y) == y;
  if unordered_T(x, y) | (is_negative_T(x) & is_finite_T(x) & !whole) {
    return nan_T();
  }
  var size: T;
  if is_zero_T(x) | is_inf_T(x) {
    size = select(T(0), infinity_T(), is_zero_T(x) == has_sign_T(y));
  } else if whole & (y > 0.0) & (y < 32.0) {
    size = pow_whole_T(abs_T(x), u32(y));
  } else {
    size = pow_magnitude_T(x, y);
  }
  let odd = whole & (trunc_T(y * 0.5) != y * 0.5);
  return select(size, copysign_T(size, x), odd);
}

fn sinh_T(x: T) -> T {
  let half_exp = scaled_exp_T(abs_T(x), -1);
  let e = expm1_T(abs_T(x));
  let y = select(half_exp - 0.25 / half_exp, 0.5 * (e + e / (e + 1.0)), abs_T(x) < 1.0);
  return keep_nan_T(copysign_T(y, x), x);
}

fn cosh_T(x: T) -> T {
  let half_exp = scaled_exp_T(abs_T(x), -1);
  return keep_nan_T(half_exp + 0.25 / half_exp, x);
}

fn tanh_T(x: T) -> T {
  let e = expm1_T(-2.0 * abs_T(x));
  return keep_nan_T(copysign_T(e / (e + 2.0), x), x);
}

fn sigmoid_T(x: T) -> T {
  let e = scaled_exp_T(-abs_T(x), 0);
  return keep_nan_T(select(T(1), e, has_sign_T(x)) / (1.0 + e), x);
}

fn silu_T(x: T) -> T {
  return x * sigmoid_T(x);
}

// erfc(a) for a ≥ 0, given a² as well, which the caller may know better.
fn erfc_positive_T(a: T, square: T) -> T {
  let t = 2.0 / (2.0 + a);
  return t * erfc_fit_T(t - 0.5) * scaled_exp_T(-square, 0);
}

fn erf_T(x: T) -> T {
  let a = abs_T(x);
  return keep_nan_T(copysign_T(select(1.0 - erfc_positive_T(a, a * a), a * erf_fit_T(a * a), a < 1.0), x), x);
}

// Both forms of GELU work from the tail, so nothing cancels for negative x.
fn gelu_T(x: T) -> T {
  let tail = 0.5 * erfc_positive_T(abs_T(x) * 0.7071067811865476, 0.5 * x * x);
  return x * select(1.0 - tail, tail, has_sign_T(x));
}

fn gelu_slope_T(x: T) -> T {
  let a = min(abs_T(x), 40.0);
  let tail = 0.5 * erfc_positive_T(a * 0.7071067811865476, 0.5 * a * a) - 0.3989422804014327 * a * scaled_exp_T(-0.5 * a * a, 0);
  return keep_nan_T(select(1.0 - tail, tail, has_sign_T(x)), x);
}

fn gelu_tanh_T(x: T) -> T {
  return x * sigmoid_T(x * (1.5957691216057308 + 0.07135481627260025 * x * x));
}

//#end
