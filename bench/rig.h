#pragma once

#include <functional>
#include <memory>
#include <string>

#include "workload.h"
#include "world/world.h"

namespace kstage::bench {

// etcd and an API server alone, and the commands that run kstage or KWOK on them alike.
class Rig {
 public:
  explicit Rig(const Workload& workload);

  testing::RealWorld& world() { return world_; }
  void CreatePods(int from, int to);
  // With KWOK's stage/fast if there is a corpus, and otherwise with the pack `fast`.
  std::unique_ptr<testing::Subprocess> Start(const std::string& program, int lease_seconds = 40);

  // These ask the server as little as they can, since what they ask counts as its work.
  void AwaitNodes();
  void AwaitSampleOfPods(int from, int to);
  bool AllRunning();
  // Throws after ten minutes.
  void Await(std::string_view what, const std::function<bool()>& done);

  // Of the API server and etcd together.
  double ServerCpu();
  // How many requests to write pods the API server has answered.
  int64_t PodWrites();

  // Restart both servers: with a copy of their data put aside, or with that copy.
  void Save();
  void Restore();

 private:
  void RestartWithCopy(const std::string& from, const std::string& to);

  const Workload& workload_;
  testing::RealWorld world_;
  testing::ScratchFolder folder_;
};

}  // namespace kstage::bench
