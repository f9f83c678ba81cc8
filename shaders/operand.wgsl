// Access to one operand X, whose elements have dtype D and values type T.
// Kernels address it by coordinates (get, put) or by position (load, store).
// The forms that end in 4 take four neighbours along the last axis, from a
// multiple of four. A HALF is an input that is bound as the adapter's own f16.

fn at_X(COORDS) -> u32 {
  return POSITION;
}

fn get_X(COORDS) -> T {
  return load_X(at_X(ARGS));
}

fn get4_X(COORDS) -> vec4<T> {
  return load4_X(at_X(ARGS));
}

fn put_X(COORDS, value: T) {
  store_X(at_X(ARGS), value);
}

fn put4_X(COORDS, value: vec4<T>) {
  store4_X(at_X(ARGS), value);
}

//#if !IOTA
@group(0) @binding(BINDING) var<storage, ACCESS> buffer_X: array<CELL>;
//#end

// A cell is an element of the buffer's array, as it is stored. A kernel that
// fetches ahead keeps cells, since to unpack one is to wait for it.
alias Cell_X = CELL;

// Returns the cell that holds position p of an input.
fn cell_X(p: u32) -> Cell_X {
  //#if VECTOR
  return buffer_X[p >> 2u];
  //#elif SIZE >= 4 || HALF
  return buffer_X[p];
  //#else
  //#let SHARE = 4 / SIZE
  return buffer_X[p / u32(SHARE)];
  //#end
}

// Returns the value at position p, from its cell or, if packed, its word.
//#if SIZE >= 4 || HALF
fn unpack_X(cell: Cell_X, p: u32) -> T {
  //#if HALF
  return f32(cell);
  //#else
  return cell;
  //#end
}
//#else
fn unpack_X(word: u32, p: u32) -> T {
  //#if SIZE == 2
  return decode_D((word >> ((p & 1u) * 16u)) & 0xffffu);
  //#else
  return decode_D((word >> ((p & 3u) * 8u)) & 0xffu);
  //#end
}
//#end

// Returns the four values in a cell of an operand that is bound as vectors.
fn unpack4_X(w: Cell_X) -> vec4<T> {
  //#if SIZE == 4
  return w;
  //#elif HALF
  return vec4<f32>(w);
  //#elif D == f16
  return vec4(unpack2x16float(w.x), unpack2x16float(w.y));
  //#elif SIZE == 2
  return vec4(decode_D(w.x & 0xffffu), decode_D(w.x >> 16u), decode_D(w.y & 0xffffu), decode_D(w.y >> 16u));
  //#else
  return vec4(decode_D(w & 0xffu), decode_D((w >> 8u) & 0xffu), decode_D((w >> 16u) & 0xffu), decode_D(w >> 24u));
  //#end
}

fn load_X(p: u32) -> T {
  //#if IOTA
  return bitcast<T>(p);
  //#elif HALF && VECTOR
  return f32(buffer_X[p >> 2u][p & 3u]);
  //#elif HALF
  return f32(buffer_X[p]);
  //#elif SIZE >= 4 && VECTOR
  return buffer_X[p >> 2u][p & 3u];
  //#elif SIZE >= 4
  return buffer_X[p];
  //#elif SIZE == 2
  return unpack_X(word_X(p >> 1u), p);
  //#else
  return unpack_X(word_X(p >> 2u), p);
  //#end
}

fn word_X(w: u32) -> u32 {
  //#if VECTOR && SIZE == 2
  return buffer_X[w >> 1u][w & 1u];
  //#elif VECTOR || ACCESS == read
  return buffer_X[w];
  //#else
  return atomicLoad(&buffer_X[w]);
  //#end
}

fn load4_X(p: u32) -> vec4<T> {
  //#if STEP == 0u
  return vec4(load_X(p));
  //#elif !VECTOR
  return vec4(load_X(p), load_X(p + STEP), load_X(p + 2u * STEP), load_X(p + 3u * STEP));
  //#else
  return unpack4_X(cell_X(p));
  //#end
}

// An output that is bound as vectors has no store of one element: a write to a
// component may touch the whole vector.
//#if !VECTOR
fn store_X(p: u32, value: T) {
  //#if SIZE >= 4
  buffer_X[p] = value;
  //#else
  // Other invocations may be writing the rest of the word.
  //#let BITS = SIZE * 8
  //#let SHARE = 4 / SIZE
  let shift = (p % u32(SHARE)) * u32(BITS);
  atomicAnd(&buffer_X[p / u32(SHARE)], ~(((1u << u32(BITS)) - 1u) << shift));
  atomicOr(&buffer_X[p / u32(SHARE)], encode_D(value) << shift);
  //#end
}
//#end

fn store4_X(p: u32, v: vec4<T>) {
  //#if !VECTOR
  //#for I, C in x y z w
  store_X(p + u32(I) * STEP, v.C);
  //#end
  //#elif SIZE == 4
  buffer_X[p >> 2u] = v;
  //#elif SIZE == 2
  buffer_X[p >> 2u] = vec2(encode_D(v.x) | (encode_D(v.y) << 16u), encode_D(v.z) | (encode_D(v.w) << 16u));
  //#else
  buffer_X[p >> 2u] = encode_D(v.x) | (encode_D(v.y) << 8u) | (encode_D(v.z) << 16u) | (encode_D(v.w) << 24u);
  //#end
}
