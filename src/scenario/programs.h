#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gateway/gateway.h"
#include "net/process_group.h"
#include "scenario/history.h"
#include "scenario/ledger.h"
#include "scenario/scenario.h"

namespace kstage {

// How a Scenario's programs reach its cluster, and what goes wrong for them.
struct ProgramSetting {
  EventLoop* loop = nullptr;
  ClientConfig cluster;
  gateway::Orders orders;
};

// The programs and commands of one run of a Scenario, behind a gateway. What they create goes in
// the ledger, and what they write is credited in the history.
class Programs {
 public:
  // Runs the loop until `done` holds (true) or the time is up (false), unless the run cannot go on.
  using Await = std::function<Result<bool>(const std::function<bool()>& done, Duration patience)>;

  Programs(const Scenario& scenario, const ProgramSetting& setting, Ledger& ledger,
           History& history, Await await);

  // Starts all the programs. Call it once, before any other.
  Result<> Begin();
  Result<> Start(const std::string& name);
  Result<> Stop(const std::string& name);
  Result<> Run(const UserCommand& command);
  // After the last step: ends the faults, and waits for the writes in flight. If a program has
  // lately missed the reply to a write, it also gets the time to act on that, and the result is
  // true.
  Result<bool> Settle();
  // Stops all, and waits for their last writes.
  void End();

  // Notices programs that have exited, and starts those that are due. Says why the run cannot go
  // on; empty if it can.
  const std::string& Poll();

  // A few more faults may be drawn, and writes are counted from here.
  void OnChangingStep();
  bool under_faults() const { return under_faults_; }
  // When a sound program has had the chance to get over the faults so far.
  Time calm_at() const { return calm_at_; }

  // How many writes the programs have sent: in all, or when the last changing step began.
  size_t writes_sent() const { return sent_.size(); }
  size_t writes_before_step() const { return sent_before_step_; }
  // How many of those after the first `skipped` were to this resource.
  int64_t WritesTo(const Resource& resource, size_t skipped) const;

  const std::vector<gateway::Fault>& faults() const { return faults_; }
  // The programs' writes that have landed.
  const std::vector<gateway::Occasion>& landed() const { return landed_; }
  // The names of the programs that never made a request.
  std::vector<std::string> Silent() const;
  // For a failure: the ends of the outputs, and the faults.
  std::string Report() const;

 private:
  struct Program {
    const UserCommand* command = nullptr;
    std::string kubeconfig;
    MemoryFile output;
    std::unique_ptr<ProcessGroup> process;
    std::optional<Time> restart_at;
    bool stopping = false;
    int64_t calls = 0;
  };

  static Result<> Launch(Program& program);
  Result<> AwaitFirstCalls(const std::vector<Program*>& started);
  void OnCall(const gateway::Call& call);
  void OnWritten(const gateway::Call& call, int status, const Value& object);
  void OnFault(const gateway::Fault& fault);

  const ProgramSetting& setting_;
  EventLoop& loop_;
  Ledger& ledger_;
  History& history_;
  Await await_;
  bool under_faults_ = false;
  std::unique_ptr<gateway::Gateway> gateway_;
  std::map<std::string, Program> programs_;
  // Of the latest `run`, until it has succeeded.
  std::unique_ptr<Program> command_;
  std::string commands_kubeconfig_;
  std::string problem_;
  Time calm_at_ = Time::min();
  Time unsure_until_ = Time::min();
  std::vector<gateway::Fault> faults_;
  std::vector<gateway::Occasion> landed_;
  std::vector<std::pair<std::string, std::string>> sent_;  // Group and resource.
  size_t sent_before_step_ = 0;
};

}  // namespace kstage
