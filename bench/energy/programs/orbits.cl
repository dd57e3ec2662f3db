// An ensemble of Lorenz's system, stepped by the midpoint rule in doubles.
double3 slope(double3 p) { return (double3)(10 * (p.y - p.x), p.x * (28 - p.z) - p.y, p.x * p.y - 8.0 / 3 * p.z); }

kernel void follow(global double4* states, int steps) {
  double3 p = states[get_global_id(0)].xyz;
  for (int step = 0; step < steps; ++step) p += 0.005 * slope(p + 0.0025 * slope(p));
  states[get_global_id(0)].xyz = p;
}
