#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/random.h"
#include "kube/quantity.h"
#include "lang/cel/program.h"
#include "schema/resource.h"
#include "value/document.h"
#include "value/form.h"

namespace kstage::kubelet {

inline const KindRef kResourceUsage{"kwok.x-k8s.io/v1alpha1", "ResourceUsage"};
inline const KindRef kClusterResourceUsage{"kwok.x-k8s.io/v1alpha1", "ClusterResourceUsage"};

Form UsageForm(const KindRef& kind);
// The variables `node`, `pod` and `container`, in that order.
const cel::Environment& UsageEnvironment();

// A container at one moment.
struct UsageSubject {
  const Value& node;
  const Value& pod;
  const Value& container;
  Time now;
  Random random;
};

// A compiled ResourceUsage or ClusterResourceUsage.
struct UsageRule {
  struct Item {
    std::vector<std::string> containers;
    std::map<std::string, std::variant<Quantity, cel::Program>, std::less<>> usage;

    // Zero for a resource that it does not name.
    Result<Quantity> Evaluate(std::string_view resource, const UsageSubject& subject) const;
  };

  // Reports all that is wrong, and gives nothing if any of that is an error.
  static std::optional<UsageRule> Compile(const Document& document, Diagnostics& diagnostics);

  bool Covers(std::string_view ns, std::string_view name) const;
  // Null if no item fits.
  const Item* ItemFor(std::string_view container) const;

  // A ResourceUsage is for the one pod of its name.
  bool for_one_pod = false;
  std::vector<std::string> namespaces;
  std::vector<std::string> names;
  std::vector<Item> items;
};

}  // namespace kstage::kubelet
