#pragma once

#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "schema/catalog.h"
#include "value/value.h"

namespace kstage::embedded {

// How the API server treats one kind, beyond what its schema says. Any function may be null.
struct KindRules {
  enum class Names { kSubdomain, kLabel, kPathSegment };

  // Runs on every normalised object that is not a write of the status, and keeps it normal.
  Value (*set_defaults)(const Value& object) = nullptr;
  // These run before and after it, on a served cluster.
  Value (*first_defaults)(const Value& object) = nullptr;
  Value (*more_defaults)(const Value& object) = nullptr;
  // Runs on a new object once it has its name and uid.
  Value (*prepare_new)(const Value& object) = nullptr;
  // Runs on any other write of the whole object, to carry over what follows from the old one.
  Value (*prepare_update)(const Value& before, const Value& after) = nullptr;
  Value (*initial_status)(const Value& object, Time now) = nullptr;
  // Runs when the status has been written, to fill in what follows from it.
  Value (*settle_status)(const Value& before, const Value& after) = nullptr;
  // `before` is null for a new object.
  Result<> (*validate)(const Value& before, const Value& after) = nullptr;

  Names names = Names::kSubdomain;
  bool has_generation = false;
  bool created_with_status = false;
  bool update_creates = false;
  bool update_needs_version = false;
  bool delete_returns_object = false;
  bool delete_orphans = false;  // By default.
  std::vector<std::string_view> selectable_fields;

  Value WithDefaults(const Value& object) const {
    Value defaulted = object;
    for (const auto step : {first_defaults, set_defaults, more_defaults}) {
      if (step != nullptr) defaulted = step(defaulted);
    }
    return defaulted;
  }
};

const KindRules& RulesFor(const schema::KindInfo& kind);

}  // namespace kstage::embedded
