// Black and Scholes's prices of a call and a put, at several volatilities.
float normal_below(float x) { return 0.5f * erfc(-x * M_SQRT1_2_F); }

kernel void price(global const float4* terms, global float2* prices) {
  const int i = get_global_id(0);
  const float spot = 50 + 100 * terms[i].x, strike = 50 + 100 * terms[i].y;
  const float years = 0.1f + 2 * terms[i].z, rate = 0.05f * terms[i].w;
  const float discounted = strike * exp(-rate * years);
  float call = 0;
  for (int k = 1; k <= 4; ++k) {
    const float spread = 0.1f * k * sqrt(years);
    const float d = log(spot / discounted) / spread + spread / 2;
    call += (spot * normal_below(d) - discounted * normal_below(d - spread)) / 4;
  }
  prices[i] = (float2)(call, call - spot + discounted);
}
