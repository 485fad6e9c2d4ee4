#include "scenario/programs.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <csignal>
#include <ranges>

#include "base/text.h"

namespace kstage {
namespace {

constexpr int kFaultsInStep = 10;
constexpr Duration kRestartDelay = 500ms;
// For a program to make its first request. One that needs longer is not waited for.
constexpr Duration kHeadStart = 1s;
// For a program that has not learnt of its own write to do something about it.
constexpr Duration kSecondThoughts = 2s;
// Between SIGTERM and SIGKILL.
constexpr Duration kGrace = 5s;
// client-go waits up to 6.4 s before its third attempt to list and watch.
constexpr Duration kTimeToListAgain = 10s;

ResourcePtr ResourceOf(const apiserver::RequestInfo& info, const Value& object) {
  return std::make_shared<const Resource>(info.api_version, std::string(ObjectView(object).kind()),
                                          info.resource, info.in_namespace);
}

std::string EndOfOutput(std::string_view name, const MemoryFile& output) {
  constexpr size_t kMostLines = 15;
  constexpr size_t kLongestLine = 600;
  const std::string all = output.Contents();
  const std::vector<std::string_view> lines = absl::StrSplit(all, '\n', absl::SkipEmpty());
  if (lines.empty()) return fmt::format("  {} printed nothing.\n", Printable(name));
  std::string text = fmt::format("  {} of {}:\n",
                                 lines.size() > kMostLines ? "The end of the output" : "The output",
                                 Printable(name));
  for (const std::string_view line : std::span(lines).last(std::min(lines.size(), kMostLines)))
    text += fmt::format(
        "    {}\n", Printable(Abridged(absl::StrReplaceAll(line, {{"\t", " "}}), kLongestLine)));
  return text;
}

}  // namespace

Programs::Programs(const Scenario& scenario, const ProgramSetting& setting, Ledger& ledger,
                   History& history, Await await)
    : setting_(setting),
      loop_(*setting.loop),
      ledger_(ledger),
      history_(history),
      await_(std::move(await)) {
  for (const UserCommand& program : scenario.programs) programs_[program.name].command = &program;
}

Result<> Programs::Begin() {
  KSTAGE_ASSIGN(gateway_,
                gateway::Gateway::Open(loop_, setting_.cluster, setting_.orders,
                                       {.on_call = std::bind_front(&Programs::OnCall, this),
                                        .on_written = std::bind_front(&Programs::OnWritten, this),
                                        .on_fault = std::bind_front(&Programs::OnFault, this)}));
  gateway::Dealer& dealer = gateway_->injector().dealer();
  under_faults_ = !dealer.idle();
  dealer.Spare("");
  OnChangingStep();
  KSTAGE_ASSIGN(commands_kubeconfig_, gateway_->Admit(""));
  std::vector<Program*> started;
  for (auto& [name, program] : programs_) {
    KSTAGE_ASSIGN(program.kubeconfig, gateway_->Admit(name));
    KSTAGE_TRY(Launch(program));
    started.push_back(&program);
  }
  return AwaitFirstCalls(started);
}

Result<> Programs::Launch(Program& program) {
  ProcessOptions options = program.command->process;
  options.environment["KUBECONFIG"] = program.kubeconfig;
  options.output = options.errors = program.output.fd();
  program.restart_at.reset();
  program.stopping = false;
  KSTAGE_ASSIGN(program.process, ProcessGroup::Start(std::move(options)));
  return {};
}

// So that one which fails at once is noticed, even if the steps take no time.
Result<> Programs::AwaitFirstCalls(const std::vector<Program*>& started) {
  const auto have_called = [&] {
    return std::ranges::all_of(started, [](const Program* p) { return p->calls > 0; });
  };
  KSTAGE_TRY(await_(have_called, kHeadStart));
  return {};
}

Result<> Programs::Start(const std::string& name) {
  Program& program = programs_.at(name);
  KSTAGE_TRY(Launch(program));
  return AwaitFirstCalls({&program});
}

Result<> Programs::Stop(const std::string& name) {
  Program& program = programs_.at(name);
  program.stopping = true;
  program.restart_at.reset();
  if (program.process) program.process->Signal(SIGTERM);
  KSTAGE_TRY(await_([&] { return !program.process; }, kGrace));
  program.process.reset();
  KSTAGE_TRY(await_([&] { return !gateway_->injector().busy(); }, kGrace));
  return {};
}

Result<> Programs::Run(const UserCommand& command) {
  command_ = std::make_unique<Program>(&command, commands_kubeconfig_, MemoryFile());
  Program& running = *command_;
  KSTAGE_TRY(Launch(running));
  KSTAGE_ASSIGN(const bool ended,
                await_([&] { return running.process->ExitCode().has_value(); }, command.within));
  if (!ended) return Fail("{} did not end within {}", command.name, FormatDuration(command.within));
  if (const int code = *running.process->ExitCode(); code != 0)
    return Fail("{} exited with status {}", command.name, code);
  command_.reset();
  return {};
}

Result<bool> Programs::Settle() {
  gateway_->injector().dealer().Limit(0);
  KSTAGE_TRY(await_([&] { return !gateway_->injector().busy(); }, kGrace));
  if (unsure_until_ <= loop_.Now()) return false;
  KSTAGE_TRY(await_([] { return false; }, unsure_until_ - loop_.Now()));
  return true;
}

void Programs::End() {
  command_.reset();
  if (!gateway_) return;
  gateway_->injector().dealer().Limit(0);
  for (Program& program : std::views::values(programs_)) {
    program.stopping = true;
    if (program.process) program.process->Signal(SIGTERM);
  }
  const auto has_ended = [](const Program& program) {
    return !program.process || program.process->ExitCode();
  };
  loop_.RunUntil([&] { return std::ranges::all_of(std::views::values(programs_), has_ended); },
                 loop_.Now() + kGrace);
  for (Program& program : std::views::values(programs_)) program.process.reset();
  loop_.RunUntil([&] { return !gateway_->injector().busy(); }, loop_.Now() + kGrace);
}

const std::string& Programs::Poll() {
  for (auto& [name, program] : programs_) {
    if (const std::optional<int> code =
            program.process ? program.process->ExitCode() : std::nullopt) {
      program.process.reset();
      if (program.stopping) continue;
      if (program.command->restart) {
        program.restart_at = loop_.SteadyNow() + kRestartDelay;
      } else {
        problem_ = fmt::format("the program {} exited by itself, with status {}", name, *code);
      }
    }
    if (program.restart_at && *program.restart_at <= loop_.SteadyNow()) {
      if (const Result<> started = Launch(program); !started) problem_ = started.error().message;
    }
  }
  return problem_;
}

void Programs::OnChangingStep() {
  gateway_->injector().dealer().Limit(kFaultsInStep);
  sent_before_step_ = sent_.size();
}

void Programs::OnCall(const gateway::Call& call) {
  const apiserver::RequestInfo& info = call.info;
  if (const auto program = programs_.find(call.at.program); program != programs_.end()) {
    ++program->second.calls;
    if (call.writes()) sent_.emplace_back(GroupOf(info.api_version), info.resource);
  }
  // Only a create and an apply have whole objects that may be new.
  if (!call.writes() || !info.subresource.empty() ||
      (info.verb != "create" && info.verb != "patch") || !call.body.has("kind"))
    return;
  ledger_.Claim({.resource = ResourceOf(info, call.body),
                 .ns = info.in_namespace ? info.ns : "",
                 .name = info.name,
                 .body = call.body});
}

void Programs::OnWritten(const gateway::Call& call, int status, const Value& object) {
  if (status == 201 && call.info.subresource.empty())
    ledger_.NoteMade(ResourceOf(call.info, object), object);
  const bool by_program = programs_.contains(call.at.program);
  if (by_program) landed_.push_back(call.at);
  history_.Credit(object, by_program ? call.at.program
                          : command_ ? command_->command->name
                                     : "run");
}

void Programs::OnFault(const gateway::Fault& fault) {
  faults_.push_back(fault);
  Duration recovery = fault.breaks_watch() ? kTimeToListAgain : 1s;
  if (gateway::InfoOf(fault.effect).kind == gateway::FaultKind::kCrash) {
    Program& program = programs_.at(fault.at.program);
    program.process.reset();
    constexpr std::string_view kMark = "\n(killed by a fault)\n";
    std::ignore = write(program.output.fd(), kMark.data(), kMark.size());
    if (!program.stopping) program.restart_at = loop_.SteadyNow() + kRestartDelay;
    recovery += kRestartDelay;
  }
  if (fault.effect == gateway::Effect::kLostReply || fault.effect == gateway::Effect::kCrashAfter)
    unsure_until_ = loop_.Now() + kRestartDelay + kSecondThoughts;
  calm_at_ = std::max(calm_at_, loop_.Now() + fault.wait + recovery);
}

int64_t Programs::WritesTo(const Resource& resource, size_t skipped) const {
  return std::ranges::count(std::span(sent_).subspan(skipped),
                            std::pair(std::string(GroupOf(resource.api_version)), resource.plural));
}

std::vector<std::string> Programs::Silent() const {
  std::vector<std::string> names;
  for (const auto& [name, program] : programs_) {
    if (program.calls == 0) names.push_back(name);
  }
  return names;
}

std::string Programs::Report() const {
  std::string text = command_ ? EndOfOutput(command_->command->name, command_->output) : "";
  for (const auto& [name, program] : programs_) text += EndOfOutput(name, program.output);
  if (!faults_.empty()) text += "  Faults:\n";
  for (const gateway::Fault& fault : faults_) text += fmt::format("    {}\n", fault.ToString());
  return text;
}

}  // namespace kstage
