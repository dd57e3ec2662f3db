// MPI's names for dcl's data. Only the network includes this.
#pragma once

#include <mpi.h>

#include "dcl/plan/meta.hpp"
#include "runtime/network/stretch.hpp"

namespace dcl {

class stride_pattern {
public:
  stride_pattern(const std::vector<block>& blocks, std::size_t element_bytes);
  stride_pattern(const stride_pattern&) = delete;
  stride_pattern& operator=(const stride_pattern&) = delete;
  ~stride_pattern();

  MPI_Datatype type = MPI_DATATYPE_NULL;
};

/// For 4 or 8 bytes. Only `min` and `max` see a sign, as atomics wrap round.
MPI_Datatype mpi_type_of(scalar component, reduction combined);
MPI_Op mpi_operation_of(reduction combined);

} // namespace dcl
