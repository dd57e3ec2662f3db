#include "runtime/platform/comm/mpi_types.hpp"

#include <array>

#include "core/scalars.hpp"
#include "runtime/platform/comm/mpi_errors.hpp"

namespace dcl::comm {

MPI_Datatype mpi_type_of(const regions::selection& strided) {
  if (strided.compiled) return *static_cast<MPI_Datatype*>(strided.compiled.get());
  constexpr const char* doing = "describing a message";
  const std::vector<regions::block>& blocks = strided.blocks;
  const auto bytes = static_cast<int64_t>(strided.element_bytes);
  std::vector<MPI_Datatype> parts;
  std::vector<MPI_Aint> offsets;
  for (const regions::block& next : blocks) {
    check_mpi(
        MPI_Type_create_hvector(static_cast<int>(next.runs), static_cast<int>(next.length * bytes),
                                next.stride * bytes, MPI_BYTE, &parts.emplace_back()),
        doing);
    offsets.push_back((next.begin - blocks.front().begin) * bytes);
  }
  MPI_Datatype type = MPI_DATATYPE_NULL;
  const std::vector<int> once(parts.size(), 1);
  check_mpi(MPI_Type_create_struct(static_cast<int>(parts.size()), once.data(), offsets.data(),
                                   parts.data(), &type),
            doing);
  check_mpi(MPI_Type_commit(&type), doing);
  for (MPI_Datatype& part : parts) check_mpi(MPI_Type_free(&part), doing);
  strided.compiled = std::shared_ptr<MPI_Datatype>(new MPI_Datatype(type), [](MPI_Datatype* kept) {
    check_mpi(MPI_Type_free(kept), "freeing a datatype");
    delete kept;
  });
  return type;
}

MPI_Datatype mpi_type_of(scalar component, reduction combined) {
  const bool is_wide = bytes_of(component) == 8;
  if (is_real(component)) return is_wide ? MPI_DOUBLE : MPI_FLOAT;
  if (is_unsigned(component) || (combined != reduction::min && combined != reduction::max))
    return is_wide ? MPI_UINT64_T : MPI_UINT32_T;
  return is_wide ? MPI_INT64_T : MPI_INT32_T;
}

MPI_Op mpi_operation_of(reduction combined) {
  const std::array operations{MPI_SUM, MPI_MIN, MPI_MAX, MPI_BAND, MPI_BOR, MPI_BXOR};
  return operations.at(static_cast<std::size_t>(combined));
}

} // namespace dcl::comm
