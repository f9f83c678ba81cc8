// Where a thread stands when teams of threads each take one part of a row. The
// TEAM members of a team are SPACING threads apart in one workgroup. A team past
// the last part has no columns, but must still reach every barrier.
struct Place {
  row: u32,
  part: u32,
  member: u32,
  first: u32,
  end: u32,
}

fn place_of(thread: u32) -> Place {
  let team = thread / (SPACING * TEAM) * SPACING + thread % SPACING;
  //#if ACROSS
  // Neighbouring rows are closer in memory than neighbouring parts.
  let row = team % params.rows;
  let part = team / params.rows;
  //#else
  let row = team / params.parts;
  let part = team % params.parts;
  //#end
  let first = part * params.span;
  let exists = (row < params.rows) & (part < params.parts);
  return Place(row, part, thread / SPACING % TEAM, first, select(0u, min(first + params.span, params.cols), exists));
}
