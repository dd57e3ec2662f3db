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

buffer double payoffs[paths / 128]

kernel simulate per group (g) {
  overwrites payoffs[g]
}

run {
  for i in 0..<strikes {
    let strike = spot * (0.5 + (i + 0.5) / strikes)
    simulate(payoffs, {spot, strike, drift, volatility * sqrt(dt)}, steps, i) over (paths) local (128)
    let price = exp(-rate * years) * sum(payoffs) / paths
    append strike
    append price
  }
}
