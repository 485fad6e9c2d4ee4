#pragma once

#include <absl/container/flat_hash_map.h>

#include <future>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "cluster/embedded/embedded_cluster.h"
#include "cluster/embedded/table.h"
#include "net/event_loop.h"
#include "served/object_file.h"

namespace kstage {

// Keeps a cluster's objects in a file, which is written in batches on another thread. The file
// always shows one instant of the last second in which the cluster answered: if the disk cannot
// keep up, the loop waits for it. While the file cannot be written, the cluster refuses writes.
class WriteBehind {
 public:
  // Puts the file's objects into the cluster, which must be new and must outlive the result.
  static Result<std::unique_ptr<WriteBehind>> Open(EventLoop& loop, EmbeddedCluster& cluster,
                                                   const std::string& path);

  // Writes all that is left, and blocks for it. The cluster must not change afterwards.
  Result<> Finish();

 private:
  struct Latest {
    embedded::Stored stored;
    bool removed = false;  // `stored` is then its last state.
  };
  using Changes = absl::flat_hash_map<std::pair<const embedded::Table*, ObjectKey>, Latest>;

  WriteBehind(EventLoop& loop, EmbeddedCluster& cluster, std::unique_ptr<ObjectFile> file)
      : loop_(loop), cluster_(cluster), file_(std::move(file)), timer_(loop), overdue_(loop) {}

  Result<> Restore();
  void Note(const embedded::Table& table, const ObjectKey& key, const embedded::Change& change);
  void WriteAfter(Duration delay);
  void StartBatch();
  void EndBatch();
  std::vector<ObjectFile::Row> RowsOfUnwritten() const;

  EventLoop& loop_;
  EmbeddedCluster& cluster_;
  std::shared_ptr<ObjectFile> file_;
  Changes unwritten_;
  Time unwritten_since_;
  Changes batch_;
  // Valid while a batch is being written.
  std::future<Result<>> outcome_;
  bool failing_ = false;
  Timer timer_;
  Timer overdue_;
  Lifetime lifetime_;
};

}  // namespace kstage
