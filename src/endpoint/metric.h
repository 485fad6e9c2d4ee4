#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lang/cel/program.h"
#include "value/document.h"

namespace kstage::endpoint {

// A compiled Metric: a route, and the series that it has for a node.
struct Metric {
  enum class Dimension { kNode, kPod, kContainer };
  enum class Kind { kGauge, kCounter, kHistogram };
  // The positions in the environment of its expressions.
  enum Function { kUsage, kCumulativeUsage, kStartedContainers };

  struct Label {
    std::string name;
    cel::Program value;
  };
  struct Bucket {
    double bound = 0;
    cel::Program count;
    bool hidden = false;
  };
  struct Family {
    std::string name;
    std::string help;
    Kind kind = Kind::kGauge;
    Dimension dimension = Dimension::kNode;
    std::vector<Label> labels;
    std::optional<cel::Program> value;
    std::vector<Bucket> buckets;  // Ascending.
  };

  // `root` has the form of a Metric. The result is fit to use only if no error is reported.
  static Metric Compile(const Cursor& root);
  // The variables are `node`, `pod` and `container`, as far as the dimension goes.
  static const cel::Environment& EnvironmentOf(Dimension dimension);

  bool for_each_node() const;
  std::string PathFor(std::string_view node) const;
  // The node that a request for this path is about; nothing if it is not this Metric's.
  std::optional<std::string> NodeOf(std::string_view requested) const;

  std::string name;
  std::string path;
  std::vector<Family> families;
};

}  // namespace kstage::endpoint
