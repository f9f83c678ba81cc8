// Forward substitution: overwrites x with the solution of a small lower triangular
// system. A thread has one column of one matrix. Strides wrap, so an upper triangle
// is given as a lower one that is walked backwards.

struct Params {
  first: u32,
  end: u32,
  rows: u32,
  cols: u32,
  unit: u32,  // whether the diagonal counts as ones
  t_offset: u32,
  t_batch: u32,
  t_row: u32,
  t_col: u32,
  x_offset: u32,
  x_batch: u32,
  x_row: u32,
  x_col: u32,
}

@group(0) @binding(0) var<storage, read> t: array<T>;
@group(0) @binding(1) var<storage, read_write> x: array<T>;

fn run(team: u32, lane: u32) {
  let entry = team / params.cols;
  let column = params.x_offset + entry * params.x_batch + (team % params.cols) * params.x_col;
  for (var i = 0u; i < params.rows; i++) {
    let row = params.t_offset + entry * params.t_batch + i * params.t_row;
    var value = x[column + i * params.x_row];
    for (var k = 0u; k < i; k++) {
      value -= t[row + k * params.t_col] * x[column + k * params.x_row];
    }
    if params.unit == 0u {
      value = quotient(value, t[row + i * params.t_col]);
    }
    x[column + i * params.x_row] = value;
  }
}
