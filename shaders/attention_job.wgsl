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

fn score_of(product: f32, batch: u32, query: u32, key: u32, limit: u32) -> f32 {
  let scaled = product * params.scale;
  //#if MASK == bool
  return select(lowest_f32(), scaled, (key < limit) & (get_mask(batch, query, key) != 0u));
  //#elif MASK == f32
  return select(lowest_f32(), scaled + get_mask(batch, query, key), key < limit);
  //#else
  return select(lowest_f32(), scaled, key < limit);
  //#end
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
