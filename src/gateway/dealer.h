#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "gateway/fault.h"

namespace kstage::gateway {

// Confines faults to some requests, as "update/deployments" or "*/pods/status" does.
struct Only {
  static Result<Only> Parse(std::string_view text);

  // A spared occasion is covered only by its resource's name.
  bool Covers(const Occasion& occasion, bool spared) const;

  std::string verb;
  std::string resource;
  std::string subresource;
  std::string text;
};

struct Odds {
  // Whether a draw may hit it.
  bool Exposes(const Occasion& occasion) const;

  uint64_t seed = 0;
  // The share of occasions that get a fault.
  double rate = 0.1;
  std::set<FaultKind> kinds;
  std::vector<Only> only;
  // These resources get no fault unless `only` names them.
  std::set<std::string, std::less<>> spared{"discovery", "health", "leases"};
};

// Exactly these faults, or some that are drawn.
using Orders = std::variant<std::vector<Fault>, Odds>;

// Decides which occasions get a fault. A draw depends only on the seed and the occasion.
class Dealer {
 public:
  explicit Dealer(Orders orders) : orders_(std::move(orders)) {}

  // Sets the occasion's attempt. `possible` has what could happen to it on a real cluster.
  std::optional<Fault> Deal(Occasion& occasion, std::span<const Effect> possible);

  // From now on it draws only so many more. Once it has been limited, it also breaks the watches of
  // each resource only a few times in all, as clients wait twice as long after each.
  void Limit(int more) { allowance_ = more; }

  // That program gets no fault.
  void Spare(std::string program) { spared_ = std::move(program); }

  // Whether it will never give a fault.
  bool idle() const;
  // The texts of those of `only` that have covered no occasion.
  std::vector<std::string> Unused() const;

 private:
  std::optional<Fault> Draw(const Odds& odds, const Occasion& occasion,
                            std::span<const Effect> possible);

  Orders orders_;
  // By occasion, with an attempt of 0.
  std::map<Occasion, int64_t> attempts_;
  std::optional<std::string> spared_;
  std::optional<int> allowance_;
  std::map<std::pair<std::string, std::string>, int> broken_watches_;
  std::set<std::string> used_;
};

}  // namespace kstage::gateway
