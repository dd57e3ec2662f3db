// Nodes of real machines, from their published diagrams, written out as hwloc's XML.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

namespace dcl::real_nodes {

/// A PCIe switch or root port, with what lies under it.
struct pci_branch {
  /// The NUMA domain that it is attached to, or -1 if the firmware does not tell.
  int domain = 0;
  /// By the vendor's numbers, which follow the PCI addresses.
  std::vector<int> gpus{};
  int fast_cards = 0;
  int slow_cards = 0;
};

struct gpu_link {
  int one = 0;
  int other = 0;
  int megabytes_each_second = 0;
};

/// Its cores are numbered domain by domain, and have one thread each.
struct described_node {
  int sockets = 1;
  int domains_in_socket = 1;
  int cores_in_domain = 1;
  std::vector<pci_branch> branches;
  std::vector<gpu_link> links{};
  std::string matrix = "NVLinkBandwidth";

  [[nodiscard]] int cores() const { return sockets * domains_in_socket * cores_in_domain; }

  [[nodiscard]] int gpus() const {
    std::size_t count = 0;
    for (const pci_branch& branch : branches) count += branch.gpus.size();
    return static_cast<int>(count);
  }

  [[nodiscard]] int link(int one, int other) const {
    for (const gpu_link& each : links) {
      if (std::minmax(each.one, each.other) == std::minmax(one, other))
        return each.megabytes_each_second;
    }
    return 0;
  }

  /// Each branch has a PCI domain of its own.
  [[nodiscard]] std::string address(int gpu) const {
    const auto has_it = [&](const pci_branch& each) { return std::ranges::count(each.gpus, gpu); };
    const auto branch = std::ranges::find_if(branches, has_it) - branches.begin();
    return fmt::format("{:04x}:01:{:02x}.0", branch, gpu);
  }
};

class xml_of_node {
public:
  explicit xml_of_node(const described_node& node) : node_(node) {
    text_ = R"(<?xml version="1.0" encoding="UTF-8"?>)"
            "\n<topology version=\"2.0\">\n";
    const int domains = node.sockets * node.domains_in_socket;
    open("Machine", 0, sets(0, domains));
    for (int socket = 0; socket < node.sockets; ++socket) {
      const int first = socket * node.domains_in_socket;
      open("Package", socket, sets(first, node.domains_in_socket));
      for (int at = 0; at < node.domains_in_socket; ++at) add_domain(first + at);
      close();
    }
    add_branches(-1);
    close();
    if (!node.links.empty()) add_links();
    text_ += "</topology>\n";
  }

  [[nodiscard]] const std::string& text() const { return text_; }

private:
  static std::string mask(int first, int count) {
    std::string words;
    for (int word = (first + count - 1) / 32; word >= 0; --word) {
      unsigned bits = 0;
      for (int at = std::max(first, 32 * word); at < std::min(first + count, 32 * word + 32); ++at)
        bits |= 1U << (at % 32);
      words += fmt::format("{}{:#010x}", words.empty() ? "" : ",", bits);
    }
    return words;
  }

  static std::string sets(const std::string& cores, const std::string& domains) {
    return fmt::format(R"(cpuset="{0}" complete_cpuset="{0}" nodeset="{1}" complete_nodeset="{1}")",
                       cores, domains);
  }

  [[nodiscard]] std::string sets(int first_domain, int domains) const {
    return sets(mask(first_domain * node_.cores_in_domain, domains * node_.cores_in_domain),
                mask(first_domain, domains));
  }

  void open(const std::string& type, const std::string& attributes) {
    text_ += fmt::format("<object type=\"{}\" gp_index=\"{}\" {}>\n", type, ++objects_, attributes);
  }
  void open(const std::string& type, int number, const std::string& attributes) {
    open(type, fmt::format("os_index=\"{}\" {}", number, attributes));
  }
  void close() { text_ += "</object>\n"; }

  void add_domain(int domain) {
    open("Group", sets(domain, 1));
    open("NUMANode", domain, sets(domain, 1));
    close();
    for (int at = 0; at < node_.cores_in_domain; ++at) {
      const int core = domain * node_.cores_in_domain + at;
      open("PU", core, sets(mask(core, 1), mask(domain, 1)));
      close();
    }
    add_branches(domain);
    close();
  }

  static std::string pci(const std::string& address, const char* kind, double speed) {
    return fmt::format(
        R"(pci_busid="{}" pci_type="{} [0000:0000] [0000:0000] 00" pci_link_speed="{}")", address,
        kind, speed);
  }

  void add_branches(int domain) {
    for (std::size_t at = 0; at < node_.branches.size(); ++at) {
      const pci_branch& branch = node_.branches[at];
      if (branch.domain != domain) continue;
      open("Bridge", fmt::format(R"(bridge_type="0-1" depth="0" bridge_pci="{:04x}:[00-01]")", at));
      open("Bridge", fmt::format(R"(bridge_type="1-1" depth="1" bridge_pci="{:04x}:[01-01]" {})",
                                 at, pci(fmt::format("{:04x}:00:00.0", at), "0604", 16)));
      for (const int gpu : branch.gpus) {
        open("PCIDev", pci(node_.address(gpu), "0302", 16));
        open("OSDev", fmt::format(R"(name="gpu{}" osdev_type="1")", gpu));
        objects_of_gpus_[gpu] = objects_;
        close();
        close();
      }
      for (int card = 0; card < branch.fast_cards + branch.slow_cards; ++card) {
        const std::string address = fmt::format("{:04x}:01:1f.{}", at, card);
        open("PCIDev", pci(address, "0200", card < branch.fast_cards ? 16 : 1));
        close();
      }
      close();
      close();
    }
  }

  void add_links() {
    std::string indexes;
    std::string values;
    for (const auto& [gpu, object] : objects_of_gpus_) {
      indexes += fmt::format("OSDev:{} ", object);
      for (int other = 0; other < node_.gpus(); ++other)
        values += fmt::format("{} ", other == gpu ? 1'000'000 : node_.link(gpu, other));
    }
    text_ += fmt::format(
        "<distances2hetero nbobjs=\"{}\" kind=\"9\" name=\"{}\">\n<indexes length=\"{}\">{}"
        "</indexes>\n<u64values length=\"{}\">{}</u64values>\n</distances2hetero>\n",
        node_.gpus(), node_.matrix, indexes.size(), indexes, values.size(), values);
  }

  const described_node& node_;
  std::string text_;
  int objects_ = 0;
  std::map<int, int> objects_of_gpus_;
};

inline std::vector<gpu_link> links_of(int speed, const std::vector<std::pair<int, int>>& pairs,
                                      std::vector<gpu_link> others = {}) {
  for (const auto& [one, other] : pairs) others.push_back({one, other, speed});
  return others;
}

/// Each POWER9 has three V100s, which NVLink joins only to one another, and half of the card.
inline described_node summit() {
  return {2,
          1,
          21,
          {{0, {}, 1}, {0, {0}}, {0, {1}}, {0, {2}}, {1, {}, 1}, {1, {3}}, {1, {4}}, {1, {5}}},
          links_of(50'000, {{0, 1}, {0, 2}, {1, 2}, {3, 4}, {3, 5}, {4, 5}})};
}

/// Eight V100s in a hybrid cube-mesh of single and double links. Pairs share a switch and a card.
inline described_node dgx_1() {
  const auto single =
      links_of(25'000, {{0, 1}, {0, 2}, {1, 3}, {2, 6}, {3, 7}, {4, 5}, {4, 6}, {5, 7}});
  return {
      2,
      1,
      20,
      {{0, {0, 1}, 1}, {0, {2, 3}, 1}, {1, {4, 5}, 1}, {1, {6, 7}, 1}, {0, {}, 0, 2}},
      links_of(50'000, {{0, 3}, {0, 4}, {1, 2}, {1, 5}, {2, 3}, {4, 7}, {5, 6}, {6, 7}}, single)};
}

/// NVSwitches join all eight alike. Pairs hang on every second NUMA domain, and not in order.
inline described_node dgx_a100() {
  return {
      2, 4, 16, {{3, {0, 1}, 2}, {1, {2, 3}, 2}, {7, {4, 5}, 2}, {5, {6, 7}, 2}, {4, {}, 0, 1}}};
}

/// Four A100s that are all linked, on the NUMA domains in reverse order, each beside a card.
inline described_node perlmutter() {
  return {1,
          4,
          16,
          {{3, {0}}, {2, {1}}, {1, {2}}, {0, {3}}, {3, {}, 1}, {2, {}, 1}, {1, {}, 1}, {0, {}, 1}},
          links_of(100'000, {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}})};
}

/// Four MI250Xs of two dies each, with a card on each. Dies have four, two or one link, or none.
inline described_node frontier() {
  auto links = links_of(50'000, {{0, 2}, {1, 3}, {1, 5}, {3, 7}, {4, 6}, {5, 7}});
  links = links_of(100'000, {{0, 6}, {2, 4}}, links);
  return {1,
          4,
          16,
          {{3, {0, 1}, 1}, {1, {2, 3}, 1}, {0, {4, 5}, 1}, {2, {6, 7}, 1}},
          links_of(200'000, {{0, 1}, {2, 3}, {4, 5}, {6, 7}}, links),
          "XGMIBandwidth"};
}

} // namespace dcl::real_nodes
