// The gradient of a softmax, from its result y and that result's gradient g. A
// team takes a row: it sums in one pass, and writes in another.

@compute @workgroup_size(THREADS)
fn main(
  @builtin(workgroup_id) group: vec3<u32>,
  @builtin(num_workgroups) groups: vec3<u32>,
  @builtin(local_invocation_index) local: u32,
) {
  let place = place_of(group_index(group, groups) * u32(THREADS) + local);
  let first = place.member * u32(LANES);
  let stride = TEAM * u32(LANES);

  var total = Pack(0.0);
  for (var start = first; start < place.end; start += stride * u32(BLOCK)) {
    var block = Pack(0.0);
    let stop = min(start + stride * u32(BLOCK), place.end);
    for (var col = start; col < stop; col += stride) {
      //#if LOG
      block += pack_g(place.row, col);
      //#else
      block += pack_g(place.row, col) * pack_y(place.row, col);
      //#end
    }
    total += block;
  }
  let sum = team_add(sum_of(total), local);
  for (var col = first; col < place.end; col += stride) {
    let y = pack_y(place.row, col);
    let g = pack_g(place.row, col);
    //#if !LOG
    put_pack(place.row, col, y * (g - sum));
    //#elif LANES == 4
    put_pack(place.row, col, g - Pack(exp_T(y.x), exp_T(y.y), exp_T(y.z), exp_T(y.w)) * sum);
    //#else
    put_pack(place.row, col, g - exp_T(y) * sum);
    //#end
  }
}
