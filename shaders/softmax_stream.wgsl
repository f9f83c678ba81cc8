// Online softmax. A team takes a row: it sums the exponentials in one pass, and
// writes in another. Each member's pivot moves up to any element that is well
// above it. Each move shrinks the sum so far, rounding errors and all.

const headroom = 2.0;

@compute @workgroup_size(THREADS)
fn main(
  @builtin(workgroup_id) group: vec3<u32>,
  @builtin(num_workgroups) groups: vec3<u32>,
  @builtin(local_invocation_index) local: u32,
) {
  let place = place_of(group_index(group, groups) * u32(THREADS) + local);
  let first = place.member * u32(LANES);
  let stride = TEAM * u32(LANES);

  var pivot = lowest_finite();
  var extent = signed_T(0);
  var total = Pack(0.0);
  for (var start = first; start < place.end; start += stride * u32(BLOCK)) {
    var block = Pack(0.0);
    let stop = min(start + stride * u32(BLOCK), place.end);
    for (var col = start; col < stop; col += stride) {
      let x = pack_x(place.row, col);
      let peak = peak_of(x);
      extent = max(extent, extent_of(x));
      if peak > pivot + headroom {
        let shrink = weight(pivot, peak);
        total *= shrink;
        block *= shrink;
        pivot = peak;
      }
      block += weights(x, pivot);
    }
    total += block;
  }
  let top = team_top(pivot, extent, local);
  let n = normalizer(top, team_add(sum_of(total) * weight(pivot, top), local));
  for (var col = first; col < place.end; col += stride) {
    put_pack(place.row, col, normalized(pack_x(place.row, col), n));
  }
}
