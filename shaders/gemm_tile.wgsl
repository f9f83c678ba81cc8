// Shares a product among the threads, or the workgroups, of a dispatch.

// The corner of a tile of the output, and the range of the depth to sum over.
struct Tile {
  batch: u32,
  row: u32,
  col: u32,
  first: u32,
  end: u32,
}

// Tiles are numbered column by column in bands of BAND rows of tiles, so those
// that run together share their operands in the cache. Past the last tile,
// batch is at least params.batches.
fn tile_of(index: u32) -> Tile {
  let down = (params.rows - 1u) / u32(TILE_ROWS) + 1u;
  let across = (params.cols - 1u) / u32(TILE_COLS) + 1u;
  let batch = index / (down * across);
  let place = index - batch * down * across;
  //#if BAND == 1
  let row = place / across;
  let col = place - row * across;
  //#else
  let top = place / (u32(BAND) * across) * u32(BAND);
  let height = min(u32(BAND), down - top);
  let row = top + (place - top * across) % height;
  let col = (place - top * across) / height;
  //#end
  //#if SLICED
  // The slices of split-K are the outermost axis of the batch.
  let first = batch / params.slice_batches * params.slice_depth;
  let end = min(first + params.slice_depth, params.depth);
  //#else
  let first = 0u;
  let end = params.depth;
  //#end
  return Tile(batch, row * u32(TILE_ROWS), col * u32(TILE_COLS), first, end);
}

//#let BLOCKS = HIGH * WIDE
alias Sums = array<Block, BLOCKS>;

// Stores a thread's HIGH×WIDE blocks, whose corners lie gap apart.
fn emit_sums(batch: u32, row: u32, col: u32, gap: vec2<u32>, sums: ptr<function, Sums>) {
  //#if UNROLLED
  //#for I in HIGH
  //#for K, C in x y z w
  //#for J in WIDE
  //#let N = I * WIDE + J
  emit4_d(batch, row + u32(I) * gap.x + u32(K), col + u32(J) * gap.y, (*sums)[N].C);
  //#end
  //#end
  //#end
  //#else
  // One copy of the epilogue serves every block. The switch picks each without
  // indexing, which would move all of them out of registers.
  for (var n = 0u; n < u32(BLOCKS); n++) {
    var chosen = (*sums)[0];
    switch (n) {
      //#for N in BLOCKS
      //#if N > 0
      case u32(N): { chosen = (*sums)[N]; }
      //#end
      //#end
      default: {}
    }
    emit_block_d(batch, row + n / u32(WIDE) * gap.x, col + n % u32(WIDE) * gap.y, chosen);
  }
  //#end
}
