#include "controllers/stand_ins/roster.h"

#include <algorithm>

namespace kstage::stand_ins {
namespace {

void Enter(Roster::Ordinals& ordinals, int64_t ordinal, bool belongs) {
  if (belongs) {
    ordinals.insert(ordinal);
  } else {
    ordinals.erase(ordinal);
  }
}

}  // namespace

void Roster::Count(const PodFacts& pod, int sign) {
  const bool joins = sign > 0;
  const int64_t ordinal = pod.ordinal;
  if (joins) {
    pods_[ordinal] = &pod;
  } else {
    pods_.erase(ordinal);
  }
  Enter(run_ends_, ordinal, joins && !pods_.contains(ordinal + 1));
  Enter(run_ends_, ordinal - 1, !joins && pods_.contains(ordinal - 1));
  Enter(staying_, ordinal, joins && !pod.terminating);
  Enter(ended_, ordinal, joins && !pod.terminating && pod.ended());
  Enter(ailing_, ordinal, joins && !(pod.active() && pod.ready_since));
  if (pod.ready_since) {
    ready_ += sign;
    Ordinals& peers = by_ready_since_[*pod.ready_since];
    Enter(peers, ordinal, joins);
    if (peers.empty()) by_ready_since_.erase(*pod.ready_since);
  }
  Revision& revision = revisions_[pod.labels[kRevisionLabel]];
  revision.pods += sign;
  revision.staying += pod.terminating ? 0 : sign;
  Enter(revision.active, ordinal, joins && pod.active());
  if (revision.pods == 0) revisions_.erase(pod.labels[kRevisionLabel]);
}

int64_t Roster::NextMissing(int64_t from) const {
  return pods_.contains(from) ? *run_ends_.lower_bound(from) + 1 : from;
}

std::optional<int64_t> Roster::NextAiling(int64_t from, Time ready_by) const {
  std::optional<int64_t> first;
  const auto consider = [&](const Ordinals& ordinals) {
    const auto next = ordinals.lower_bound(from);
    if (next != ordinals.end()) first = std::min(first.value_or(*next), *next);
  };
  consider(ailing_);
  for (auto late = by_ready_since_.upper_bound(ready_by); late != by_ready_since_.end(); ++late)
    consider(late->second);
  return first;
}

std::pair<int64_t, Time> Roster::ReadyAfter(Time time) const {
  const auto first = by_ready_since_.upper_bound(time);
  int64_t count = 0;
  for (auto late = first; late != by_ready_since_.end(); ++late) count += std::ssize(late->second);
  return {count, count == 0 ? Time() : first->first};
}

}  // namespace kstage::stand_ins
