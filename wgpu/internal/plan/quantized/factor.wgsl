// The functions of shaders/factor.wgsl, for a quantised factor b. Four lines are a
// band, and the depth of a dispatch starts at column params.b_first.

fn lines_b(batch: u32, first: u32) -> u32 {
  return row_start(first & ~3u);
}

fn steps_b(first: u32) -> u32 {
  return params.b_first + first;
}

// Returns four steps of four lines: row i of the block is step i of each line.
fn block_b(band: u32, k: u32, left: u32) -> Block {
  let group = group_of(header_at(band, k), k);
  let quad = quad_of(group, words_at(band, code_word_index(k)), k / 4u % 4u);
  return Block(
    //#for I in 4
    weight_of(group, quad, u32(I)),
    //#end
  );
}

fn place_b(batch: u32, which: u32, k: u32) -> vec2<u32> {
  return vec2(which, steps_b(k));
}

fn fetch_b(place: vec2<u32>) -> f32 {
  let band = lines_b(0u, place.x);
  let k = place.y;
  let group = group_of(header_at(band, k), k);
  let weights = weight_of(group, quad_of(group, words_at(band, code_word_index(k)), k / 4u % 4u), k % 4u);
  return weights[place.x % 4u];
}

fn share_b(thread: u32, wide: u32, deep: u32) -> vec2<u32> {
  return vec2(thread / deep, thread % deep);
}
