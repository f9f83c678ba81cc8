// Stores finished sums in the output X, through its epilogue. Whatever lies
// past the last row or column is dropped.

fn emit_X(batch: u32, row: u32, col: u32, sum: T) {
  if (row < params.rows && col < COLS) {
    put_X(batch, row, col, X_epilogue(sum, batch, row, col));
  }
}

// Takes the sums of four columns, from a multiple of four.
fn emit4_X(batch: u32, row: u32, col: u32, sums: vec4<T>) {
  //#if LANES == 4
  if (row < params.rows && col < COLS) {
    put4_X(batch, row, col, X_epilogue4(sums, batch, row, col));
  }
  //#else
  var rest = sums;
  for (var c = col; c < min(col + 4u, COLS); c++) {
    emit_X(batch, row, c, rest.x);
    rest = rest.yzwx;
  }
  //#end
}

fn emit_block_X(batch: u32, row: u32, col: u32, sums: Block) {
  var rest = sums;
  for (var r = row; r < min(row + 4u, params.rows); r++) {
    emit4_X(batch, r, col, rest.x);
    rest = rotated(rest);
  }
}
