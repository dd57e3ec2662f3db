// Trains a network with two inputs, one hidden layer and a logistic output, by gradient descent on
// the cross entropy. A hidden unit is (weight of x, weight of y, bias, weight in the output).

#define LANES 64

// A unit's activation z / sqrt(1 + z²), and its slope.
float2 activate(float4 unit, float2 point) {
  const float z = unit.x * point.x + unit.y * point.y + unit.z;
  const float scale = rsqrt(1.0f + z * z);
  return (float2)(z * scale, scale * scale * scale);
}

kernel void forward(global const float2* points, global const float4* units, global float* outputs,
                    int n, int hidden) {
  const int i = get_global_id(0);
  if (i >= n) return;
  const float2 point = points[i];
  float sum = 0.0f;
  for (int j = 0; j < hidden; ++j) sum += units[j].w * activate(units[j], point).x;
  outputs[i] = 1.0f / (1.0f + exp(-sum));
}

// One unit's gradient over one chunk of the samples. Activations cost less to repeat than to keep.
kernel void backward(global const float2* points, global const float* targets,
                     global const float* outputs, global const float4* units,
                     global float4* gradients, int n, int hidden, int chunk_size) {
  const int j = get_global_id(0);
  const int chunk = get_global_id(1);
  if (j >= hidden) return;
  const float4 unit = units[j];
  float4 gradient = 0.0f;
  const int end = min(n, (chunk + 1) * chunk_size);
  for (int i = chunk * chunk_size; i < end; ++i) {
    const float2 activation = activate(unit, points[i]);
    const float error = outputs[i] - targets[i];
    const float passed_back = error * unit.w * activation.y;
    gradient += (float4)(passed_back * points[i], passed_back, error * activation.x);
  }
  gradients[(size_t)chunk * hidden + j] = gradient;
}

// A group adds up one unit's gradients, and takes a step against them.
kernel void descend(global const float4* gradients, global float4* units, int hidden, int chunks,
                    float step) {
  local float4 sum[LANES];
  const int j = get_group_id(0);
  const int lane = get_local_id(0);
  sum[lane] = 0.0f;
  for (size_t chunk = lane; chunk < chunks; chunk += LANES) {
    sum[lane] += gradients[chunk * hidden + j];
  }
  for (int reach = LANES / 2; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < reach) sum[lane] += sum[lane + reach];
  }
  if (lane == 0) units[j] -= step * sum[0];
}
