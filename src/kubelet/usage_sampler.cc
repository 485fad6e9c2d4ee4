#include "kubelet/usage_sampler.h"

#include <algorithm>
#include <utility>

#include "kube/pod.h"
#include "kubelet/usage_sample.h"

namespace kstage::kubelet {
namespace {

// The time of a sample is when it last changed.
void SetStamped(Collection& feed, const ObjectKey& key, const Value& sample, Runtime& runtime) {
  const Value timeless = sample.With("window", FormatDuration(runtime.options().poll_interval));
  if (feed.Find(key).Without("timestamp") == timeless) return;
  feed.Set(key, timeless.With("timestamp", FormatTime(runtime.executor().Now())));
}

}  // namespace

class UsageSampler::Subscription final : public ComputedSource {
 public:
  Subscription(std::shared_ptr<UsageSampler> sampler, Collection& feed)
      : sampler_(std::move(sampler)), feed_(&feed) {
    sampler_->feeds_.push_back(feed_);
  }
  ~Subscription() override { std::erase(sampler_->feeds_, feed_); }

 private:
  std::shared_ptr<UsageSampler> sampler_;
  Collection* feed_;
};

UsageSampler::UsageSampler(Runtime& runtime, const UsageConfig& config,
                           std::function<bool(const Value&)> manages)
    : runtime_(runtime),
      manages_(std::move(manages)),
      rules_(runtime, config, [this] { PollSoon(); }),
      timer_(runtime.executor()),
      nodes_(runtime.cache().Open(kNode, {.ours_only = true}),
             {.on_change = [this](const ObjectKey& key, const Value&,
                                  const Value&) { changed_nodes_.insert(key); },
              .on_state = [this] { PollSoon(); }}),
      pods_(runtime.cache().Open(kPod, {.ours_only = true}),
            {.on_change = [this](const ObjectKey& key, const Value&,
                                 const Value& after) { OnPodChange(key, after); },
             .on_state = [this] { PollSoon(); }}) {}

std::unique_ptr<ComputedSource> UsageSampler::Feed(Collection& collection) {
  const KindRef& kind = collection.kind();
  collection.set_resource(std::make_shared<const Resource>(Resource{
      .api_version = kind.api_version, .kind = kind.kind, .namespaced = kind != kNodeMetrics}));
  PollSoon();
  return std::make_unique<Subscription>(shared_from_this(), collection);
}

void UsageSampler::PollSoon() {
  all_changed_ = true;
  timer_.After(0s, [this] { Poll(); });
}

void UsageSampler::Poll() {
  using enum Collection::State;
  if (rules_.syncing() || nodes_->state() == kSyncing || pods_->state() == kSyncing) return;
  all_changed_ |= rules_.Refresh();
  all_changed_ |= UpdateManagedNodes();
  const bool all = std::exchange(all_changed_, false) || rules_.varies();
  const auto to_visit = [&](const Collection& objects, absl::btree_set<ObjectKey>& changed) {
    const absl::btree_set<ObjectKey> keys = std::exchange(changed, {});
    return all ? objects.Keys() : std::vector<ObjectKey>(keys.begin(), keys.end());
  };
  for (const ObjectKey& key : to_visit(*pods_, changed_pods_)) {
    Store(key, Measure(pods_->Find(key)));
    for (Collection* feed : feeds_) PublishPod(*feed, key);
  }
  const std::vector<ObjectKey> nodes = to_visit(*nodes_, changed_nodes_);
  const Collection& needed = pods_->synced() ? *nodes_ : *pods_;
  for (Collection* feed : feeds_) {
    if (feed->kind() == kNodeMetrics) {
      for (const ObjectKey& key : all ? feed->Keys() : std::vector<ObjectKey>())
        PublishNode(*feed, key.name);
      for (const ObjectKey& key : nodes) PublishNode(*feed, key.name);
    }
    feed->SetState(needed.state(), needed.synced() ? "" : needed.problem());
  }
  timer_.After(runtime_.options().poll_interval, [this] { Poll(); });
}

// A Lease expires without any event, so each node is asked.
bool UsageSampler::UpdateManagedNodes() {
  std::vector<ObjectKey> managed = nodes_->Keys();
  std::erase_if(managed, [&](const ObjectKey& key) { return !manages_(nodes_->Find(key)); });
  return std::exchange(managed_nodes_, managed) != managed;
}

UsageSampler::PodSample UsageSampler::Measure(const Value& pod) {
  const Value& node = nodes_->Find({"", PodView(pod).node_name().str()});
  if (!manages_(node)) return {};
  const Time now = runtime_.executor().Now();
  Random random =
      runtime_.random().Fork(ObjectView(pod).uid().str()).Fork(now.time_since_epoch().count());
  PodSample sample{.node = ObjectKey::Of(node).name};
  for (const Value& container : RunningContainers(pod)) {
    sample.containers.push_back({container["name"], RunOf(pod, container["name"]),
                                 rules_.Of({node, pod, container, now, Random(random.Next())})});
  }
  return sample;
}

void UsageSampler::OnPodChange(const ObjectKey& key, const Value& pod) {
  if (pod.is_null()) {
    changed_pods_.erase(key);
  } else {
    changed_pods_.insert(key);
  }
  const auto found = samples_.find(key);
  if (found == samples_.end()) return;
  PodSample sample = found->second;
  const auto ended = [&](const ContainerSample& c) { return RunOf(pod, c.name) != c.run; };
  if (std::erase_if(sample.containers, ended) == 0) return;
  const Value node = sample.node;
  Store(key, std::move(sample));
  for (Collection* feed : feeds_) {
    if (feed->kind() == kNodeMetrics) {
      PublishNode(*feed, node);
    } else {
      PublishPod(*feed, key);
    }
  }
}

void UsageSampler::Store(const ObjectKey& key, PodSample sample) {
  const auto count = [&](const PodSample& pod, bool in) {
    if (!pod.containers.empty()) changed_nodes_.insert({"", pod.node.str()});
    for (const ContainerSample& container : pod.containers) {
      Usage& total = totals_[pod.node];
      total.cpu = total.cpu + (in ? container.usage.cpu : -container.usage.cpu);
      total.memory = total.memory + (in ? container.usage.memory : -container.usage.memory);
      if (total == Usage()) totals_.erase(pod.node);
    }
  };
  if (const auto old = samples_.find(key); old != samples_.end()) {
    if (old->second == sample) return;
    count(old->second, false);
    samples_.erase(old);
  }
  count(sample, true);
  if (!sample.containers.empty()) samples_[key] = std::move(sample);
}

void UsageSampler::PublishPod(Collection& feed, const ObjectKey& key) const {
  if (feed.kind() == kNodeMetrics) return;
  const auto sample = samples_.find(key);
  if (sample == samples_.end()) return feed.Set(key, {});
  std::vector<Value> containers;
  for (const ContainerSample& container : sample->second.containers) {
    containers.push_back(
        Value::Object({{"name", container.name}, {"usage", ToValue(container.usage)}}));
  }
  const Value object = MetricsSkeleton(feed.kind(), pods_->Find(key));
  if (feed.kind() == kMetricValue) {
    feed.Set(key, object.WithPath({"spec", "containers"}, Value::Array(containers)));
  } else {
    SetStamped(feed, key, object.With("containers", Value::Array(containers)), runtime_);
  }
}

void UsageSampler::PublishNode(Collection& feed, const Value& name) const {
  const ObjectKey key("", name.str());
  const Value& node = nodes_->Find(key);
  if (!manages_(node)) return feed.Set(key, {});
  const auto total = totals_.find(name);
  const Usage usage = total == totals_.end() ? Usage() : total->second;
  SetStamped(feed, key, MetricsSkeleton(kNodeMetrics, node).With("usage", ToValue(usage)),
             runtime_);
}

}  // namespace kstage::kubelet
