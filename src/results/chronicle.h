#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <deque>
#include <set>
#include <string>
#include <vector>

#include "results/entry.h"
#include "stage/observer.h"

namespace kstage::results {

// The timeline of the page: the states of every object, and its changes field by field.
class Chronicle {
 public:
  // Beyond that many changes, it keeps only states.
  explicit Chronicle(size_t most_changes) : room_(most_changes) {}

  void Add(const Entry& entry);
  // Says which Stage made the changes that have just been added.
  void Sign(const stage::Firing& firing, Millis now);

  // For each object: [kind, name, topmost owner, node, labels, whether it has changed, turns]. The
  // turns are times and states, one after the other.
  Value Rows() const;
  // For each row, a list of [time, summary, Stage, cause, fields]; a field is [path, before,
  // after].
  Value Changes() const;
  const std::set<std::string>& stages() const { return stages_; }
  // When it began to leave out changes; null if it has not.
  const Value& full_since() const { return full_since_; }

 private:
  // A change of an object, a warning about it, or a firing that left it as it was.
  struct Mark {
    Millis time = 0;
    Value version;  // Null unless it is a change that left the object there.
    Value summary;
    Value fields;
    Value stage;
    Value cause;
  };
  struct Row {
    Value kind;
    Value name;
    Value owner;  // "Kind namespace/name"
    Value node;
    Value labels;
    bool changed = false;
    std::vector<Value> turns;
    std::vector<Mark> marks;
  };

  void AddWarning(const Entry& entry);
  // Null if there is no room.
  Mark* AddMark(Row& row, Millis now);
  Row* RowOf(const Value& identity);

  size_t room_;
  std::deque<Row> rows_;
  absl::flat_hash_map<Value, size_t> row_of_;
  std::set<std::string> stages_;
  Value full_since_;
};

}  // namespace kstage::results
