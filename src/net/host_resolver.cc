#include "net/host_resolver.h"

#include <netdb.h>

#include <algorithm>
#include <thread>

#include "base/text.h"

namespace kstage {
namespace {

constexpr int kMostThreads = 8;
constexpr size_t kMostEntries = 1000;
constexpr Duration kAnswerLifetime = 30s;
// Longer than a Stage waits before it tries again.
constexpr Duration kUnclaimedLifetime = 5min;

std::string QuotedHost(const std::string& name) {
  constexpr size_t kLongest = 100;
  return fmt::format("\"{}\"", Printable(Abridged(name, kLongest)));
}

template <typename Future>
bool IsReady(const Future& future) {
  return future.wait_for(0s) == std::future_status::ready;
}

}  // namespace

Result<std::string> LookUpHost(const std::string& name) {
  addrinfo* found = nullptr;
  char address[NI_MAXHOST] = {};
  int status = getaddrinfo(name.c_str(), nullptr, nullptr, &found);
  if (status == 0) {
    status = getnameinfo(found->ai_addr, found->ai_addrlen, address, sizeof address, nullptr, 0,
                         NI_NUMERICHOST);
    freeaddrinfo(found);
  }
  if (status == 0) return address;
  return Fail("cannot resolve {}: {}", QuotedHost(name), gai_strerror(status));
}

Result<std::string> HostResolver::Resolve(const std::string& name, Time now) {
  const auto unanswered = [&] {
    return Fail("the resolver has not answered for {} yet", QuotedHost(name));
  };
  auto found = entries_.find(name);
  if (found == entries_.end() || found->second.expiry <= now) {
    const bool crowded = entries_.size() >= kMostEntries;
    std::erase_if(entries_, [&](const auto& entry) {
      return (crowded || entry.second.expiry <= now) && IsReady(entry.second.answer);
    });
    const auto overdue =
        std::ranges::count_if(entries_, [](auto& entry) { return !IsReady(entry.second.answer); });
    if (overdue >= kMostThreads || entries_.contains(name)) return unanswered();
    std::packaged_task task(look_up_);
    found = entries_.emplace(name, Entry{task.get_future(), now + kUnclaimedLifetime}).first;
    std::thread(std::move(task), name).detach();
    Await(found->second);
  }
  Entry& entry = found->second;
  if (!IsReady(entry.answer)) return unanswered();
  if (!std::exchange(entry.given_out, true)) entry.expiry = now + kAnswerLifetime;
  return entry.answer.get();
}

void HostResolver::Await(const Entry& entry) {
  const auto start = std::chrono::steady_clock::now();
  if (start >= period_end_) {
    period_end_ = start + 10 * patience_;
    waited_ = {};
  }
  entry.answer.wait_for(patience_ - waited_);
  waited_ += std::chrono::steady_clock::now() - start;
}

}  // namespace kstage
