#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cluster/cluster.h"
#include "cluster/embedded/store.h"
#include "kube/label_selector.h"

namespace kstage::embedded {

// The namespace, label selector and field selector of a list or a watch.
class ObjectFilter {
 public:
  static ApiResult<ObjectFilter> For(const Query& query, const Kind& kind);

  // False for null.
  bool Matches(const Value& object) const;

  // What a watch makes of a change. An object that leaves the selection is reported as deleted, in
  // the last state that was selected.
  std::optional<WatchEvent::Type> EventFor(const Change& change) const;
  // The narrowest that holds.
  Interest interest() const;
  // Empty for all.
  const std::string& ns() const { return ns_; }

 private:
  struct FieldTest {
    std::vector<std::string> path;
    std::string value;
    bool equal = true;
    std::string when_unset;
  };

  static ApiResult<FieldTest> ParseFieldTest(std::string_view term, const Kind& kind);

  std::string ns_;
  LabelSelector labels_;
  std::vector<FieldTest> fields_;
};

}  // namespace kstage::embedded
