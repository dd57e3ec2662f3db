# The prices of European calls at several strikes, each from its own random paths.
source "monte_carlo.cl"

param int paths = 1 << 17
param int steps = 16
param int strikes = 9
param double spot = 100
param double years = 1
param double volatility = 0.25
param double rate = 0.03

require paths % 128 == 0, "paths is {paths}, and must be a multiple of 128"

let dt = years / steps
let drift = (rate - volatility * volatility / 2) * dt
let spacing = spot / strikes
let lowest = (spot + spacing) / 2

buffer double payoffs[strikes, paths / 128]

kernel simulate per group (g) {
  overwrites payoffs[row, g]
}

run {
  for i in 0..<strikes {
    let strike = lowest + i * spacing
    simulate(payoffs, {spot, strike, drift, volatility * sqrt(dt)}, steps, i) over (paths) local (128)
  }
  # A sum waits for every rank, so the sums come after all the launches.
  for i in 0..<strikes {
    let strike = lowest + i * spacing
    let price = exp(-rate * years) * sum(payoffs[i, *]) / paths
    append strike
    append price
  }
}
