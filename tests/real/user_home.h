#pragma once

#include <functional>
#include <string>
#include <vector>

#include "net/janitor.h"
#include "real/subprocess.h"
#include "support/files.h"

namespace kstage::testing {

// Whether `done` comes to hold within kPatience.
bool Eventually(const std::function<bool()>& done);

// What a user of `kstage create cluster` has: a $KSTAGE_HOME and a $KUBECONFIG, here in a scratch
// folder. Its clusters are deleted with it, also if the test program is killed.
class UserHome {
 public:
  // By default it runs the kstage that was built with the tests.
  explicit UserHome(std::string kstage = "");

  const ScratchFolder& files() const { return files_; }
  std::string kubeconfig() const { return files_.path() / "kubeconfig"; }
  std::filesystem::path folder(const std::string& cluster = "kwok") const {
    return files_.path() / "state/clusters" / cluster;
  }
  pid_t PidOf(const std::string& component) const;
  // For any program that should see the clusters.
  SubprocessOptions options(std::string input = "") const;

  Finished TryKstage(std::vector<std::string> arguments, std::string input = "") const;
  Finished TryKubectl(std::vector<std::string> arguments, std::string input = "") const;
  // These return the output, and throw on failure. kubectl uses the cluster created last.
  std::string Kstage(const std::vector<std::string>& arguments, std::string input = "") const;
  std::string Kubectl(const std::vector<std::string>& arguments, std::string input = "") const;

 private:
  std::string kstage_;
  ScratchFolder files_;
  std::unique_ptr<Janitor> janitor_;
};

}  // namespace kstage::testing
