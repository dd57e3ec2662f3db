// For each query, the nearest of all the sites. Of sites that are equally near, the first wins.
kernel void find_nearest(global const float2* sites, global const float2* queries,
                         global int* nearest, int site_count, int query_count) {
  const int i = get_global_id(0);
  if (i >= query_count) return;
  const float2 query = queries[i];
  float least = INFINITY;
  int best = 0;
  for (int j = 0; j < site_count; ++j) {
    const float2 apart = sites[j] - query;
    const float squared = apart.x * apart.x + apart.y * apart.y;
    if (squared < least) {
      least = squared;
      best = j;
    }
  }
  nearest[i] = best;
}
