#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <string>
#include <vector>

#include "cluster/embedded/embedded_cluster.h"
#include "stage/observer.h"

namespace kstage {

// Records every change in a cluster, and which Stage made it, for one self-contained HTML page.
class Report final : public stage::Observer {
 public:
  // The clock's present is the page's time zero. The cluster must not change once this is gone.
  Report(const Executor& clock, EmbeddedCluster& cluster);

  void OnFiring(const stage::Firing& firing) override;

  // `summary` is shown as it is.
  std::string Html(std::string_view summary) const;

 private:
  // A change of an object, or a firing that left it as it was.
  struct Mark {
    int64_t milliseconds = 0;
    Value version;  // Null if it changed nothing, or removed the object.
    Value state;
    Value summary;
    Value fields;  // Each is [path, before, after].
    Value stage;
    Value cause;
  };
  struct Row {
    Value kind;
    ObjectKey key;
    std::vector<Mark> marks;
  };

  void OnChange(const Value& before, const Value& after);
  // Null once the page is full.
  Mark* AddMark(const Value& object);

  const Executor& clock_;
  Time start_;
  std::vector<Row> rows_;
  absl::flat_hash_map<Value, size_t> row_of_uid_;
  size_t marks_ = 0;
  Value full_since_;
};

}  // namespace kstage
