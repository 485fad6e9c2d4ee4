#pragma once

#include <memory>
#include <string>
#include <vector>

#include "jvm/image.h"
#include "real/subprocess.h"
#include "world/world.h"

namespace kstage::testing {

// The container of a pod's template, started with its command, variables, user and volumes. It has
// a file system of its own, and a network with only a loopback device.
class PodProcess {
 public:
  // ConfigMaps and Secrets are read from the world.
  PodProcess(World& world, const Value& pod_template, const Image& image);

  // Whether it prints this before it ends, or the time is up.
  bool Prints(std::string_view text) { return process_->WaitForOutput(text, 3min); }
  std::optional<int> ExitCode() { return process_->Wait(3min); }
  std::string log() const { return process_->out() + process_->err(); }

  // The body of the answer to a GET inside its network; or else why there was no success.
  std::string Get(int64_t port, std::string_view path) const;

 private:
  using Words = std::vector<std::string>;

  Words Variables(const Value& container);
  Words Mounts(const Value& spec);
  // The folder of a volume, laid out as a kubelet does it.
  std::filesystem::path Project(const Value& volume);
  // The texts of a ConfigMap or a Secret, by key.
  Value Data(bool secret, const Value& name);

  World& world_;
  ScratchFolder files_;
  std::unique_ptr<Subprocess> process_;
};

}  // namespace kstage::testing
