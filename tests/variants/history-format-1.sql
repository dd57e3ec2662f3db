-- An empty history of format 1. It must never change.
PRAGMA application_id = 1684237416;
PRAGMA user_version = 1;
CREATE TABLE timings (kernel TEXT, devices TEXT, setting INTEGER, size_class INTEGER,
  seconds_per_item REAL, launches REAL);
CREATE INDEX timings_by_key ON timings (kernel, devices, setting, size_class);
CREATE TABLE winners (kernel TEXT, devices TEXT, setting INTEGER, size_class INTEGER,
  width INTEGER, unroll INTEGER, local_x INTEGER, local_y INTEGER,
  PRIMARY KEY (kernel, devices, setting, size_class));
