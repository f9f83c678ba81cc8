// The order of a sort. Keys are unsigned words, so every adapter can compare
// values of any dtype.

//#if D == f64 || D == i64
alias Key = vec2<u32>;

fn ascending_key(x: T) -> Key {
  let w = WORDS;
  //#if D == f64
  let magnitude = vec2(w.x, w.y & 0x7fffffffu);
  let key = select(magnitude, negate_words(magnitude), w.y >= 0x80000000u) ^ vec2(0u, 0x80000000u);
  return select(key, vec2(0xffffffffu), precedes(vec2(0u, 0x7ff00000u), magnitude));
  //#else
  return w ^ vec2(0u, 0x80000000u);
  //#end
}

fn precedes(a: Key, b: Key) -> bool {
  return (a.y < b.y) | ((a.y == b.y) & (a.x < b.x));
}
//#else
alias Key = u32;

fn ascending_key(x: T) -> Key {
  //#if D == f32
  return select(bitcast<u32>(rank_f32(x)) ^ 0x80000000u, 0xffffffffu, is_nan_f32(x));
  //#elif D == i32
  return bitcast<u32>(x) ^ 0x80000000u;
  //#else
  return x;
  //#end
}

fn precedes(a: Key, b: Key) -> bool {
  return a < b;
}
//#end

fn key_of(x: T) -> Key {
  return ascending_key(x) ^ Key(params.reverse);
}

// Writes an entry of the next pass's input. The last pass needs no values.
fn emit(row: u32, col: u32, x: T, position: i32) {
  put_out(row, col, position);
  //#if !LAST
  put_sorted(row, col, x);
  //#end
}
