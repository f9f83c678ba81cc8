// Adds to the rank of each of some values how many entries of another, sorted
// run go before it. That merges runs that are too long to be bound together.

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
  let run = run_of(thread_index(thread, u32(THREADS)));
  for (var col = run.first; col < run.end; col++) {
    let key = key_of(get_values(run.row, col));
    var low = 0u;
    var high = params.length;
    while low < high {
      let middle = (low + high) / 2u;
      let other = key_of(get_other(run.row, middle));
      // A tie goes to the run that started out earlier.
      if select(precedes(other, key), !precedes(key, other), params.earlier != 0u) {
        low = middle + 1u;
      } else {
        high = middle;
      }
    }
    put_out(run.row, col, get_out(run.row, col) + i32(low));
  }
}
