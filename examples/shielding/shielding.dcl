# Neutrons that strike a wall head on.
source "shielding.cu" with fates = fates

param uint neutrons = 1 << 22
param float thickness = 5
param float absorption = 0.1
param int layers = 50

buffer uint fates[4], absorbed[layers]

kernel shoot per item (neutron) {
  reduces(+) fates[*], absorbed[*]
}

run {
  shoot({thickness, absorption, layers}, neutrons, absorbed) groups (ceil_div(neutrons, 128)) local (128)
  print "{fates[2]} of {neutrons} neutrons got through"
  store fates
  store absorbed
}
