// WGSL promises sin and cos only to 2⁻¹¹, and only within ±π, and atan to 4096
// units. These hold to a few units for any argument.

// Four words of the binary expansion of 2/π, where word 0 is its integer part.
fn two_over_pi_f32(i: u32) -> vec4<u32> {
  var w = array(0u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu);
  return vec4(w[i], w[i + 1u], w[i + 2u], w[i + 3u]);
}

fn two_over_pi_f64(i: u32) -> vec4<u64> {
  var w = array(
    0lu, 0xa2f9836e4e441529lu, 0xfc2757d1f534ddc0lu, 0xdb6295993c439041lu,
    0xfe5163abdebbc561lu, 0xb7246e3a424dd2e0lu, 0x06492eea09d1921clu, 0xfe1deb1cb129a73elu,
    0xe88235f52ebb4484lu, 0xe99c7026b45f7e41lu, 0x3991d639835339f4lu, 0x9c845f8bbdf9283blu,
    0x1ff897ffde05980flu, 0xef2f118b5a0a6d1flu, 0x6d367ecf27cb09b7lu, 0x4f463f669e5fea2dlu,
    0x7527bac7ebe5f17blu, 0x3d0739f78a5292ealu, 0x6bfb5fb11f8d5d08lu, 0x56033046fc7b6bablu
  );
  return vec4(w[i], w[i + 1u], w[i + 2u], w[i + 3u]);
}

//#for I, T in f32 f64
//#let HALF = I + 1 * 16
//#let WIDTH = HALF * 2

// The high word of a·b.
fn multiply_high_T(a: bits_T, b: bits_T) -> bits_T {
  let mask = ~bits_T(0) >> u32(HALF);
  let first = (a >> u32(HALF)) * (b & mask) + (((a & mask) * (b & mask)) >> u32(HALF));
  let second = (a & mask) * (b >> u32(HALF)) + (first & mask);
  return (a >> u32(HALF)) * (b >> u32(HALF)) + (first >> u32(HALF)) + (second >> u32(HALF));
}

// Stands for quadrant·π/2 + rest, with |rest| ≤ π/4.
struct Angle_T {
  rest: T,
  quadrant: u32,
}

// Reduces |x| after Payne and Hanek: it multiplies by just those digits of 2/π
// that count modulo 4. It does so for small arguments too, since integers are
// safe from compilers that reorder floating-point sums.
fn angle_T(x: T) -> Angle_T {
  let p = parts_T(x);
  let first_bit = u32(clamp(p.exponent - bias_T, -1, bias_T)) + u32(WIDTH) - 2u - fraction_width_T;
  let shift = first_bit % u32(WIDTH);
  let words = two_over_pi_T(first_bit / u32(WIDTH));
  let w = (words.xyz << vec3(shift)) | ((words.yzw >> vec3(1u)) >> vec3(u32(WIDTH) - 1u - shift));

  // Quarter turns in fixed point, with two bits before the point. The eighth
  // that is added to each word rounds it to nearest, leaving a signed rest.
  let eighth = sign_bit_T >> 2u;
  let middle = p.digits * w.y;
  let low = middle + (multiply_high_T(p.digits, w.z) + eighth);
  let high = p.digits * w.x + multiply_high_T(p.digits, w.y) + bits_T(low < middle);
  let coarse = T(bitcast<signed_T>((high << 2u) | (low >> (u32(WIDTH) - 2u))));
  let fine = T(bitcast<signed_T>((low << 2u) ^ sign_bit_T));
  let rest = (coarse + fine * pow2_T(-WIDTH)) * (pow2_T(-WIDTH) * 1.5707963267948966);

  let small = abs_T(x) < 0.785;
  return Angle_T(select(rest, abs_T(x), small), select(u32((high + eighth) >> (u32(WIDTH) - 2u)), 0u, small));
}

// The sine of an angle, some quarter turns further on.
fn sine_T(a: Angle_T, quarters: u32) -> T {
  let z = a.rest * a.rest;
  let quadrant = a.quadrant + quarters;
  let y = select(a.rest + a.rest * z * sin_fit_T(z), 1.0 + z * (z * cos_fit_T(z) - 0.5), (quadrant & 1u) == 1u);
  return select(y, neg_T(y), (quadrant & 2u) == 2u);
}

fn sin_T(x: T) -> T {
  return select(nan_T(), sine_T(angle_T(x), select(0u, 2u, has_sign_T(x))), is_finite_T(x));
}

fn cos_T(x: T) -> T {
  return select(nan_T(), sine_T(angle_T(x), 1u), is_finite_T(x));
}

fn tan_T(x: T) -> T {
  let a = angle_T(x);
  return select(nan_T(), sine_T(a, select(0u, 2u, has_sign_T(x))) / sine_T(a, 1u), is_finite_T(x));
}

fn atan2_T(y: T, x: T) -> T {
  let steep = magnitude_T(y) > magnitude_T(x);
  let ratio = div_T(abs_T(select(y, x, steep)), abs_T(select(x, y, steep)));
  let t = select(select(ratio, T(1), magnitude_T(x) == magnitude_T(y)), T(0), is_zero_T(x) | is_zero_T(y));
  var angle = t + t * (t * t) * atan_fit_T(t * t);
  angle = select(angle, 1.5707963267948966 - angle, steep);
  angle = select(angle, 3.141592653589793 - angle, has_sign_T(x));
  return select(copysign_T(angle, y), nan_T(), unordered_T(x, y));
}

fn atan_T(x: T) -> T {
  return atan2_T(x, T(1));
}

fn asin_T(x: T) -> T {
  return atan2_T(x, sqrt_T((1.0 - x) * (1.0 + x)));
}

fn acos_T(x: T) -> T {
  return atan2_T(sqrt_T((1.0 - x) * (1.0 + x)), x);
}

//#end
