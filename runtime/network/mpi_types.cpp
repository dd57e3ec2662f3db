#include "runtime/network/mpi_types.hpp"

#include <array>

#include "core/scalars.hpp"
#include "runtime/network/mpi_errors.hpp"

namespace dcl {

stride_pattern::stride_pattern(const std::vector<block>& blocks, std::size_t element_bytes) {
  constexpr const char* doing = "describing a message";
  const auto bytes = static_cast<int64_t>(element_bytes);
  std::vector<MPI_Datatype> parts;
  std::vector<MPI_Aint> offsets;
  for (const block& next : blocks) {
    check_mpi(
        MPI_Type_create_hvector(static_cast<int>(next.runs), static_cast<int>(next.length * bytes),
                                next.stride * bytes, MPI_BYTE, &parts.emplace_back()),
        doing);
    offsets.push_back((next.begin - blocks.front().begin) * bytes);
  }
  const std::vector<int> once(parts.size(), 1);
  check_mpi(MPI_Type_create_struct(static_cast<int>(parts.size()), once.data(), offsets.data(),
                                   parts.data(), &type),
            doing);
  check_mpi(MPI_Type_commit(&type), doing);
  for (MPI_Datatype& part : parts) check_mpi(MPI_Type_free(&part), doing);
}

stride_pattern::~stride_pattern() { check_mpi(MPI_Type_free(&type), "freeing a datatype"); }

std::shared_ptr<const stride_pattern> pattern_of(const std::vector<block>& blocks,
                                                 std::size_t element_bytes) {
  return std::make_shared<const stride_pattern>(blocks, element_bytes);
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

} // namespace dcl
