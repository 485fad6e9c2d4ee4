#include "scenario/player.h"

#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <array>
#include <utility>

#include "base/text.h"
#include "explain/explanation.h"
#include "results/timeline.h"

namespace kstage {
namespace {

using Action = Scenario::Step::Action;

// For what takes no time on a healthy cluster.
constexpr Duration kPatience = 2min;
// Faults cost retries, and each of those waits longer than the last.
constexpr Duration kAllowanceForFaults = 10min;
// How often a condition that reads the clock is asked.
constexpr Duration kTick = 100ms;
constexpr size_t kMostSuspects = 3;

std::string Indented(std::string_view text, int depth) {
  std::string result;
  for (const std::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    result += fmt::format("{:{}}{}\n", "", 2 * depth, line);
  }
  return result;
}

bool ReadsClock(const Expectation& expectation) {
  return expectation.cel && !expectation.cel->is_pure();
}

}  // namespace

std::span<const KindRef> OffspringKinds() {
  static const auto kKinds = std::to_array<KindRef>({{"batch/v1", "Job"},
                                                     {"apps/v1", "ReplicaSet"},
                                                     {"apps/v1", "ControllerRevision"},
                                                     {"discovery.k8s.io/v1", "EndpointSlice"},
                                                     {"v1", "PersistentVolumeClaim"},
                                                     {"v1", "Pod"},
                                                     {"v1", "Event"}});
  return kKinds;
}

Player::Player(const Scenario& scenario, Executor& executor, Cluster& cluster,
               Cluster& engine_connection, Ledger& ledger, Options options)
    : scenario_(scenario),
      executor_(executor),
      ledger_(ledger),
      options_(std::move(options)),
      random_(options_.seed),
      configuration_(scenario.configuration),
      fence_(executor, cluster, ledger),
      onlooker_(executor, cluster, ledger, Ledger::Sight::kAllThatIsNew),
      engine_fence_(executor, engine_connection, ledger),
      history_(executor, onlooker_,
               [this](const KindRef& kind) {
                 if (guard_) guard_(kind);
               }),
      actor_(executor, fence_, history_, options_.venue == Venue::kReal) {
  ledger.UseNamespace("default");
  for (const Step& step : scenario.steps) {
    ledger.UseNamespace(step.objects.ns);
    for (const Value& manifest : step.manifests) {
      const ObjectView view(manifest);
      const std::string_view ns = view.kind() == "Namespace" ? view.name() : view.ns();
      if (!ns.empty()) ledger.UseNamespace(ns);
    }
  }
  if (options_.programs && scenario.has_commands()) {
    programs_.emplace(scenario, *options_.programs, ledger, history_,
                      [this](const std::function<bool()>& done, Duration patience) {
                        return Await(done, patience, true);
                      });
  }
  // As in `kstage run`: a real control plane takes a node without a Lease for dead.
  if (options_.venue == Venue::kReal && configuration_.has_base_pack &&
      !configuration_.options.has("nodeLeaseDurationSeconds")) {
    configuration_.kubelet.lease_duration = 40s;
  }
}

Outcome Player::Play() {
  Diagnostic failure{.location = scenario_.document.Locate()};
  Result<> result = Begin();
  for (; result && step_ < scenario_.steps.size(); ++step_) {
    assessment_ = {};
    result = Take(scenario_.steps[step_]);
    if (result && programs_ && step_ + 1 == scenario_.steps.size())
      result = Settle(scenario_.steps.back());
    if (result) continue;
    failure = {.location = scenario_.LocateStep(step_),
               .message = fmt::format("step {}: ", step_ + 1)};
    break;
  }
  Outcome outcome{.elapsed = history_.elapsed(),
                  .relaxed = relaxed_,
                  .crashes = crashes_,
                  .warnings = warnings_};
  if (programs_) {
    outcome.faults = programs_->faults();
    outcome.landed = programs_->landed();
    for (const std::string& name : result ? programs_->Silent() : std::vector<std::string>()) {
      outcome.warnings.push_back(
          {.severity = Diagnostic::Severity::kWarning,
           .location = scenario_.document.Locate({.path = {"spec", "programs"}}),
           .message = fmt::format("the program {} made no request", name),
           .hint = "does it read $KUBECONFIG?"});
    }
  }
  if (result) return outcome;
  failure.message += result.error().message;
  outcome.failure = failure.Summary();
  outcome.report = failure.Render();
  if (engine_ && step_ < scenario_.steps.size()) {
    outcome.report += Printable(Details(scenario_.steps[step_].objects.kind), true);
  }
  if (programs_) outcome.report += programs_->Report();
  return outcome;
}

Result<> Player::Begin() {
  if (scenario_.has_commands() && !programs_)
    return Fail("this cluster cannot be reached by programs");
  for (const KindRef& kind : scenario_.kinds) history_.Follow(kind);
  for (const KindRef& kind : OffspringKinds()) history_.Follow(kind);
  KSTAGE_ASSIGN(const bool listed, Await([&] { return history_.ready(); }, kPatience));
  if (!listed) return Fail("the cluster's objects cannot be listed");
  StartEngine();
  KSTAGE_ASSIGN(const bool started, Await([&] { return engine_->started(); }, kAllowanceForFaults));
  if (started) return programs_ ? programs_->Begin() : Result<>();
  return Fail("the engine does not start: {}", fmt::join(engine_->health().failing, "; "));
}

void Player::StartEngine() {
  configuration_.runtime.seed = random_.Next();
  stage::Observer* observer = this;
  engine_ = std::make_unique<Engine>(executor_, engine_fence_, configuration_, observer);
}

void Player::RestartEngine(Cluster& connection) {
  ++crashes_;
  engine_.reset();
  engine_fence_.Reconnect(connection);
  StartEngine();
}

void Player::Stop() {
  drains_.clear();
  if (programs_) programs_->End();
  engine_fence_.Release();
  if (engine_) engine_->Stop(executor_.Now() + 10s);
  engine_.reset();
}

void Player::OnFiring(const stage::Firing& firing) {
  fired_.insert(firing.stage.name);
  for (const Change& change : firing.changes) history_.Credit(change.after, firing.stage.name);
}

void Player::OnProblem(const stage::Problem& problem) {
  using enum stage::Problem::Kind;
  if (problem_.empty() && (problem.kind == kFailure || problem.kind == kLoop)) {
    problem_ = problem.message;
  }
}

Result<bool> Player::Await(const std::function<bool()>& done, Duration patience, bool tick) {
  const auto interrupted = [this] { return options_.interrupted && options_.interrupted(); };
  const auto over = [&] {
    if (programs_ && problem_.empty()) problem_ = programs_->Poll();
    return !problem_.empty() || interrupted() || done();
  };
  const Time deadline = SaturatingAdd(executor_.Now(), patience);
  bool ended = false;
  do {
    ended = executor_.RunUntil(over, tick ? std::min(deadline, executor_.Now() + kTick) : deadline);
  } while (!ended && executor_.Now() < deadline);
  if (!problem_.empty()) return Fail("{}", problem_);
  if (interrupted()) return Fail("interrupted");
  return ended || done();
}

Result<> Player::Take(const Step& step) {
  const bool changes = step.action != Action::kWait && step.action != Action::kExpect &&
                       step.action != Action::kRemember;
  Result<> result;
  if (step.action == Action::kExpect) {
    result = options_.venue == Venue::kUnderFaults || (programs_ && programs_->under_faults())
                 ? ExpectUnderFaults(step.objects, step.expectation)
                 : Expect(step.objects, step.expectation);
  } else {
    engine_fence_.Release();
    KSTAGE_TRY(Await([] { return false; }, step.wait));
    if (changes) changed_at_ = history_.serial();
    if (changes && programs_) programs_->OnChangingStep();
    if (step.action != Action::kWait) result = Act(step);
  }
  just_changed_ = changes;
  if (!result || step_ + 1 < scenario_.steps.size()) return result;
  engine_fence_.Release();
  return Await([] { return false; }, 0s).transform([](bool) {});
}

Result<> Player::Act(const Step& step) {
  if (step.action == Action::kRemember) return Remember(step.objects);
  if (step.action == Action::kRun) return Run(step);
  if (step.action == Action::kDrain) return DrainNodes(step);
  if (!step.program.empty())
    return step.action == Action::kStop ? programs_->Stop(step.program)
                                        : programs_->Start(step.program);
  if (step.action == Action::kStop || step.action == Action::kStart) return Switch(step);
  // The engine learns of a step when it is complete, so it never acts on half of one.
  engine_fence_.Hold();
  KSTAGE_ASSIGN(const std::vector<Value> written, actor_.Perform(step));
  for (const Value& object : written) {
    history_.Credit(object, fmt::format("step {}", step_ + 1));
    if (step.action == Action::kApply) engine_fence_.SkipPastOf(object);
  }
  for (size_t i = 0; i < step.manifests.size(); ++i)
    NoteObjections(step, step.manifests[i], written[i]);
  return {};
}

void Player::NoteObjections(const Step& step, const Value& manifest, const Value& stored) {
  // Placing each takes a pass over its file.
  constexpr size_t kMostWarnings = 20;
  // A dump is what a real server has taken already.
  const bool dumped = !ObjectView(manifest).uid().is_null();
  if (!options_.objections || dumped || warnings_.size() == kMostWarnings) return;
  const std::string objections = options_.objections(stored);
  if (objections.empty()) return;
  const auto origin = std::ranges::find(step.origins, manifest, &Step::Origin::manifest);
  warnings_.push_back(
      {.severity = Diagnostic::Severity::kWarning,
       .location = origin->Locate(std::string_view(objections).substr(0, objections.find(':'))),
       .message = fmt::format("a real server would refuse this: {}, in {} \"{}\"", objections,
                              ObjectView(stored).kind(), ObjectView(stored).name())});
}

Result<> Player::Switch(const Step& step) {
  configuration_.stages = step.stages;
  configuration_.controllers = step.controllers;
  engine_->SetStages(step.stages);
  engine_->SetControllers(step.controllers);
  if (step.action == Action::kStart) return {};
  // What was stopped may have writes in flight.
  KSTAGE_TRY(Await([&] { return engine_->runtime().idle(); }, kPatience));
  return {};
}

Result<> Player::Run(const Step& step) {
  KSTAGE_TRY(programs_->Run(step.command));
  Session onlooker(executor_, onlooker_);
  return actor_.CatchUp(scenario_.kinds, onlooker, ledger_);
}

Result<> Player::DrainNodes(const Step& step) {
  Session session(executor_, fence_);
  KSTAGE_ASSIGN(const std::vector<Value> nodes, Select(session, step.objects));
  const Drain& drain = drains_.emplace_back(executor_, fence_, nodes);
  if (!step.within) return {};
  const Duration allowance = options_.venue == Venue::kUnderFaults ? kAllowanceForFaults : 0s;
  KSTAGE_ASSIGN(const bool done, Await([&] { return drain.done(); },
                                       std::min(*step.within, Duration::max() / 2) + allowance));
  if (!done) return Fail("after {}, {}", FormatDuration(*step.within), drain.Obstacle());
  Session onlooker(executor_, onlooker_);
  return actor_.CatchUp({kNode, kPod}, onlooker, ledger_);
}

// The write that makes the last `expect` true may be the very one whose reply was lost.
Result<> Player::Settle(const Step& last) {
  KSTAGE_ASSIGN(const bool waited, programs_->Settle());
  if (!waited || last.action != Action::kExpect || !last.expectation.seen.is_null()) return {};
  Expectation again = last.expectation;
  again.writes.reset();
  if (!again.about_objects) return {};
  const Result<> still = AwaitTruth(last.objects, again);
  if (still || !problem_.empty()) return still;
  return Fail("this was true, but not once the program had gone on after its last fault");
}

Result<> Player::Remember(const ObjectQuery& objects) {
  Session session(executor_, onlooker_);
  KSTAGE_ASSIGN(const std::vector<Value> found, Select(session, objects));
  saved_.push_back(cel::Datum::Borrow(found[0], objects.type()));
  return {};
}

Result<> Player::Expect(const ObjectQuery& objects, const Expectation& expectation) {
  // The engine has not heard of the last step yet, so its whole answer to that can be counted.
  const bool counts_answer = expectation.writes && just_changed_ && Check(objects, expectation);
  if (!counts_answer) KSTAGE_TRY(AwaitTruth(objects, expectation));
  return expectation.holds > 0s ? Hold(objects, expectation, counts_answer) : Result<>();
}

// A controller that lags or crashes repeats writes, and rightly skips states.
Result<> Player::ExpectUnderFaults(const ObjectQuery& objects, Expectation expectation) {
  if (!programs_)
    expectation.within = std::min(expectation.within, Duration::max() / 2) + kAllowanceForFaults;
  if (std::exchange(expectation.writes, std::nullopt)) ++relaxed_;
  Result<> awaited = AwaitTruth(objects, expectation);
  if (!awaited && problem_.empty() && expectation.seen.size() > 1) {
    expectation.seen = Value::Array({expectation.seen.items().back()});
    ++relaxed_;
    if (Check(objects, expectation)) awaited = {};
  }
  return awaited && expectation.holds > 0s ? Hold(objects, expectation) : awaited;
}

Result<> Player::AwaitTruth(const ObjectQuery& objects, const Expectation& expectation) {
  engine_fence_.Release();
  std::optional<uint64_t> checked_at;
  Assessor assessor(objects, expectation);
  const auto is_true = [&] {
    const bool stale = std::exchange(checked_at, history_.serial()) != history_.serial();
    if (stale || ReadsClock(expectation)) assessment_ = {assessor.Passes(evidence())};
    // Writes that finish what was awaited are not among those to count.
    return assessment_.passed && (!expectation.writes || engine_->runtime().idle());
  };
  // The time counts from when the programs have got over their last fault.
  for (Duration patience = expectation.within; true;) {
    const Result<bool> awaited = Await(is_true, patience, ReadsClock(expectation));
    if (!assessment_.passed) Check(objects, expectation);
    KSTAGE_TRY(awaited);
    if (assessment_.passed || !programs_ || programs_->faults().empty()) break;
    patience = SaturatingAdd(programs_->calm_at(), expectation.within) - executor_.Now();
    if (patience <= 0s) break;
  }
  if (assessment_.passed) return {};
  return Fail("this was not true within {}", FormatDuration(expectation.within));
}

Result<> Player::Hold(const ObjectQuery& objects, const Expectation& expectation,
                      bool counts_answer) {
  const Time start = executor_.Now();
  const int64_t writes_before = engine_fence_.writes(objects.kind);
  size_t programs_before = 0;
  if (programs_)
    programs_before = counts_answer ? programs_->writes_before_step() : programs_->writes_sent();
  const auto broken = [&] {
    return !assessment_.passed || (ReadsClock(expectation) && !Check(objects, expectation));
  };
  Assessor assessor(objects, expectation);
  guard_ = [&](const KindRef& kind) {
    if (kind == objects.kind && assessment_.passed && !assessor.Passes(evidence()))
      Check(objects, expectation);
  };
  engine_fence_.Release();
  const Result<bool> ended = Await(broken, expectation.holds, ReadsClock(expectation));
  guard_ = nullptr;
  KSTAGE_TRY(ended);
  if (*ended || !Check(objects, expectation)) {
    return Fail("this held for {}, not for {}", FormatElapsed(executor_.Now() - start),
                FormatDuration(expectation.holds));
  }
  int64_t writes = engine_fence_.writes(objects.kind) - writes_before;
  if (programs_ && expectation.writes) {
    KSTAGE_ASSIGN(const ResourcePtr resource,
                  AsResult(Session(executor_, onlooker_).Resolve(objects.kind)));
    writes += programs_->WritesTo(*resource, programs_before);
  }
  if (writes == expectation.writes.value_or(writes)) return {};
  for (const auto& [key, versions] : history_.Of(objects.kind)) {
    const bool changed = history_.elapsed() - versions.back().time <= executor_.Now() - start;
    if (changed) assessment_.suspects.push_back({key});
  }
  return Fail("writes to {} in {}: expected {}, got {}", objects.kind.kind,
              FormatDuration(expectation.holds), *expectation.writes, writes);
}

bool Player::Check(const ObjectQuery& objects, const Expectation& expectation) {
  assessment_ = Assess(objects, expectation, evidence());
  return assessment_.passed;
}

std::string Player::Details(const KindRef& kind) {
  std::string text = Indented(Printable(assessment_.summary), 1);
  const std::span<const Assessment::Suspect> suspects = assessment_.suspects;
  for (const auto& suspect : suspects.first(std::min(suspects.size(), kMostSuspects))) {
    const History::Versions& versions = history_.Of(kind).at(suspect.key);
    text += Indented(Printable(fmt::format("{} {}", kind.kind, suspect.key.ToString())), 1);
    for (const std::string& line : suspect.differences) text += Indented(Printable(line), 2);
    text += "    Timeline:\n";
    for (const std::string& line : history_.Timeline(versions))
      text += Indented(Printable(line), 2);
    const Value& object = versions.back().object;
    if (object.is_null() || engine_->stages().FindScheduler(kind) == nullptr) continue;
    // An object too many is the programs' doing.
    if (programs_ && suspect.differences.empty()) continue;
    text += "    Stages:\n" + Indented(ExplanationText(Explain(*engine_, object)), 3);
  }
  if (suspects.size() > kMostSuspects) {
    text += fmt::format("  and {} more\n", suspects.size() - kMostSuspects);
  }
  for (const std::string& missing : engine_->health().missing) text += Indented(missing, 1);
  return text + Indented(Printable(IdleStages()), 1);
}

std::string Player::IdleStages() const {
  std::vector<std::string_view> idle;
  for (const stage::StagePtr& stage : scenario_.configuration.stages) {
    if (!fired_.contains(stage->name) && !stage->only_holds()) idle.push_back(stage->name);
  }
  return idle.empty() ? "" : fmt::format("Never fired: {}", fmt::join(idle, ", "));
}

}  // namespace kstage
