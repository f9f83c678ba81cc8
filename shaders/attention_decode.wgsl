// Attention for one query, as in decoding, where the work is reading the cache.
// A workgroup is TEAMS teams of eight threads. In each turn a team takes four keys,
// and its threads read their rows side by side: each multiplies an eighth of the
// depth, and sums WIDE quads of the values' columns. Each team keeps its own
// online softmax, and the teams are joined at the end.

// Two SIDES are used in turn, so that one barrier serves each exchange.
var<workgroup> exchange: array<array<array<vec4<f32>, 8>, TEAMS>, SIDES>;

// Returns a side that is safe to write, after one has been read.
fn next_side(side: u32) -> u32 {
  //#if SIDES == 2
  return 1u - side;
  //#else
  workgroupBarrier();
  return 0u;
  //#end
}

// Returns a lane's part of the query's products with four keys. The loads of a
// turn are all in flight together; those past the depth repeat the first.
fn products_of(job: Job, key: u32, lane: u32) -> vec4<f32> {
  let query = place_q(job.batch, job.query, 0u);
  let keys = lines_k(job.batch, key);
  var products = vec4(0.0);
  for (var d = lane * 4u; d < params.depth; d += 32u * u32(UNROLL)) {
    //#for U in UNROLL
    let within_U = d + 32u * u32(U) < params.depth;
    let d_U = select(d, d + 32u * u32(U), within_U);
    let q_U = run_q(query, steps_q(d_U), params.depth - d_U);
    let k_U = block_k(keys, steps_k(d_U), params.depth - d_U);
    //#end
    //#for U in UNROLL
    products = select(products, add_combination(products, q_U, k_U), within_U);
    //#end
  }
  return products;
}

// Zeroes the values of hidden keys, since a weight of 0 would not stop a NaN.
fn shown(values: Block, hidden: vec4<bool>) -> Block {
  return Block(
    //#for C in x y z w
    select(values.C, vec4(0.0), hidden.C),
    //#end
  );
}

fn sum_of_teams(side: u32, lane: u32) -> vec4<f32> {
  var sum = exchange[side][0][lane];
  //#for I in TEAMS - 1
  //#let TEAM = I + 1
  sum += exchange[side][TEAM][lane];
  //#end
  return sum;
}

@compute @workgroup_size(THREADS)
fn main(
  @builtin(workgroup_id) group: vec3<u32>,
  @builtin(num_workgroups) groups: vec3<u32>,
  @builtin(local_invocation_index) thread: u32,
) {
  var job = job_of(group_index(group, groups));
  if (job.entry >= params.entries) {
    return;
  }
  //#let TURN = TEAMS * 4
  //#if LIMIT && SLICED
  // The slices share the keys that the query sees, not the whole of a cache.
  job.end = params.keys;
  let seen = limit_of(job, job.query);
  let span = (seen / (params.entries / params.batches * u32(TURN)) + 1u) * u32(TURN);
  job.first = job.entry / params.batches * span;
  let end = min(job.first + span, seen);
  //#else
  let end = limit_of(job, job.query);
  //#end
  let team = thread / 8u;
  let lane = thread % 8u;
  let col = job.col + lane * 4u;
  //#for J in WIDE
  let cols_J = lines_v(job.batch, col + 32u * u32(J));
  var sums_J = vec4(0.0);
  //#end

  var peak = lowest_peak();
  var total = 0.0;
  var side = 0u;
  for (var first = job.first; first < end; first += u32(TURN)) {
    let key = first + team * 4u;
    //#for J in WIDE
    let values_J = block_v(cols_J, steps_v(key), 4u);
    //#end
    exchange[side][team][lane] = products_of(job, key, lane);
    workgroupBarrier();
    var products = vec4(0.0);
    //#for LANE in 8
    products += exchange[side][team][LANE];
    //#end
    side = next_side(side);

    let scores = scores_of(products, job.batch, job.query, key, end);
    let higher = max(peak, largest(scores));
    let fade = weight_of(peak, higher);
    let weights = weights_of(scores, vec4(higher));
    peak = higher;
    total = total * fade + dot(weights, vec4(1.0));
    //#for J in WIDE
    sums_J = add_combination(sums_J * fade, weights, shown(values_J, are_hidden(scores)));
    //#end
  }

  exchange[side][team][lane] = vec4(peak, total, 0.0, 0.0);
  workgroupBarrier();
  var highest = peak;
  //#for TEAM in TEAMS
  let stats_TEAM = exchange[side][TEAM][0].xy;
  highest = max(highest, stats_TEAM.x);
  //#end
  total = 0.0;
  //#for TEAM in TEAMS
  total += stats_TEAM.y * weight_of(stats_TEAM.x, highest);
  //#end
  let scale = weight_of(peak, highest);
  var mine = vec4(0.0);
  //#for J in WIDE
  side = next_side(side);
  exchange[side][team][lane] = sums_J * scale;
  workgroupBarrier();
  if (team == u32(J)) {
    mine = sum_of_teams(side, lane);
  }
  //#end
  if (team < u32(WIDE)) {
    emit(job, job.query, col + 32u * team, Attended(mine, highest, total));
  }
}
