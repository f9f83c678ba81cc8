// The first pass of a sort. Each element counts those of its block that go
// before it, and the first params.keep of each block are written out in order.

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
  let run = run_of(thread_index(thread, u32(THREADS)));
  for (var col = run.first; col < run.end; col++) {
    let block = col / u32(BLOCK);
    let x = get_values(run.row, col);
    let key = key_of(x);
    var rank = 0u;
    for (var other = block * u32(BLOCK); other < min((block + 1u) * u32(BLOCK), params.cols); other++) {
      rank += u32(goes_first(key_of(get_values(run.row, other)), key, other < col));
    }
    if rank < params.keep {
      emit(run.row, block * params.keep + rank, x, i32(params.first + col));
    }
  }
}
