#include <fmt/format.h>
#include <mimalloc-new-delete.h>

#include <cstdio>
#include <exception>

#include "workload.h"

// Usage: kstage_bench [KSTAGE [KWOK]]. Without a binary, only the embedded cluster is measured.
int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    kstage::bench::MeasureEmbedded();
    if (argc > 1) kstage::bench::MeasureReal(argv[1], argc > 2 ? argv[2] : "");
  } catch (const std::exception& error) {
    fmt::println(stderr, "error: {}", error.what());
    return 1;
  }
}
