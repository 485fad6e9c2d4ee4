#include "scenario/drain.h"

#include <fmt/format.h>

#include <memory>
#include <utility>

#include "kube/pod.h"
#include "schema/catalog.h"

namespace kstage {
namespace {

// As kubectl waits.
constexpr Duration kAfterRefusal = 5s;
constexpr Duration kBetweenLooks = 1s;

ResourcePtr BuiltinResource(const KindRef& kind) {
  return std::make_shared<const Resource>(*schema::Catalog::Builtin().FindResource(kind));
}

bool StaysInDrain(PodView pod) {
  return pod.annotations().has("kubernetes.io/config.mirror") ||
         (pod.controller().is(kDaemonSet) && !pod.ended());
}

Request EvictionOf(PodView pod) {
  const Value metadata = Value::Object({{"name", pod.name()}, {"namespace", pod.ns()}});
  const Value eviction =
      Value::Object({{"apiVersion", "policy/v1"}, {"kind", "Eviction"}, {"metadata", metadata}});
  return {.verb = Request::Verb::kCreate,
          .resource = BuiltinResource(kPod),
          .ns = std::string(pod.ns()),
          .name = std::string(pod.name()),
          .subresource = "eviction",
          .body = eviction.WithPath({"deleteOptions", "preconditions", "uid"}, pod.uid())};
}

}  // namespace

Drain::Drain(Executor& executor, Cluster& cluster, const std::vector<Value>& nodes)
    : cluster_(cluster), timer_(executor) {
  for (const Value& node : nodes) nodes_.emplace_back(ObjectView(node).name());
  uncordoned_ = nodes_;
  CordonNext();
}

std::string Drain::Obstacle() const {
  const std::string others =
      nodes_.size() > 1 ? fmt::format(", nor are {} more", nodes_.size() - 1) : "";
  return fmt::format("the node {} is not drained{}{}{}", nodes_.front(), others,
                     obstacle_.empty() ? "" : ": ", obstacle_);
}

void Drain::CordonNext() {
  if (uncordoned_.empty()) return Look();
  const Request request{.verb = Request::Verb::kPatch,
                        .resource = BuiltinResource(kNode),
                        .name = uncordoned_.front(),
                        .body = Value().WithPath({"spec", "unschedulable"}, true)};
  cluster_.Send(request, lifetime_.Guard([this](const ApiResult<Value>& answer) {
    if (!answer && answer.error().code != 404) {
      obstacle_ = fmt::format("cannot cordon {}: {}", uncordoned_.front(), answer.error().message);
      return timer_.After(kAfterRefusal, [this] { CordonNext(); });
    }
    uncordoned_.pop_front();
    CordonNext();
  }));
}

void Drain::Look() {
  if (done()) return;
  const Query query{.resource = BuiltinResource(kPod),
                    .field_selector = "spec.nodeName=" + nodes_.front()};
  cluster_.List(query, 0, "", lifetime_.Guard([this](const ApiResult<Page>& page) {
    if (!page) {
      obstacle_ = "cannot list its pods: " + page.error().message;
      return timer_.After(kAfterRefusal, [this] { Look(); });
    }
    bool empty = true;
    for (const Value& object : page->items) {
      const PodView pod(object);
      if (StaysInDrain(pod)) continue;
      if (std::exchange(empty, false) && !refused_) obstacle_ = pod.Describe() + " is not gone yet";
      if (!pod.terminating()) pods_.push_back(object);
    }
    refused_ = false;
    if (!empty) return EvictNext();
    obstacle_.clear();
    nodes_.pop_front();
    Look();
  }));
}

void Drain::EvictNext() {
  if (pods_.empty())
    return timer_.After(refused_ ? kAfterRefusal : kBetweenLooks, [this] { Look(); });
  cluster_.Send(
      EvictionOf(PodView(pods_.front())), lifetime_.Guard([this](const ApiResult<Value>& answer) {
        // With 404 or 409, that pod has gone.
        if (!answer && answer.error().code != 404 && answer.error().code != 409) {
          const Value& cause = answer.error().details["causes"].at(0)["message"];
          obstacle_ = fmt::format("cannot evict {}: {}", PodView(pods_.front()).Describe(),
                                  cause.is_null() ? answer.error().message : cause.str());
          refused_ = true;
        }
        pods_.pop_front();
        EvictNext();
      }));
}

}  // namespace kstage
