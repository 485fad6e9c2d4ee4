#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "schema/type.h"
#include "value/value.h"

namespace kstage {

// Who makes a write. The same name owns fields apart by apply and by update, and by subresource.
struct FieldOwner {
  std::string name;
  std::string subresource;
  bool applies = false;

  bool operator==(const FieldOwner&) const = default;
};

// Which fields of one object each writer owns: the bookkeeping of server-side apply.
class FieldOwnership {
 public:
  // From a `metadata.managedFields`, or null. The type must outlive this.
  FieldOwnership(const Value& managed_fields, const schema::Type* type);

  // As `metadata.managedFields`, without times.
  Value ToValue(std::string_view api_version) const;

  // Gives `owner` the fields that differ, and forgets those that are gone.
  void RecordUpdate(const FieldOwner& owner, const Value& before, const Value& after);

  struct Applied {
    Value object;
    // Each names a field that the apply would change and its other owner. If there are any, the
    // apply is refused and ownership stays as it was.
    std::vector<std::string> conflicts;
  };

  // Merges `config` into `live`, and removes the fields that `owner` applied before and has now
  // dropped, unless they have another owner. With `force`, it takes over conflicting fields.
  Result<Applied> Apply(const FieldOwner& owner, const Value& live, const Value& config,
                        bool force);

 private:
  struct Entry {
    FieldOwner owner;
    std::set<std::string> paths;
  };

  std::set<std::string>& PathsOf(const FieldOwner& owner);

  const schema::Type* type_;
  std::vector<Entry> entries_;
};

}  // namespace kstage
