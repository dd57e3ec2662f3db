# Reads one buffer again and again: with the exact `sum`, or with a kernel that only streams it.
source "stream.cl"

param long n = 1 << 26
param int steps = 100
param int exact = 1

buffer double values[n], sink[1]

kernel seed per item (i) { overwrites values[i] }
kernel stream per item (i) { reads values[4*i..<4*i + 4]  scatters sink[0] }

run {
  seed(values) over (n)
  var double total = 0
  for step in 0..<steps {
    if exact != 0 {
      total = sum(values)
    } else {
      stream(values, sink) over (n / 4)
      total = sink[0]
    }
  }
}
