# The prices of European calls, each from a binomial tree.
source "binomial.cl"

param int n = 4096
param int steps = 512
param float rate = 0.03

buffer float4 options[n]
buffer float prices[n]

kernel fold_tree per group (i) {
  reads      options[i]
  overwrites prices[i]
}

run {
  load options
  fold_tree(options, prices, steps, rate, local(steps + 1), local(steps + 1)) groups (n) local (64)
  store prices
}
