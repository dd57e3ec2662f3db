// Carries IP packets between two new TUN devices, as a wire of some delay and bandwidth would.
// It prints "ready" once the devices exist, and ends when its standard input is closed.
#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <deque>
#include <string>
#include <system_error>
#include <vector>

namespace {

using std::chrono::nanoseconds;
using instant = std::chrono::steady_clock::time_point;

instant now() { return std::chrono::steady_clock::now(); }

void require(bool holds, const std::string& doing) {
  if (!holds) throw std::system_error(errno, std::generic_category(), doing);
}

int make_device(const std::string& name) {
  const int device = open("/dev/net/tun", O_RDWR | O_NONBLOCK);
  require(device >= 0, "opening /dev/net/tun");
  ifreq request{};
  request.ifr_flags = IFF_TUN | IFF_NO_PI;
  name.copy(request.ifr_name, IFNAMSIZ - 1);
  require(ioctl(device, TUNSETIFF, &request) == 0, "making " + name);
  return device;
}

/// One way along the wire. It drops nothing: TCP's window bounds what it holds.
class direction {
public:
  direction(int from, int to, nanoseconds delay, double bytes_per_nanosecond)
      : from_(from), to_(to), delay_(delay), speed_(bytes_per_nanosecond) {}

  void take() {
    const instant arrived = now();
    const ssize_t bytes = read(from_, packet_.data(), packet_.size());
    if (bytes <= 0) return;
    free_at_ = std::max(free_at_, arrived) +
               nanoseconds(static_cast<long>(static_cast<double>(bytes) / speed_));
    held_.push_back({free_at_ + delay_, {packet_.begin(), packet_.begin() + bytes}});
  }

  /// Returns when the next packet is due.
  instant deliver() {
    for (; !held_.empty() && held_.front().due <= now(); held_.pop_front()) {
      const std::vector<char>& bytes = held_.front().bytes;
      // A device refuses packets until it is up.
      require(write(to_, bytes.data(), bytes.size()) >= 0 || errno == EIO, "delivering a packet");
    }
    return held_.empty() ? instant::max() : held_.front().due;
  }

private:
  struct packet {
    instant due;
    std::vector<char> bytes;
  };

  int from_;
  int to_;
  nanoseconds delay_;
  double speed_;
  instant free_at_;
  std::deque<packet> held_;
  std::array<char, 1 << 16> packet_{};
};

void relay(int first, int second, nanoseconds delay, double bytes_per_nanosecond) {
  std::array ways{direction(first, second, delay, bytes_per_nanosecond),
                  direction(second, first, delay, bytes_per_nanosecond)};
  std::array<pollfd, 3> watched{{{first, POLLIN, 0}, {second, POLLIN, 0}, {0, POLLIN, 0}}};
  while (watched[2].revents == 0) {
    const instant due = std::min(ways[0].deliver(), ways[1].deliver());
    const long left = std::clamp<long>(nanoseconds(due - now()).count(), 0, 999'999'999);
    const timespec timeout{0, left};
    ppoll(watched.data(), watched.size(), &timeout, nullptr);
    for (std::size_t side = 0; side < ways.size(); ++side) {
      if ((watched[side].revents & (POLLERR | POLLHUP)) != 0) return;
      if (watched[side].revents != 0) ways[side].take();
    }
  }
}

} // namespace

int main(int argc, char** argv) try {
  if (argc != 5) throw std::runtime_error("usage: link_relay DEVICE DEVICE DELAY_US GBIT_PER_S");
  const nanoseconds delay(static_cast<long>(1000 * std::stod(argv[3])));
  const double bytes_per_nanosecond = std::stod(argv[4]) / 8;
  if (delay.count() < 0 || !(bytes_per_nanosecond > 0))
    throw std::runtime_error("the delay cannot be negative, and the bandwidth must be positive");
  // Ranks spin on every core, and only a real-time thread takes one from them at once.
  const sched_param priority{.sched_priority = 10};
  require(sched_setscheduler(0, SCHED_FIFO, &priority) == 0, "taking real-time priority");
  const int first = make_device(argv[1]);
  const int second = make_device(argv[2]);
  std::puts("ready");
  std::fflush(stdout);
  relay(first, second, delay, bytes_per_nanosecond);
} catch (const std::exception& error) {
  std::fprintf(stderr, "link_relay: error: %s\n", error.what());
  return 1;
}
