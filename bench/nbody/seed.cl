// Bodies at rest, strewn through a unit cube, with a mass of 1 in all.
kernel void seed(global float4* position, global float4* velocity, int n) {
  const uint i = get_global_id(0);
  uint3 mixed = (uint3)(2654435761u, 2246822519u, 3266489917u) * (i + 1);
  mixed = (mixed ^ mixed >> 15) * 668265263u;
  position[i] = (float4)(convert_float3(mixed >> 8) * 0x1p-24f, 1.0f / n);
  velocity[i] = (float4)(0.0f);
}
