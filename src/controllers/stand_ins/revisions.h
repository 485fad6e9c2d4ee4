#pragma once

#include <absl/container/flat_hash_set.h>

#include <memory>

#include "controllers/stand_ins/workload.h"

namespace kstage::stand_ins {

// The templates that a StatefulSet or a DaemonSet has had, kept as ControllerRevisions.
class Revisions {
 public:
  explicit Revisions(std::shared_ptr<Collection> revisions);

  // The revision of the workload's present template. If that has yet to be adopted or made, it
  // plans so and returns null. A new one gets `hash`, if that is given and free.
  Value Latest(Turn& turn, std::string_view hash = "");
  // Null if there is no such revision.
  Value TemplateOf(const Turn& turn, std::string_view name) const;
  // Deletes the oldest beyond the history limit, of those whose names are not `in_use`.
  void Trim(Turn& turn, const absl::flat_hash_set<Value>& in_use);

 private:
  std::shared_ptr<Collection> revisions_;
  Index owned_;
  Orphans orphans_;
};

}  // namespace kstage::stand_ins
