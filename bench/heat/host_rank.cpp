// Heat in the manner of SnuCL, for which this is a stand-in: the first rank issues every command,
// and a buffer is either on a device or moves there whole. Each rank's rows are one buffer.
#include <array>

#include "bench/heat/plate_part.hpp"
#include "bench/support/opencl.hpp"

namespace by_hand {
namespace {

enum tag : int { command_tag, completion_tag, buffer_tag };

struct command {
  enum class kind : int { none, send, receive, launch, stop };
  kind what = kind::none;
  /// The direction of the swap that is read.
  int field = 0;
  int peer = 0;
};

/// The commands of one device for one step travel in one message.
using batch = std::array<command, 5>;

/// Does as it is told, and knows nothing of steps or of who needs what.
class server {
public:
  server(const settings& given, const cl::Device& device)
      : given_(given),
        part_(given, given.rank),
        context_(device),
        program_(built(context_, given, given.source)),
        queue_(context_, device) {
    for (int field = 0; field < 2; ++field) {
      const twin_buffer& made =
          fields_.emplace_back(queue_, bytes_of_rank(given.rank), given.on_gpu);
      part_.seed(made.host);
      made.upload(0, bytes_of_rank(given.rank));
    }
    for (int field = 0; field < 2; ++field) {
      from_[field] = bound_kernel(program_, "diffuse", fields_[field].device,
                                  fields_[1 - field].device, given.n, alpha);
    }
    for (const int peer : {given.rank - 1, given.rank + 1}) {
      const bool exists = peer >= 0 && peer < given.ranks;
      copies_.emplace_back(queue_, exists ? bytes_of_rank(peer) : 1, given.on_gpu);
    }
    queue_.finish();
  }

  void carry_out(const batch& commands) {
    std::vector<MPI_Request> requests;
    bool is_on_host = false;
    for (const auto& [what, field, peer] : commands) {
      if (what == command::kind::receive) {
        MPI_Irecv(copy_of(peer).host, floats_of_rank(peer), MPI_FLOAT, peer, buffer_tag,
                  MPI_COMM_WORLD, &requests.emplace_back());
      } else if (what == command::kind::send) {
        if (!std::exchange(is_on_host, true))
          fields_[field].download(0, bytes_of_rank(given_.rank));
        queue_.finish();
        MPI_Isend(fields_[field].host, floats_of_rank(given_.rank), MPI_FLOAT, peer, buffer_tag,
                  MPI_COMM_WORLD, &requests.emplace_back());
      }
    }
    MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
    for (const auto& [what, field, peer] : commands) {
      if (what == command::kind::receive) take_ghost_row(field, peer);
      if (what != command::kind::launch) continue;
      queue_.enqueueNDRangeKernel(
          from_[field], {0, 1}, cl::NDRange(given_.n, part_.launched_rows()),
          given_.on_gpu ? cl::NullRange : cl::NDRange(part_.group_width(), 1));
    }
    queue_.finish();
  }

  [[nodiscard]] std::vector<std::byte> result() const {
    return fields_[given_.steps % 2].read(part_.bytes(part_.top), part_.bytes(part_.bottom + 1));
  }

private:
  [[nodiscard]] int floats_of_rank(int rank) const {
    return plate_part(given_, rank).held_rows() * given_.n;
  }
  [[nodiscard]] std::size_t bytes_of_rank(int rank) const {
    return sizeof(float) * floats_of_rank(rank);
  }
  const twin_buffer& copy_of(int peer) { return copies_[peer < given_.rank ? 0 : 1]; }

  void take_ghost_row(int field, int peer) {
    const plate_part theirs(given_, peer);
    const bool is_above = peer < given_.rank;
    copy_of(peer).upload(0, bytes_of_rank(peer));
    queue_.enqueueCopyBuffer(copy_of(peer).device, fields_[field].device,
                             part_.bytes(is_above ? theirs.bottom : theirs.top),
                             part_.bytes(is_above ? 0 : part_.bottom + 1), part_.bytes(1));
  }

  const settings& given_;
  plate_part part_;
  cl::Context context_;
  cl::Program program_;
  cl::CommandQueue queue_;
  std::vector<twin_buffer> fields_;
  /// Of the buffers of the ranks above and below.
  std::vector<twin_buffer> copies_;
  std::array<cl::Kernel, 2> from_;
};

batch commands_for(int rank, int ranks, int field) {
  batch commands;
  command* next = commands.data();
  for (const int peer : {rank - 1, rank + 1}) {
    if (peer < 0 || peer == ranks) continue;
    *next++ = {command::kind::receive, field, peer};
    *next++ = {command::kind::send, field, peer};
  }
  *next = {command::kind::launch, field};
  return commands;
}

void issue(const batch& commands, int rank) {
  MPI_Send(commands.data(), sizeof commands, MPI_BYTE, rank, command_tag, MPI_COMM_WORLD);
}

/// The host has a device too, so that both sides of the comparison have as many.
void be_host(const settings& given, server& own) {
  for (int step = 0; step < given.steps; ++step) {
    for (int rank = 1; rank < given.ranks; ++rank)
      issue(commands_for(rank, given.ranks, step % 2), rank);
    own.carry_out(commands_for(0, given.ranks, step % 2));
    for (int rank = 1; rank < given.ranks; ++rank)
      MPI_Recv(nullptr, 0, MPI_BYTE, rank, completion_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  for (int rank = 1; rank < given.ranks; ++rank) issue({{{command::kind::stop}}}, rank);
}

void serve(server& own) {
  for (batch commands;;) {
    MPI_Recv(commands.data(), sizeof commands, MPI_BYTE, 0, command_tag, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
    if (commands.front().what == command::kind::stop) return;
    own.carry_out(commands);
    MPI_Send(nullptr, 0, MPI_BYTE, 0, completion_tag, MPI_COMM_WORLD);
  }
}

outcome simulate(const settings& given) {
  server own(given, choose_device(given));
  outcome done{timed([&] { given.rank == 0 ? be_host(given, own) : serve(own); }), {}};
  if (!given.output.empty()) done.values = own.result();
  return done;
}

} // namespace
} // namespace by_hand

int main(int argc, char** argv) {
  return by_hand::run_ranks(argc, argv, {{"basic"}, by_hand::simulate});
}
