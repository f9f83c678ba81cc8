// What both attention kernels need: a workgroup's share of the work, its
// scores' mask and limit, and its output.

// QUERIES queries of one batch entry, their keys in [first, end), and COLUMNS
// columns of the output. An entry is a slice of the keys and a batch entry.
struct Job {
  entry: u32,
  batch: u32,
  query: u32,
  col: u32,
  first: u32,
  end: u32,
}

fn job_of(index: u32) -> Job {
  let down = (params.rows - 1u) / u32(QUERIES) + 1u;
  let across = (params.cols - 1u) / u32(COLUMNS) + 1u;
  let entry = index / (down * across);
  // Causal queries see more keys the later they are, so the last start first.
  let query = (down - 1u - index / across % down) * u32(QUERIES);
  let first = entry / params.batches * params.span;
  let end = min(first + params.span, params.keys);
  return Job(entry, entry % params.batches, query, index % across * u32(COLUMNS), first, end);
}

// Returns where the keys that a query sees in this job end.
fn limit_of(job: Job, query: u32) -> u32 {
  //#if LIMIT
  let limit = max(u32(max(get_limit(job.batch, query), 0)), params.first_key) - params.first_key;
  return select(0u, min(limit, job.end), query < params.rows);
  //#else
  return job.end;
  //#end
}

//#if MASK == bool
fn mask_shows(mask: u32) -> bool {
  return mask != 0u;
}
//#elif MASK == f32
fn mask_shows(mask: f32) -> bool {
  return bitcast<u32>(mask) != 0xff800000u; // -Inf
}
//#end

fn sees(batch: u32, query: u32, key: u32, limit: u32) -> bool {
  //#if MASK == none
  return key < limit;
  //#else
  return (key < limit) & mask_shows(get_mask(batch, query, key));
  //#end
}

// Turns a query's products with four keys into scores.
fn scores_of(products: vec4<f32>, batch: u32, query: u32, key: u32, limit: u32) -> vec4<f32> {
  var scores = products * params.scale;
  var seen = vec4(key) + vec4(0u, 1u, 2u, 3u) < vec4(limit);
  //#if MASK != none
  let mask = get4_mask(batch, query, key);
  seen &= vec4(mask_shows(mask.x), mask_shows(mask.y), mask_shows(mask.z), mask_shows(mask.w));
  //#end
  //#if MASK == f32
  // A mask of the lowest finite number is common, and hides nothing by itself.
  scores = select(scores + mask, vec4(lowest_peak()), are_hidden(scores + mask));
  //#end
  return select(vec4(hidden_score()), scores, seen);
}

fn emit(job: Job, query: u32, col: u32, part: Attended) {
  //#if SLICED
  emit4_d(job.entry, query, col, part.sums);
  if (col == 0u && query < params.rows) {
    put_stats(job.entry, query, 0u, part.peak);
    put_stats(job.entry, query, 1u, part.total);
  }
  //#else
  emit4_d(job.entry, query, col, attended_mean(part));
  //#end
}
