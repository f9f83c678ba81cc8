// LU with partial pivoting of the columns [start, stop) of each matrix, in place. It
// exchanges whole rows. For an update the team stands in rows of `across` threads.

struct Params {
  first: u32,
  end: u32,
  rows: u32,
  cols: u32,
  start: u32,
  stop: u32,
  across: u32,
}

@group(0) @binding(0) var<storage, read_write> a: array<T>;
@group(0) @binding(1) var<storage, read_write> order: array<i32>;  // of each matrix's rows
@group(0) @binding(2) var<storage, read_write> signs: array<T>;  // of each order

struct Pivot {
  row: u32,
  value: T,
}

//#if TEAM > 1
var<workgroup> best_rows: array<u32, TEAM>;
var<workgroup> best_values: array<T, TEAM>;
//#end

// The first element of the greatest magnitude in column j, from the diagonal down.
fn find_pivot(base: u32, j: u32, lane: u32) -> Pivot {
  var best = Pivot(j, T(0));
  for (var i = j + lane; i < params.rows; i += u32(TEAM)) {
    let x = a[base + i * params.cols + j];
    if magnitude(x) > magnitude(best.value) {
      best = Pivot(i, x);
    }
  }
  //#if TEAM > 1
  best_rows[lane] = best.row;
  best_values[lane] = best.value;
  workgroupBarrier();
  for (var gap = u32(TEAM) / 2u; gap > 0u; gap /= 2u) {
    if lane < gap {
      let rival = Pivot(best_rows[lane + gap], best_values[lane + gap]);
      let ties = magnitude(rival.value) == magnitude(best.value);
      if (magnitude(rival.value) > magnitude(best.value)) | (ties & (rival.row < best.row)) {
        best = rival;
        best_rows[lane] = best.row;
        best_values[lane] = best.value;
      }
    }
    workgroupBarrier();
  }
  best = Pivot(best_rows[0], best_values[0]);
  workgroupBarrier();  // before the next column's are stored
  //#end
  return best;
}

fn exchange_rows(team: u32, i: u32, j: u32, lane: u32) {
  let x = team * params.rows + i;
  let y = team * params.rows + j;
  for (var c = lane; c < params.cols; c += u32(TEAM)) {
    let element = a[x * params.cols + c];
    a[x * params.cols + c] = a[y * params.cols + c];
    a[y * params.cols + c] = element;
  }
  if lane == 0u {
    let row = order[x];
    order[x] = order[y];
    order[y] = row;
    signs[team] = -signs[team];
  }
}

fn run(team: u32, lane: u32) {
  let cols = params.cols;
  let base = team * params.rows * cols;
  if params.start == 0u {
    for (var i = lane; i < params.rows; i += u32(TEAM)) {
      order[team * params.rows + i] = i32(i);
    }
    if lane == 0u {
      signs[team] = T(1);
    }
  }
  for (var j = params.start; j < params.stop; j++) {
    let pivot = find_pivot(base, j, lane);
    meet();
    if pivot.row != j {
      exchange_rows(team, j, pivot.row, lane);
    }
    meet();
    if magnitude(pivot.value) != bits(0) {
      for (var i = j + 1u + lane; i < params.rows; i += u32(TEAM)) {
        a[base + i * cols + j] = quotient(a[base + i * cols + j], pivot.value);
      }
    }
    meet();
    for (var c = j + 1u + lane % params.across; c < params.stop; c += params.across) {
      let u = a[base + j * cols + c];
      for (var i = j + 1u + lane / params.across; i < params.rows; i += u32(TEAM) / params.across) {
        a[base + i * cols + c] -= a[base + i * cols + j] * u;
      }
    }
    meet();
  }
}
