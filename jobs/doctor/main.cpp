// The program behind `dcl doctor`. Its arguments are "node" or "allocation", and a folder.
#include "jobs/doctor/checks.hpp"
#include "runtime/files/io/hdf5_lifetime.hpp"
#include "runtime/files/io/unfinished_files.hpp"

int main(int argc, char** argv) {
  using namespace dcl;
  if (argc != 3) return exit_code::bad_input;
  checkup found;
  if (std::string_view(argv[1]) == "node") {
    doctor::describe_libraries_and_folder(found, argv[2]);
    doctor::check_devices(found);
    return found.code;
  }
  comm::before_ending_job = io::remove_unfinished_files;
  io::start_hdf5_before_mpi();
  comm::network ranks;
  try {
    doctor::check_allocation(found, ranks, argv[2]);
  } catch (const comm::peer_failure& other) {
    ranks.end_job(other.reported);
  } catch (const std::exception& error) {
    ranks.end_job(describe_failure(error));
  }
  return found.code;
}
