# Boost.MPI for an MPI that the system's copy was not built with. SOURCES is libs/mpi/src of the
# system's release of Boost.
cmake_minimum_required(VERSION 3.22)
project(boost_mpi LANGUAGES C CXX)

find_package(Boost CONFIG REQUIRED COMPONENTS serialization)
find_package(MPI REQUIRED COMPONENTS C)

file(GLOB sources ${SOURCES}/*.cpp)
add_library(mpi SHARED ${sources})
set_target_properties(mpi PROPERTIES OUTPUT_NAME boost_mpi)
target_compile_definitions(mpi PRIVATE BOOST_MPI_SOURCE BOOST_MPI_DYN_LINK)
target_link_libraries(mpi PRIVATE Boost::serialization MPI::MPI_C)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(boost_mpi-config-version.cmake
  VERSION ${Boost_VERSION} COMPATIBILITY ExactVersion)
install(TARGETS mpi EXPORT boost_mpi-config DESTINATION lib)
install(EXPORT boost_mpi-config NAMESPACE Boost:: DESTINATION lib/cmake/boost_mpi)
install(FILES ${PROJECT_BINARY_DIR}/boost_mpi-config-version.cmake DESTINATION lib/cmake/boost_mpi)
