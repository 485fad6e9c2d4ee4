#pragma once

#include <optional>
#include <string>
#include <vector>

namespace kstage::bench {

// What the rows share. Each prints its figures, and its targets with a verdict.
struct Run {
  std::string kstage;
  std::string kwok;  // Empty if the peer is absent.
  // Sizes and lengths are divided by it, for a quick look. The targets are for 1.
  int shrink = 1;
  int repeats = 5;
  // The server's CPU seconds to create a pod and to write its status, once a row has measured them.
  std::optional<double> server_cpu_per_pod;
};

void MeasureBurst(Run& run);
void MeasureMemory(Run& run);
void MeasureLeases(Run& run);
void MeasureEmbedded(Run& run);
void MeasureRelations(Run& run);
void MeasureEmbeddedChurn(Run& run);
void MeasureCreateCluster(Run& run);
void MeasureRealChurn(Run& run);
void MeasureServedStart(Run& run);
void MeasureServedBurst(Run& run);
void MeasureServedScale(Run& run);

double Median(std::vector<double> figures);

// Prints a figure beside the most that it should be.
void Report(std::string_view what, double figure, double limit);

}  // namespace kstage::bench
