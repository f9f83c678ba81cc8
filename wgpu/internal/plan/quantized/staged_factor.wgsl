// The functions of shaders/staged_factor.wgsl, for a quantised factor b. They
// dequantise a stage on its way into the right tile. Each thread takes STEPS steps
// of a band, which lie in one quad of codes. The depth is a whole number of stages.

struct Share_b {
  band: u32,
  quad: u32,
  layer: u32,
}

fn share_of_b(thread: u32, batch: u32, first_line: u32) -> Share_b {
  let mine = share_b(thread, u32(QUADS), u32(LAYERS));
  return Share_b(lines_b(batch, first_line + mine.x * 4u), mine.x, mine.y);
}

struct Fetched_b {
  header: Header,
  word: vec4<u32>,
}

fn fetch_stage_b(fetched: ptr<function, Fetched_b>, share: Share_b, first: u32) {
  let k = steps_b(first + share.layer * u32(STEPS));
  (*fetched).header = header_at(share.band, k);
  (*fetched).word = words_at(share.band, code_word_index(k));
}

fn store_stage_b(fetched: ptr<function, Fetched_b>, share: Share_b, first: u32, end: u32, side: u32) {
  let ahead = share.layer * u32(STEPS);
  let k = steps_b(first + ahead);
  let group = group_of((*fetched).header, k);
  let quad = quad_of(group, (*fetched).word, k / 4u % 4u) >> vec4(ahead % 4u * 8u);
  //#for N in STEPS
  tile_right[side][share.layer].steps[N][share.quad] = weight_of(group, quad, u32(N));
  //#end
}

fn copy_stage_b(share: Share_b, first: u32, end: u32) {
  var fetched: Fetched_b;
  fetch_stage_b(&fetched, share, first);
  store_stage_b(&fetched, share, first, end, 0u);
}
