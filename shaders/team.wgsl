// team_F gives every member of a team the fold, by F, of the members' values.
// Call it only in uniform control flow.

var<workgroup> slots_F: array<T, THREADS>;

fn team_F(value: T, local: u32) -> T {
  //#if TEAMS == alone
  return value;
  //#elif TEAMS == subgroup
  // The team is the whole workgroup, and each subgroup folds all of its values.
  // That assumes neither a width, nor which threads make up a subgroup.
  slots_F[local] = value;
  workgroupBarrier();
  let width = subgroupAdd(1u);
  let lane = subgroupExclusiveAdd(1u);
  var folded = slots_F[lane];
  for (var i = lane + width; i < u32(THREADS); i += width) {
    folded = F(folded, slots_F[i]);
  }
  workgroupBarrier();
  return BUILTIN(folded);
  //#else
  let member = local & (params.team - 1u);
  slots_F[local] = value;
  workgroupBarrier();
  for (var reach = params.team >> 1u; reach > 0u; reach >>= 1u) {
    if member < reach {
      slots_F[local] = F(slots_F[local], slots_F[local + reach]);
    }
    workgroupBarrier();
  }
  let folded = slots_F[local - member];
  workgroupBarrier();
  return folded;
  //#end
}
