// edit_kernels FROM TO writes the text that a driver would get for the source FROM.
#include <fstream>
#include <iostream>

#include "compiler/edits/kernel_source.hpp"

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  dcl::dsl::diagnostics found;
  std::vector<std::filesystem::path> files;
  const auto source = dcl::edits::read_kernel_source({argv[1], {}, "", {}}, "", files, found);
  std::cerr << found.render("", "");
  return source && std::ofstream(argv[2]) << source->description.text ? 0 : 1;
}
