// Sets each element of out to an expression of the inputs.

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
  //#if TILED
  let run = tiled_run_of(thread_index(thread, u32(THREADS)));
  //#else
  let run = run_of(thread_index(thread, u32(THREADS)));
  //#end
  for (var col = run.first; col < run.end; col += u32(LANES)) {
    //#if LANES == 4
    put4_out(run.row, col, value4(run.row, col));
    //#else
    put_out(run.row, col, value(run.row, col));
    //#end
  }
}
