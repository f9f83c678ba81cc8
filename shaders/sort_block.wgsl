// The first pass of a sort. A thread holds a block in registers, compares every
// pair, and writes the first params.keep entries in order.

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
  let task = run_of(thread_index(thread, u32(THREADS)));
  if task.first >= task.end {
    return;
  }
  let start = task.first * u32(BLOCK);
  let count = min(params.entries - start, u32(BLOCK));

  // Past the end of the row are keys that nothing comes after.
  //#for I in BLOCK
  let x_I = get_values(task.row, start + min(u32(I), count - 1u));
  let key_I = select(~Key(0u), key_of(x_I), u32(I) < count);
  var rank_I = u32(I);
  //#for J in I
  let swap_I_J = u32(precedes(key_I, key_J));
  rank_I -= swap_I_J;
  rank_J += swap_I_J;
  //#end
  //#end

  let keep = min(params.keep, count);
  //#for I in BLOCK
  if rank_I < keep {
    emit(task.row, task.first * params.keep + rank_I, x_I, i32(params.first + start + u32(I)));
  }
  //#end
}
