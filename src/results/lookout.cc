#include "results/lookout.h"

#include <algorithm>
#include <utility>

namespace kstage::results {

void Lookout::ListApiVersions(Reply<std::vector<std::string>> reply) {
  cluster_.ListApiVersions(lifetime_.Guard(std::move(reply)));
}

void Lookout::Discover(const std::string& api_version, Reply<std::vector<Resource>> reply) {
  cluster_.Discover(api_version, lifetime_.Guard(std::move(reply)));
}

void Lookout::Send(Request /*request*/, Reply<Value> reply) {
  executor_.Post(lifetime_.Guard([reply = std::move(reply)]() mutable {
    reply(std::unexpected(ApiError{.code = 403, .message = "a recorder only lists and watches"}));
  }));
}

void Lookout::List(const Query& query, int limit, const std::string& continue_token,
                   Reply<Page> reply) {
  const auto watched = sights_.find(query.resource->ref());
  Sight* sight = watched == sights_.end() ? nullptr : &watched->second;
  if (sight != nullptr) Set(*sight, true);
  cluster_.List(query, limit, continue_token,
                lifetime_.Guard([sight, reply = std::move(reply)](ApiResult<Page> page) mutable {
                  if (sight != nullptr) sight->just_listed = page.has_value();
                  reply(std::move(page));
                }));
}

std::unique_ptr<Watch> Lookout::StartWatch(
    const Query& query, const std::string& resource_version,
    std::move_only_function<void(const WatchEvent&)> on_event, Reply<void> on_end) {
  Sight& sight = sights_[query.resource->ref()];
  sight.query = query;
  sight.watching = true;
  if (std::exchange(sight.just_listed, false)) Set(sight, false);
  return cluster_.StartWatch(
      query, resource_version,
      [this, &sight, on_event = std::move(on_event)](const WatchEvent& event) mutable {
        Set(sight, false);
        on_event(event);
      },
      [this, &sight, on_end = std::move(on_end)](ApiResult<void> end) mutable {
        sight.watching = false;
        if (!end) Set(sight, true);
        on_end(std::move(end));
      });
}

void Lookout::Probe() {
  for (auto& [kind, sight] : sights_) {
    if (!sight.lost || !sight.watching || std::exchange(sight.probing, true)) continue;
    cluster_.List(sight.query, 1, "", lifetime_.Guard([this, &sight](const ApiResult<Page>& page) {
      sight.probing = false;
      if (page && sight.watching) Set(sight, false);
    }));
  }
}

void Lookout::Set(Sight& sight, bool lost) {
  if (std::exchange(sight.lost, lost) == lost) return;
  const bool blind = std::ranges::any_of(sights_, [](const auto& of) { return of.second.lost; });
  if (std::exchange(blind_, blind) != blind) on_turn_(blind);
}

}  // namespace kstage::results
