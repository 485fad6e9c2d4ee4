#include "results/replayer.h"

#include <algorithm>
#include <memory>
#include <set>
#include <utility>

#include "base/log.h"
#include "results/fate.h"
#include "results/manifest.h"
#include "results/timeline.h"

namespace kstage::results {
namespace {

const KindRef kAccount{"v1", "ServiceAccount"};

Value FullNameOf(const Value& manifest) {
  const ObjectView view(manifest);
  return Value::Array({GroupOf(view.api_version()), view.kind(), view.ns(), view.name()});
}

bool Exists(const ApiError& error) { return error.reason == "AlreadyExists"; }

// What it needs, such as its CRD or its PriorityClass, may be on its way.
Duration PatienceOfCreate(const ApiError& error) {
  return error.code == 403 || error.code == 404 ? 3s : 0s;
}

bool IsSimulated(ObjectView node) {
  const std::string_view kubelet = node.status()["nodeInfo"]["kubeletVersion"].str();
  return node.annotation("kwok.x-k8s.io/node") == "fake" || kubelet.empty() || kubelet == "fake" ||
         kubelet.starts_with("kwok");
}

}  // namespace

Replayer::Replayer(Executor& executor, Cluster& cluster, Demand demand)
    : executor_(executor),
      demand_(std::move(demand)),
      outbox_(executor, cluster),
      uids_(demand_.objects.size()),
      created_(demand_.objects.size()),
      discovery_(cluster),
      cache_(executor, cluster, discovery_, Random(0), /*poll_interval=*/1s),
      timer_(executor) {
  for (const std::string& caveat : demand_.caveats) Log(LogLevel::kWarning, "{}", caveat);
  std::set<ObjectKey> namespaces, accounts;
  for (const Demand::Object& object : demand_.objects) {
    const std::string_view ns = ObjectView(object.manifest).ns();
    if (!ns.empty()) namespaces.emplace("", ns);
    WithPods(object.manifest, [&](const Value& pod) {
      const std::string_view account = pod["spec"]["serviceAccountName"].str();
      accounts.emplace(ns, account.empty() ? "default" : account);
      return pod;
    });
    if (object.pods.empty() || pods_) continue;
    pods_.emplace(
        cache_.Open(kPod),
        Collection::Callbacks{
            .on_change = [this](const ObjectKey&, const Value& before,
                                const Value& after) { OnPod(PodView(before), PodView(after)); },
            .on_state = [this] { StartWhenReady(); }});
  }
  Provide(kNamespace, {namespaces.begin(), namespaces.end()}, [this, accounts] {
    Provide(kAccount, {accounts.begin(), accounts.end()}, [this] {
      provided_ = true;
      StartWhenReady();
    });
  });
}

// If one cannot be made, the objects that need it will say so.
void Replayer::Provide(const KindRef& kind, const std::vector<ObjectKey>& keys,
                       const std::function<void()>& then) {
  if (keys.empty()) return then();
  const auto left = std::make_shared<size_t>(keys.size());
  const auto shared_then = std::make_shared<std::function<void()>>(then);
  for (const ObjectKey& key : keys) {
    const Value body = Value::Object({{"apiVersion", kind.api_version},
                                      {"kind", kind.kind},
                                      {"metadata", Value::Object({{"name", key.name}})}});
    outbox_.Send(
        {.kind = kind,
         .request = {.verb = Request::Verb::kCreate, .ns = std::string(key.ns.str()), .body = body},
         .on_answer = [left, shared_then](const ApiResult<Value>&) {
           if (--*left == 0) (*shared_then)();
         }});
  }
}

void Replayer::StartWhenReady() {
  if (start_ || !provided_ || (pods_ && (*pods_)->state() == Collection::State::kSyncing)) return;
  if (pods_ && !(*pods_)->synced()) failures_.Add("the run times of pods", (*pods_)->problem());
  start_ = executor_.SteadyNow();
  Advance();
}

void Replayer::Advance() {
  for (; next_ < demand_.steps.size(); ++next_) {
    const Demand::Step& step = demand_.steps[next_];
    const Duration wait = step.time * 1ms - (executor_.SteadyNow() - *start_);
    if (wait > 0s) return timer_.After(wait, [this] { Advance(); });
    const Value name = FullNameOf(demand_.objects[step.object].manifest);
    due_[name].push_back(&step);
    if (due_[name].size() == 1) PlayFirstOf(name);
  }
}

void Replayer::PlayFirstOf(const Value& name) {
  using enum Request::Verb;
  auto& steps = due_[name];
  while (!steps.empty() && steps.front()->verb != kCreate && !created_[steps.front()->object])
    steps.pop_front();
  if (steps.empty()) return void(due_.erase(name));
  const Demand::Step& step = *steps.front();
  const Demand::Object& object = demand_.objects[step.object];
  const ObjectView view(object.manifest);
  Outbox::Letter letter{.kind = KindRef::Of(object.manifest),
                        .request = {.verb = step.verb,
                                    .ns = std::string(view.ns()),
                                    .name = std::string(view.name())},
                        .on_answer = [this, &step, name](const ApiResult<Value>& answer) {
                          OnAnswer(step, name, answer);
                        }};
  const Value& uid = uids_[step.object];
  Value& body = letter.request.body;
  if (step.verb == kCreate) {
    letter.request.name.clear();
    body = object.manifest;
    // A namesake that this has deleted may take its time to go.
    letter.patience = [succeeds = deleted_.contains(name)](const ApiError& error) -> Duration {
      return succeeds && Exists(error) ? 5min : PatienceOfCreate(error);
    };
    Expect(object, true);
  } else if (step.verb == kPatch) {
    body = uid.is_null() ? step.patch : step.patch.WithPath({"metadata", "uid"}, uid);
  } else {
    body = Value::Object({{"propagationPolicy", "Background"}});
    if (!uid.is_null()) body = body.WithPath({"preconditions", "uid"}, uid);
    deleted_.insert(name);
  }
  outbox_.Send(std::move(letter));
}

void Replayer::OnAnswer(const Demand::Step& step, const Value& name,
                        const ApiResult<Value>& answer) {
  using enum Request::Verb;
  const Demand::Object& object = demand_.objects[step.object];
  const std::string described = ObjectView(object.manifest).Describe();
  if (answer)
    longest_delay_ = std::max(longest_delay_, executor_.SteadyNow() - *start_ - step.time * 1ms);
  if (step.verb == kCreate) {
    created_[step.object] = answer.has_value();
    if (answer) uids_[step.object] = ObjectView(*answer).uid();
    if (!answer) Expect(object, false);
  }
  const bool provided =
      IsOfKind(object.manifest, kNamespace) || IsOfKind(object.manifest, kAccount);
  if (answer || (step.verb == kDelete && answer.error().code == 404)) {
    ++played_;
  } else if (!Exists(answer.error()) || (!object.found && !provided)) {
    failures_.Add(described, answer.error().message);
  } else if (!provided) {
    left_alone_.push_back(described);
  }
  due_[name].pop_front();
  PlayFirstOf(name);
}

void Replayer::Expect(const Demand::Object& object, bool expected) {
  for (const Demand::Pod& pod : object.pods) fates_.erase(Value::Array({pod.family, pod.place}));
  if (!expected) return;
  for (const Demand::Pod& pod : object.pods)
    fates_[Value::Array({pod.family, pod.place})].push_back(pod.fate);
}

void Replayer::OnPod(PodView before, PodView after) {
  if (!after.active()) return void(fated_.erase((after.exists() ? after : before).uid()));
  if (!before.exists()) {
    const Value family = FamilyOf(after);
    auto left = fates_.find(Value::Array({family, PlaceInFamily(after)}));
    if (left == fates_.end())
      left = fates_.find(Value::Array({CronFamilyOf(family), PlaceInFamily(after)}));
    if (left == fates_.end() || left->second.empty()) return;
    fated_[after.uid()] = {left->second.front()};
    left->second.pop_front();
  }
  if (const auto fated = fated_.find(after.uid()); fated != fated_.end())
    Steer(after, fated->second);
}

void Replayer::Steer(PodView pod, Fated& fated) {
  const Value annotations = AnnotationsFor(fated.fate, pod);
  if (std::exchange(fated.sent, annotations) == annotations || annotations.empty()) return;
  const Value metadata = Value::Object({{"uid", pod.uid()}, {"annotations", annotations}});
  outbox_.Send({.kind = kPod,
                .request = {.verb = Request::Verb::kPatch,
                            .ns = std::string(pod.ns()),
                            .name = std::string(pod.name()),
                            .body = Value::Object({{"metadata", metadata}})},
                .on_answer =
                    [this, described = pod.Describe()](const ApiResult<Value>& answer) {
                      if (!answer && answer.error().code != 404 && answer.error().code != 409)
                        failures_.Add("the run time of " + described, answer.error().message);
                    },
                .urgent = true});
}

Result<> Replayer::Conclude() const {
  if (!left_alone_.empty()) {
    Log(LogLevel::kWarning, "objects that the cluster has already ({}), such as {}, are not played",
        left_alone_.size(), left_alone_.front());
  }
  if (longest_delay_ > 1s)
    Log(LogLevel::kWarning, "changes were played up to {} late", FormatElapsed(longest_delay_));
  if (next_ < demand_.steps.size()) {
    Log(LogLevel::kWarning, "the last {} of the {} changes lie beyond the end, and are not played",
        demand_.steps.size() - next_, demand_.steps.size());
  }
  size_t unborn = 0;
  for (const auto& [family, fates] : fates_) unborn += fates.size();
  if (unborn > 0) {
    Log(LogLevel::kWarning,
        "recorded pods ({}) have not been made again; if they come later than --for, "
        "they will not get their own run times",
        unborn);
  }
  KSTAGE_TRY(failures_.Verdict(demand_.steps.size(), "played"));
  if (outbox_.open() > 0)
    return Fail("changes ({}) were still being refused at the end", outbox_.open());
  return {};
}

Result<> RefuseRealNodes(Session& session) {
  const ApiResult<std::vector<Value>> nodes = session.List(kNode);
  if (!nodes) {
    return Fail("cannot tell whether the nodes are simulated: {}; --force replays all the same",
                nodes.error().message);
  }
  for (const Value& node : *nodes) {
    if (IsSimulated(ObjectView(node))) continue;
    return Fail(
        "the node {} is not simulated, and would run the recorded containers; --force "
        "replays all the same",
        ObjectView(node).name());
  }
  return {};
}

}  // namespace kstage::results
