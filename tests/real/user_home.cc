#include "real/user_home.h"

#include <absl/strings/str_join.h>

#include <stdexcept>
#include <thread>

#include "cli/kstage.h"
#include "support/values.h"

namespace kstage::testing {
namespace {

std::string OutputOf(const std::vector<std::string>& arguments, Finished run) {
  if (run.exit_code == 0) return std::move(run.out);
  throw std::runtime_error(absl::StrJoin(arguments, " ") + " failed: " + run.err);
}

}  // namespace

bool Eventually(const std::function<bool()>& done) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (!done()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(100ms);
  }
  return true;
}

UserHome::UserHome(std::string kstage)
    : kstage_(kstage.empty() ? KstageCommand({})[0] : std::move(kstage)),
      janitor_(
          Must(Janitor::Hire([this] { TryKstage({"delete", "cluster", "--all", "--force"}); }))) {}

pid_t UserHome::PidOf(const std::string& component) const {
  return std::stoi(Contents(folder() / "pids" / (component + ".pid")));
}

SubprocessOptions UserHome::options(std::string input) const {
  return {.input = std::move(input),
          .environment = {{"KSTAGE_HOME", files_.path() / "state"}, {"KUBECONFIG", kubeconfig()}}};
}

Finished UserHome::TryKstage(std::vector<std::string> arguments, std::string input) const {
  arguments.insert(arguments.begin(), kstage_);
  return Subprocess::Run(std::move(arguments), options(std::move(input)));
}

Finished UserHome::TryKubectl(std::vector<std::string> arguments, std::string input) const {
  arguments.insert(arguments.begin(), "kubectl");
  return Subprocess::Run(std::move(arguments), options(std::move(input)));
}

std::string UserHome::Kstage(const std::vector<std::string>& arguments, std::string input) const {
  return OutputOf(arguments, TryKstage(arguments, std::move(input)));
}

std::string UserHome::Kubectl(const std::vector<std::string>& arguments, std::string input) const {
  return OutputOf(arguments, TryKubectl(arguments, std::move(input)));
}

}  // namespace kstage::testing
