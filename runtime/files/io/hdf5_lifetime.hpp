// The start of the HDF5 library, in a process that starts MPI itself.
#pragma once

namespace dcl::io {

/// An HDF5 that starts after MPI closes its open files within `MPI_Finalize`. After an error those
/// are drafts, already removed, and closing them can crash. One that starts first is never shut
/// down, and every file that matters is closed by its owner.
void start_hdf5_before_mpi();

} // namespace dcl::io
