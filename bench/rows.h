#pragma once

#include <optional>
#include <string>
#include <vector>

namespace kstage::bench {

// What the rows share. Each prints its figures, and its targets with a verdict.
struct Run {
  std::string kstage;
  std::string kwok;  // Empty if the peer is absent.
  // A kstage built from commit 1114fe1; empty if there is none.
  std::string baseline;
  // Sizes and lengths are divided by it, for a quick look. The targets are for 1.
  int shrink = 1;
  int repeats = 5;
  // The server's CPU seconds to create a pod and to write its status, once a row has measured them.
  std::optional<double> server_cpu_per_pod;
};

void MeasureBurst(Run& run);
void MeasureSteady(Run& run);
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
void MeasureRecordedBurst(Run& run);
void MeasureRecordedChurn(Run& run);
void MeasureReport(Run& run);
void MeasureGang(Run& run);
void MeasurePlacement(Run& run);
void MeasureGrowth(Run& run);
void MeasurePacks(Run& run);

double Median(std::vector<double> figures);

// Prints a figure beside the most that it should be.
void Report(std::string_view what, double figure, double limit);

}  // namespace kstage::bench
