// The loop of shaders/matvec.wgsl, for a quantised matrix. In each turn a thread takes
// 16 steps of WIDE bands: WORDS vectors of codes from each, which lie next to those of
// its neighbours. All of a turn's loads are in flight before its arithmetic.

// Without an offset, the scale can wait until a group's products are summed.
fn factors_of(group: Group, quad: vec4<u32>) -> Block {
  return Block(
    //#for I in 4
    //#if OFFSET
    weight_of(group, quad, u32(I)),
    //#else
    code_of(quad, u32(I)),
    //#end
    //#end
  );
}

fn multiply_b(tile: Tile, col: u32, lane: u32) -> Quads {
  let row = place_a(tile.batch, tile.row, 0u);
  //#for J in WIDE
  let band_J = lines_b(tile.batch, col + 4u * u32(J));
  //#end
  var sums = Quads();
  for (var step = tile.first + lane * 16u; step < tile.end; step += 16u * u32(LANES)) {
    let k = steps_b(step);
    //#for J in WIDE
    let header_J = header_at(band_J, k);
    //#for W in WORDS
    let word_J_W = words_at(band_J, code_word_index(k) + u32(W));
    //#end
    //#end
    //#for Q in 4
    let x_Q = run_a(row, steps_a(step + 4u * u32(Q)), 4u);
    //#end
    //#for J in WIDE
    let group_J = group_of(header_J, k);
    var dots_J = vec4<f32>();
    //#for Q in 4
    //#let W = Q * WORDS / 4
    dots_J = add_combination(dots_J, x_Q, factors_of(group_J, quad_of(group_J, word_J_W, u32(Q))));
    //#end
    //#if OFFSET
    sums.quad_J += dots_J;
    //#else
    sums.quad_J += group_J.scale * dots_J;
    //#end
    //#end
  }
  return sums;
}
