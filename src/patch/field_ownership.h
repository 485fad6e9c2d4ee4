#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "patch/managed_fields.h"
#include "schema/type.h"
#include "value/value.h"

namespace kstage {

// Which fields of one object each writer owns: the bookkeeping of server-side apply.
class FieldOwnership {
 public:
  // From a `metadata.managedFields`, or null. The type must outlive this.
  FieldOwnership(const Value& managed_fields, const schema::Type* type);

  // As `metadata.managedFields`. The entry of an owner that has just applied gets these two.
  Value ToValue(std::string_view api_version, std::optional<Time> time = {}) const;

  struct Conflict {
    std::string field;  // As in `.spec.replicas`.
    Value entry;        // Of its other owner.
  };

  struct Applied {
    Value object;
    // If there are any, the apply is refused and ownership stays as it was.
    std::vector<Conflict> conflicts;
  };

  // Merges `config` into `live`, and removes the fields that `owner` applied before and has now
  // dropped, unless they have another owner. With `force`, it takes over conflicting fields.
  // Without, it still takes those that are in `inherited` as they are in `live`.
  Result<Applied> Apply(const FieldOwner& owner, const Value& live, const Value& config, bool force,
                        const Value& inherited = {});

 private:
  struct Entry {
    FieldOwner owner;
    std::set<std::string> paths;
    Value given;  // As it was read; null once its owner has applied.
  };

  Entry& EntryOf(const FieldOwner& owner);

  const schema::Type* type_;
  std::vector<Entry> entries_;
};

}  // namespace kstage
