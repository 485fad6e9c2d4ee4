#include "net/process_group.h"

#include <csignal>
#include <utility>

namespace kstage {

Result<std::unique_ptr<ProcessGroup>> ProcessGroup::Start(ProcessOptions options) {
  options.own_session = true;
  KSTAGE_ASSIGN(std::unique_ptr<ChildProcess> leader, ChildProcess::Start(options));
  std::unique_ptr<ProcessGroup> group(new ProcessGroup(std::move(leader)));
  KSTAGE_ASSIGN(group->janitor_,
                Janitor::Hire([&] { group->Signal(SIGKILL); }, Janitor::Files::kOnlyOutput));
  return group;
}

ProcessGroup::~ProcessGroup() { KillAll(); }

void ProcessGroup::Signal(int signal) const {
  if (!killed_) kill(-leader_->pid(), signal);
}

// The number may become another group's, so it is not used again.
void ProcessGroup::KillAll() {
  Signal(SIGKILL);
  killed_ = true;
  if (janitor_) std::exchange(janitor_, nullptr)->Dismiss();
}

std::optional<int> ProcessGroup::ExitCode() {
  const std::optional<int> code = leader_->Wait(0s);
  if (code) KillAll();
  return code;
}

}  // namespace kstage
