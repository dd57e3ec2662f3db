source "options.cl"
param int n
param int steps
buffer float4 uniform[n]
buffer float2 prices[n]
run {
  load uniform
  for step in 0..<steps { price(uniform, prices) over (n) local (256) }
}
