#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "schema/type.h"
#include "value/value.h"

namespace kstage {

// Who makes a write. The same name owns fields apart by apply and by update, and by subresource.
struct FieldOwner {
  // Of an item of `metadata.managedFields`.
  static FieldOwner Of(const Value& entry);
  // Such an item. `fields` is its `fieldsV1`.
  Value Entry(const Value& fields, std::string_view api_version, std::optional<Time> time) const;
  bool operator==(const FieldOwner&) const = default;

  std::string name;
  std::string subresource;
  bool applies = false;
};

// Whether a writer can own this field of `metadata`.
bool IsOwnedMetadata(std::string_view field);

// The list in the API server's order: applies first, and then by time and name.
Value InServersOrder(const Value& managed_fields);

// Keeps `metadata.managedFields` through the writes that are not applies. Its cost follows the size
// of the change.
class UpdateRecorder {
 public:
  // Gives `owner` the fields that differ, and forgets those that are gone. With a time, the entry
  // carries it.
  Value Record(const Value& managed_fields, const FieldOwner& owner, const Value& before,
               const Value& after, const schema::Type* type, std::optional<Time> time = {});

 private:
  // Sets of fields, as `fieldsV1` writes them. Null is the empty set.
  struct Difference {
    Value changed;
    Value removed;
  };
  enum class Level { kRoot, kMetadata, kBelow };

  Difference Compare(const Value* before, const Value* after, const schema::Type* type,
                     Level level);
  Difference CompareParts(const Value& before, const Value& after, const schema::Type* type,
                          Level level);
  Value Everything(const Value& value, const schema::Type* type);

  absl::flat_hash_map<std::pair<Value, const schema::Type*>, Value> of_lists_;
  // The pods of one template differ from a blank one in the same way.
  absl::flat_hash_map<std::pair<Value, Value>, Difference> of_pod_specs_;
};

}  // namespace kstage
