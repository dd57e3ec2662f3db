// What makes an MPI that dcl starts quicker to start, to run and to end. The user's settings stand.
#pragma once

namespace dcl::comm {

/// Comes before MPI_Init, and before any thread that reads the environment.
void configure_mpi();

/// Comes before MPI_Finalize. PMIx then sends its server two short messages over TCP, and the
/// second would wait 40 ms for the delayed acknowledgement of the first.
void send_without_delay();

} // namespace dcl::comm
