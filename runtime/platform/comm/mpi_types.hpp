// MPI's names for dcl's data. Only the network includes this.
#pragma once

#include <mpi.h>

#include "dcl/plan/meta.hpp"
#include "runtime/planning/regions/selection.hpp"

namespace dcl::comm {

/// From the selection's first element. The selection keeps it, and so must not outlive MPI.
MPI_Datatype mpi_type_of(const regions::selection& strided);
/// For 4 or 8 bytes. Only `min` and `max` see a sign, as atomics wrap round.
MPI_Datatype mpi_type_of(scalar component, reduction combined);
MPI_Op mpi_operation_of(reduction combined);

} // namespace dcl::comm
