// Merges pairs of sorted runs by the merge path method, and keeps the first
// params.keep entries of each result. A thread makes one stretch of a result: a
// binary search tells it how many entries before that come from the left run.

fn key_at(row: u32, col: u32) -> Key {
  return key_of(get_values(row, col));
}

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
  let task = run_of(thread_index(thread, u32(THREADS)));
  if task.first >= task.end {
    return;
  }
  let pair = (params.first + task.first) / params.stretches;
  let left = pair * 2u * params.length;
  let right = min(left + params.length, params.entries);
  let end = min(right + params.length, params.entries);
  let first = min((params.first + task.first) % params.stretches * u32(STRETCH), end - left);

  var low = first - min(first, end - right);
  var high = min(first, right - left);
  while low < high {
    let middle = (low + high) / 2u;
    if precedes(key_at(task.row, right + first - middle - 1u), key_at(task.row, left + middle)) {
      high = middle;
    } else {
      low = middle + 1u;
    }
  }

  var i = left + low;
  var j = right + first - low;
  var a = get_values(task.row, min(i, end - 1u));
  var b = get_values(task.row, min(j, end - 1u));
  for (var n = first; n < min(first + u32(STRETCH), min(params.keep, end - left)); n++) {
    let from_left = (j == end) | ((i < right) & !precedes(key_of(b), key_of(a)));
    let taken = select(j, i, from_left);
    emit(task.row, pair * params.keep + n, select(b, a, from_left), get_positions(task.row, taken));
    let next = get_values(task.row, min(taken + 1u, end - 1u));
    a = select(a, next, from_left);
    b = select(next, b, from_left);
    i += u32(from_left);
    j += u32(!from_left);
  }
}
