// The dtypes that are smaller than a word. Decoding takes an element's bits to
// its wide value, encoding rounds or wraps a wide value to those bits, and
// round does both. All agree bit for bit with package dtype.

// Rounds to nearest even in integers: pack2x16float may truncate, and is
// undefined past the largest half. Overflow is the first pattern past the
// largest finite value.
fn encode_float(x: f32, exponent_bits: u32, fraction_bits: u32, overflow: u32, nan: u32) -> u32 {
  let bits = bitcast<u32>(x);
  let magnitude = bits & 0x7fffffffu;
  let exponent = i32(magnitude >> 23u) - 128 + i32(1u << (exponent_bits - 1u));
  // A subnormal result keeps the least exponent, and slides right instead.
  let drop = min(23u - fraction_bits + u32(max(1 - exponent, 0)), 31u);
  let significand = (bits & 0x7fffffu) | 0x800000u;
  let rounded = shift_to_even(significand, drop) + (u32(max(exponent, 1) - 1) << fraction_bits);
  let sign = (bits >> 31u) << (exponent_bits + fraction_bits);
  return sign | select(min(rounded, overflow), nan, magnitude > 0x7f800000u);
}

fn shift_to_even(bits: u32, drop: u32) -> u32 {
  return (bits + (1u << (drop - 1u)) - 1u + ((bits >> drop) & 1u)) >> drop;
}

fn decode_f16(bits: u32) -> f32 {
  return unpack2x16float(bits).x;
}

fn encode_f16(x: f32) -> u32 {
  return encode_float(x, 5u, 10u, 0x7c00u, 0x7e00u);
}

fn decode_bf16(bits: u32) -> f32 {
  return bitcast<f32>(bits << 16u);
}

fn encode_bf16(x: f32) -> u32 {
  let bits = bitcast<u32>(x);
  return select(shift_to_even(bits, 16u), ((bits >> 16u) & 0x8000u) | 0x7fc0u, is_nan_f32(x));
}

// Not by way of a half: some GPUs flush subnormal halves, which would lose every
// value below 1/64.
fn decode_f8e4m3fn(bits: u32) -> f32 {
  let magnitude = bits & 0x7fu;
  let normal = (magnitude << 20u) + ((127u - 7u) << 23u);
  let finite = select(normal, bitcast<u32>(f32(magnitude) * pow2_f32(-9)), magnitude < 8u);
  let wide = select(finite, 0x7fc00000u, magnitude == 0x7fu);
  return bitcast<f32>(wide | ((bits & 0x80u) << 24u));
}

fn encode_f8e4m3fn(x: f32) -> u32 {
  return encode_float(x, 4u, 3u, 0x7fu, 0x7fu);
}

fn decode_f8e5m2(bits: u32) -> f32 {
  return decode_f16(bits << 8u);
}

fn encode_f8e5m2(x: f32) -> u32 {
  return encode_float(x, 5u, 2u, 0x7cu, 0x7eu);
}

fn decode_i8(bits: u32) -> i32 {
  return bitcast<i32>(bits << 24u) >> 24u;
}

fn encode_i8(x: i32) -> u32 {
  return bitcast<u32>(x) & 0xffu;
}

fn decode_u8(bits: u32) -> u32 {
  return bits;
}

fn encode_u8(x: u32) -> u32 {
  return x & 0xffu;
}

fn decode_bool(bits: u32) -> u32 {
  return min(bits, 1u);
}

fn encode_bool(x: u32) -> u32 {
  return x & 1u;
}

// Elements that are only moved.
//#for F in decode encode
fn F_raw(bits: u32) -> u32 {
  return bits;
}
//#end

//#for D in f16 bf16 f8e4m3fn f8e5m2
fn round_D(x: f32) -> f32 {
  return decode_D(encode_D(x));
}
//#end

fn round_i8(x: i32) -> i32 {
  return decode_i8(encode_i8(x));
}

//#for D in u8 bool
fn round_D(x: u32) -> u32 {
  return encode_D(x);
}
//#end
