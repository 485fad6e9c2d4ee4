#include "cluster/client/discovery.h"

#include <fmt/format.h>

#include "base/text.h"

namespace kstage {
namespace {

ApiError NotServed(const KindRef& kind, const std::vector<Resource>& served) {
  std::vector<std::string_view> kinds;
  kinds.reserve(served.size());
  for (const Resource& resource : served) kinds.push_back(resource.kind);
  const auto closest = ClosestWord(kind.kind, kinds);
  return {.code = 404,
          .reason = "NotFound",
          .message = fmt::format(
              "the cluster does not serve {}; {}", kind.ToString(),
              closest ? fmt::format("did you mean \"{}\"?", *closest) : "is its CRD installed?")};
}

}  // namespace

void Discovery::Resolve(const KindRef& kind, Reply<ResourcePtr> reply) {
  if (const auto found = known_.find(kind); found != known_.end()) return reply(found->second);
  auto& waiting = waiting_[kind.api_version];
  waiting.emplace_back(kind, std::move(reply));
  if (waiting.size() > 1) return;
  cluster_.Discover(kind.api_version,
                    lifetime_.Guard(std::bind_front(&Discovery::Answer, this, kind.api_version)));
}

void Discovery::Answer(const std::string& api_version,
                       const ApiResult<std::vector<Resource>>& resources) {
  if (resources) {
    for (const Resource& resource : *resources) {
      known_[resource.ref()] = std::make_shared<const Resource>(resource);
    }
  }
  auto waiting = waiting_.extract(api_version);
  for (auto& [kind, reply] : waiting.mapped()) {
    if (const auto found = known_.find(kind); found != known_.end()) {
      reply(found->second);
    } else {
      reply(std::unexpected(resources ? NotServed(kind, *resources) : resources.error()));
    }
  }
}

}  // namespace kstage
