// Writes the exact values of a quantised matrix, four columns at a time. With INDEXED
// each row of out names its own. Only the bands of params.entries rows are bound, from
// row params.first on; any other row is left to another dispatch, or to none.

// Returns a word whose top bit is the sign that IEEE 754 gives a weight if it is zero.
// A shader compiler need not keep the signs of zeros, so they come from the operands' bits.
fn zero_sign(header: Header, k: u32, quad: u32, i: u32) -> u32 {
  let of_scale = scale_bits(header, k).x << 16u;
  //#if OFFSET && NESTED
  return of_scale & ~header.scales.x;
  //#elif OFFSET
  return of_scale & header.scales.x;
  //#elif NESTED
  return of_scale ^ (quad << (24u - 8u * i)) ^ (header.groups.x << (24u - k / 16u % 4u * 8u));
  //#else
  return of_scale ^ (quad << (24u - 8u * i));
  //#end
}

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
  let run = run_of(thread_index(thread, u32(THREADS)));
  //#if INDEXED
  let entry = bitcast<u32>(get_index(run.row)) - params.first;
  //#else
  let entry = run.row;
  //#end
  if (entry >= params.entries) {
    return;
  }
  let start = row_start(params.first % 4u + entry);
  for (var col = run.first; col < run.end; col += 4u) {
    let k = params.b_first + col;
    let header = header_at(start, k);
    let group = group_of(header, k);
    let quad = quad_of(group, words_at(start, code_word_index(k)), k / 4u % 4u);
    //#for I in 4
    let bits_I = bitcast<u32>(weight_of(group, quad, u32(I)).x);
    let exact_I = select(bits_I, zero_sign(header, k, quad.x, u32(I)) & 0x80000000u, (bits_I << 1u) == 0u);
    //#end
    put4_out(run.row, col, vec4(exact_0, exact_1, exact_2, exact_3));
  }
}
