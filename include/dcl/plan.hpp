// The one header that a generated plan includes. It stays free of Boost, MPI, HDF5 and OpenCL, so
// that a plan compiles in about a second.
#pragma once

#include "dcl/plan/background.hpp"
#include "dcl/plan/counting.hpp"
#include "dcl/plan/describing.hpp"
#include "dcl/plan/description.hpp"
#include "dcl/plan/job.hpp"
#include "dcl/plan/meta.hpp"
#include "dcl/plan/numbers.hpp"
#include "dcl/plan/resuming.hpp"
#include "dcl/plan/slices.hpp"
#include "dcl/plan/types.hpp"
#include "dcl/plan/variants.hpp"
