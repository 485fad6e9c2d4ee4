#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>
#include <mimalloc-new-delete.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <exception>
#include <vector>

#include "rows.h"

namespace kstage::bench {
namespace {

struct Row {
  std::string_view name;
  void (*measure)(Run&);
};

// The rows on memory in this process come before those that leave it large.
constexpr std::array kRows{Row{"embedded-churn", MeasureEmbeddedChurn},
                           Row{"burst", MeasureBurst},
                           Row{"steady", MeasureSteady},
                           Row{"memory", MeasureMemory},
                           Row{"leases", MeasureLeases},
                           Row{"relations", MeasureRelations},
                           Row{"embedded", MeasureEmbedded},
                           Row{"gang", MeasureGang},
                           Row{"placement", MeasurePlacement},
                           Row{"growth", MeasureGrowth},
                           Row{"packs", MeasurePacks},
                           Row{"create-cluster", MeasureCreateCluster},
                           Row{"served-start", MeasureServedStart},
                           Row{"served-burst", MeasureServedBurst},
                           Row{"served-scale", MeasureServedScale},
                           Row{"record-burst", MeasureRecordedBurst},
                           Row{"record-churn", MeasureRecordedChurn},
                           Row{"report", MeasureReport},
                           Row{"real-churn", MeasureRealChurn}};

int Main(const std::vector<std::string_view>& arguments) {
  Run run;
  std::vector<std::string_view> chosen;
  for (std::string_view argument : arguments) {
    bool valid = true;
    if (absl::ConsumePrefix(&argument, "--kstage=")) {
      run.kstage = argument;
    } else if (absl::ConsumePrefix(&argument, "--kwok=")) {
      run.kwok = argument;
    } else if (absl::ConsumePrefix(&argument, "--baseline=")) {
      run.baseline = argument;
    } else if (absl::ConsumePrefix(&argument, "--shrink=")) {
      valid = absl::SimpleAtoi(argument, &run.shrink) && run.shrink > 0 && run.shrink <= 100;
    } else if (absl::ConsumePrefix(&argument, "--repeats=")) {
      valid = absl::SimpleAtoi(argument, &run.repeats) && run.repeats > 0;
    } else {
      valid = std::ranges::contains(kRows, argument, &Row::name);
      chosen.push_back(argument);
    }
    if (valid) continue;
    fmt::println(stderr,
                 "usage: kstage_bench --kstage=PATH [--kwok=PATH] [--baseline=PATH] [--shrink=N] "
                 "[--repeats=N] [ROW...]");
    for (const Row& row : kRows) fmt::println(stderr, "  {}", row.name);
    return 2;
  }
  for (const Row& row : kRows) {
    if (chosen.empty() || std::ranges::contains(chosen, row.name)) row.measure(run);
  }
  return 0;
}

}  // namespace

double Median(std::vector<double> figures) {
  std::ranges::sort(figures);
  return figures[figures.size() / 2];
}

void Report(std::string_view what, double figure, double limit) {
  fmt::println("  {:<6} {}: {:.3g}, target at most {:g}", figure <= limit ? "met" : "MISSED", what,
               figure, limit);
}

}  // namespace kstage::bench

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    return kstage::bench::Main({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fmt::println(stderr, "error: {}", error.what());
    return 1;
  }
}
