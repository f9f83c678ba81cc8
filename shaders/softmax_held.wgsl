// Softmax of rows held in registers, PACKS to a thread. The PASS is one of:
//
//   whole      a team holds a row, finds its top and its sum, and writes
//   summarize  a team holds a part of a row, and stores the part's top and sum
//   finish     a team merges those of all the row's parts, and writes its own part

@compute @workgroup_size(THREADS)
fn main(
  @builtin(workgroup_id) group: vec3<u32>,
  @builtin(num_workgroups) groups: vec3<u32>,
  @builtin(local_invocation_index) local: u32,
) {
  let place = place_of(group_index(group, groups) * u32(THREADS) + local);
  //#for I in PACKS
  let x_I = pack_x(place, u32(I));
  //#end

  var pivot = lowest_finite();
  var extent = signed_T(0);
  var share = T(0);
  //#if PASS == finish
  for (var part = place.member; part < params.parts; part += TEAM) {
    pivot = max(pivot, get_summaries(summary_at(place.row, part, 0u)));
  }
  let top = team_top(pivot, extent, local);
  for (var part = place.member; part < params.parts; part += TEAM) {
    let part_top = get_summaries(summary_at(place.row, part, 0u));
    share += get_summaries(summary_at(place.row, part, 1u)) * weight(part_top, top);
  }
  //#else
  //#for I in PACKS
  pivot = max(pivot, peak_of(x_I));
  extent = max(extent, extent_of(x_I));
  //#end
  let top = team_top(pivot, extent, local);
  //#for I in PACKS
  let weights_I = weights(x_I, top);
  share += sum_of(masked(place, u32(I), weights_I));
  //#end
  //#end
  let sum = team_add(share, local);

  //#if PASS == summarize
  if place.member == 0u && place.end > 0u {
    put_summaries(summary_at(place.row, place.part, 0u), top);
    put_summaries(summary_at(place.row, place.part, 1u), sum);
  }
  //#else
  let n = normalizer(top, sum);
  //#for I in PACKS
  //#if PASS == whole && !LOG
  put_pack(place, u32(I), weights_I * n.factor);
  //#else
  put_pack(place, u32(I), normalized(x_I, n));
  //#end
  //#end
  //#end
}
