// Functions of integers. Drivers disagree on a signed %, a zero divisor, the
// lowest value divided by -1, and a long shift, so none of those reaches them.

alias bits_i32 = u32;
alias bits_u32 = u32;
alias bits_i64 = u64;

fn lowest_i32() -> i32 {
  return bitcast<i32>(0x80000000u);
}

fn lowest_u32() -> u32 {
  return 0u;
}

fn lowest_i64() -> i64 {
  return words_to_i64(vec2(0u, 0x80000000u));
}

//#for I, T in i32 u32 i64
//#let WIDTH = I / 2 + 1 * 32

fn highest_T() -> T {
  return ~lowest_T();
}

fn neg_T(x: T) -> T {
  return bitcast<T>(bits_T(0) - bitcast<bits_T>(x));
}

fn abs_T(x: T) -> T {
  return select(x, neg_T(x), x < T(0));
}

fn sign_T(x: T) -> T {
  return T(x > T(0)) - T(x < T(0));
}

//#for F in floor ceil round trunc
fn F_T(x: T) -> T {
  return x;
}
//#end

fn relu_T(x: T) -> T {
  return max(x, T(0));
}

//#for F in min max
fn F_T(a: T, b: T) -> T {
  return F(a, b);
}
//#end

fn equal_T(a: T, b: T) -> bool {
  return a == b;
}

fn less_T(a: T, b: T) -> bool {
  return a < b;
}

fn less_equal_T(a: T, b: T) -> bool {
  return a <= b;
}

fn div_T(a: T, b: T) -> T {
  let q = bitcast<T>(bitcast<bits_T>(abs_T(a)) / max(bitcast<bits_T>(abs_T(b)), bits_T(1)));
  return select(select(q, neg_T(q), (a ^ b) < T(0)), T(0), b == T(0));
}

fn rem_T(a: T, b: T) -> T {
  return select(a - div_T(a, b) * b, T(0), b == T(0));
}

// 1 if truncation takes a / b above its floor, else 0.
fn rounds_up_T(a: T, b: T) -> T {
  return T((rem_T(a, b) != T(0)) & ((a ^ b) < T(0)));
}

fn floor_div_T(a: T, b: T) -> T {
  return div_T(a, b) - rounds_up_T(a, b);
}

fn mod_T(a: T, b: T) -> T {
  return rem_T(a, b) + b * rounds_up_T(a, b);
}

fn pow_T(base: T, power: T) -> T {
  var result = bits_T((power >= T(0)) | (abs_T(base) == T(1)));
  var square = bitcast<bits_T>(base);
  for (var left = select(power, power & T(1), power < T(0)); left != T(0); left >>= 1u) {
    result = select(result, result * square, (left & T(1)) == T(1));
    square *= square;
  }
  return bitcast<T>(result);
}

fn shift_left_T(x: T, count: T) -> T {
  let shifted = bitcast<T>(bitcast<bits_T>(x) << (u32(count) % u32(WIDTH)));
  return select(T(0), shifted, bitcast<bits_T>(count) < bits_T(WIDTH));
}

fn shift_right_T(x: T, count: T) -> T {
  return select(neg_T(T(x < T(0))), x >> (u32(count) % u32(WIDTH)), bitcast<bits_T>(count) < bits_T(WIDTH));
}

//#end
