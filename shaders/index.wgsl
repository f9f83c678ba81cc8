// Gathers from a table into list, or scatters from list into a table. Only the
// entries [params.first, params.first + params.entries) of the table are bound;
// a position outside them is left to another dispatch, or to none if its index
// was out of range. With 4 LANES the columns of a row share their index.

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
  let run = run_of(thread_index(thread, u32(THREADS)));
  for (var col = run.first; col < run.end; col += u32(LANES)) {
    let entry = bitcast<u32>(position(run.row, col)) - params.first;
    if entry < params.entries {
      let p = at_table(run.row, col) + entry * params.entry_stride;
      //#if MOVE == gather && LANES == 4
      put4_list(run.row, col, load4_table(p));
      //#elif MOVE == gather
      put_list(run.row, col, load_table(p));
      //#elif MOVE == scatter && LANES == 4
      store4_table(p, get4_list(run.row, col));
      //#elif MOVE == scatter
      store_table(p, get_list(run.row, col));
      //#elif LANES == 4
      store4_table(p, load4_table(p) + get4_list(run.row, col));
      //#else
      store_table(p, load_table(p) + get_list(run.row, col));
      //#end
    }
  }
}
