#include <hdf5.h>
#include <mpi.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <map>

#include "core/messages.hpp"
#include "jobs/doctor/checks.hpp"
#include "runtime/execution/device/all_devices.hpp"
#include "runtime/platform/node/system_folder.hpp"

namespace dcl::doctor {
namespace {

std::string mpi_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  std::string name(text.data(), std::strcspn(text.data(), ",\n"));
  std::ranges::replace(name, '\t', ' ');
  return name;
}

std::string hdf5_version() {
  std::array<unsigned, 3> parts{};
  H5get_libversion(parts.data(), &parts[1], &parts[2]);
  return fmt::format("{}.{}.{}, parallel", parts[0], parts[1], parts[2]);
}

/// By the numbers that statfs gives.
std::string kind_of_file_system(unsigned long magic) {
  static const std::map<unsigned long, const char*> kinds{
      {0x6969, "NFS, which nodes can share"},
      {0x0bd00bd0, "Lustre, which nodes can share"},
      {0x47504653, "GPFS, which nodes can share"},
      {0x19830326, "BeeGFS, which nodes can share"},
      {0x00c36400, "CephFS, which nodes can share"},
      {0xaad7aaea, "PanFS, which nodes can share"},
      {0x65735546, "a FUSE file system"},
      {0xef53, "ext4, on this node alone"},
      {0x58465342, "XFS, on this node alone"},
      {0x9123683e, "Btrfs, on this node alone"},
      {0x2fc12fc1, "ZFS, on this node alone"},
      {0x794c7630, "a container's overlay, on this node alone"},
      {0x01021994, "tmpfs, in this node's memory"}};
  const auto known = kinds.find(magic);
  return known != kinds.end() ? known->second : fmt::format("a file system of type {:#x}", magic);
}

} // namespace

bool describe_libraries_and_folder(checkup& found, const std::filesystem::path& folder) {
  checkup::say("MPI", mpi_version());
  checkup::say("HDF5", hdf5_version());
  struct statfs mounted {};
  // The dot makes a plain file fail, as not a directory.
  if (access((folder / ".").c_str(), W_OK) != 0 || statfs(folder.c_str(), &mounted) != 0) {
    found.complain(
        fmt::format("cannot use the folder {}: {}\n"
                    "Name a folder that your jobs may write in, as in `dcl doctor /scratch/me`.",
                    folder.string(), std::strerror(errno)));
    return false;
  }
  checkup::say("Folder", fmt::format("{} is on {}, with {} free", canonical(folder).string(),
                                     kind_of_file_system(mounted.f_type),
                                     byte_size(static_cast<double>(mounted.f_bavail) *
                                               static_cast<double>(mounted.f_bsize))));
  return true;
}

void check_devices(checkup& found) {
  const std::vector<backend::device_info> devices = device::find_devices();
  for (const backend::device_info& info : devices) {
    checkup::say(info.is_gpu ? "GPU" : "CPU",
                 fmt::format("{}, {}; {}, driver {}", info.name,
                             byte_size(static_cast<double>(info.memory_bytes)), info.platform,
                             info.driver_version));
    if (!info.can.has_cuda_warps) continue;
    const std::string obstacle = device::with_best_backend(info).fallback_reason;
    checkup::say("back end", obstacle.empty() ? "CUDA" : "OpenCL, since " + obstacle);
  }
  if (devices.empty())
    return found.complain(
        fmt::format("there is no OpenCL device here\n{}", device::how_to_get_a_device));
  if (std::ranges::any_of(devices, &backend::device_info::is_gpu)) return;
  for (const auto& [sign, vendor, driver] :
       {std::array{"module/nvidia", "NVIDIA", "libnvidia-opencl.so.1"},
        std::array{"class/kfd/kfd", "AMD", "libamdocl64.so"}}) {
    if (std::error_code unseen; !exists(node::system_folder() / sign, unseen)) continue;
    found.complain(fmt::format(
        "this node has {}'s kernel driver, and OpenCL shows no GPU, so jobs would use the CPU\n"
        "Under Slurm, ask for a GPU. Otherwise install its OpenCL driver, {}, and list that in "
        "/etc/OpenCL/vendors.",
        vendor, driver));
  }
}

} // namespace dcl::doctor
