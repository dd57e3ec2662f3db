# An arithmetic series.
param int factor = 3
param int n = 4
source "series.cl" options "-DFACTOR={factor}"

buffer int terms[n]

kernel series per item (i) {
  overwrites terms[i]
}

run {
  series(terms) over (n)
  store terms
}
