#include "stage/loop_detector.h"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <set>
#include <utility>

namespace kstage::stage {
namespace {

// Longer than the longest back-off, so that a loop which is held back is still known as one.
constexpr Duration kGeneration = 2min;
// Chains of causes are cut at this length.
constexpr uint32_t kLongestChain = 4096;

uint64_t HashText(const Value& text) { return absl::HashOf(text.str()); }

// Computed objects have neither UID nor version.
uint64_t IdOf(const Value& object) {
  const ObjectView view(object);
  return view.uid().is_null() ? absl::HashOf(view.ns(), view.name()) : HashText(view.uid());
}

uint64_t VersionOf(const Value& object) {
  const std::string_view text = ObjectView(object).resource_version().str();
  uint64_t version = absl::HashOf(object);
  std::from_chars(text.begin(), text.end(), version);
  return version;
}

}  // namespace

LoopDetector::Firing::~Firing() {
  // Unlinks one by one, as a long chain of destructors would overflow the stack.
  while (cause && cause.use_count() == 1) cause = std::move(cause->cause);
}

std::shared_ptr<void> LoopDetector::Expect(std::span<const Write> writes) {
  const auto token = std::make_shared<char>();
  for (const Write& write : writes) {
    if (!write.uid.is_null()) Obtain(HashText(write.uid)).being_written = token;
  }
  return token;
}

LoopDetector::Verdict LoopDetector::Record(const Run& run, Time now) {
  if (now >= next_generation_) {
    old_ = std::exchange(young_, {});
    next_generation_ = now + kGeneration;
  }
  const auto firing = std::make_shared<Firing>();
  firing->sequence = ++last_sequence_;
  firing->object = IdOf(run.inputs.at(0));
  firing->stage = run.stage;
  std::vector<Version> inputs = VersionsOf(run.inputs);

  std::vector<LastRun> runs = std::move(Obtain(firing->object).runs);
  const auto last = std::ranges::find(runs, firing->stage, [](auto& r) { return r.firing->stage; });
  const bool continues =
      !run.delayed && Trace(*firing, inputs, last == runs.end() ? nullptr : &*last);

  History& history = Obtain(firing->object);
  history.streak = continues ? history.streak + 1 : 0;
  history.at_instant = std::exchange(history.instant, now) == now ? history.at_instant + 1 : 1;
  Verdict verdict{.streak = history.streak, .at_this_instant = history.at_instant};
  if (verdict.streak >= kLoop && last != runs.end()) {
    std::set<std::string> names{run.stage};
    for (const Firing* f = firing.get(); f != nullptr && f->sequence > last->firing->sequence;
         f = f->cause.get()) {
      names.emplace(f->stage.str());
    }
    verdict.stages.assign(names.begin(), names.end());
  }
  std::erase_if(runs,
                [&](const LastRun& r) { return !continues || r.firing->stage == firing->stage; });
  if (!run.delayed) runs.push_back({firing, std::move(inputs)});
  history.runs = std::move(runs);

  for (const Change& change : run.changes) {
    const Value& object = change.after.is_null() ? change.before : change.after;
    if (object.is_null()) continue;
    History& written = Obtain(IdOf(object));
    written.author = firing;
    written.version = VersionOf(object);
  }
  return verdict;
}

bool LoopDetector::Trace(Firing& firing, const std::vector<Version>& inputs, const LastRun* last) {
  std::vector<Version> changed;
  if (last == nullptr) {
    changed = inputs;
  } else {
    std::ranges::set_symmetric_difference(inputs, last->inputs, std::back_inserter(changed));
  }
  bool explained = true;
  for (const Version& input : changed) {
    const auto present = std::ranges::lower_bound(inputs, input.object, {}, &Version::object);
    const bool left = present == inputs.end() || present->object != input.object;
    const History* history = Find(input.object);
    if (history != nullptr && !history->being_written.expired()) {
      firing.cause_unknown = true;
      continue;
    }
    if (history == nullptr || !history->author || (!left && history->version < present->version)) {
      explained = false;
      continue;
    }
    if (last != nullptr && !Descends(history->author.get(), *last->firing)) explained = false;
    if (!firing.cause || firing.cause->sequence < history->author->sequence) {
      firing.cause = history->author;
    }
  }
  if (firing.cause) firing.depth = firing.cause->depth + 1;
  if (firing.depth == kLongestChain) {
    firing.cause.reset();
    firing.depth = 0;
    firing.cause_unknown = true;
  }
  return explained || last == nullptr;
}

bool LoopDetector::Descends(const Firing* firing, const Firing& ancestor) {
  if (firing->cause_unknown) return true;
  for (; firing != nullptr && firing->sequence >= ancestor.sequence; firing = firing->cause.get()) {
    if (firing->object == ancestor.object || firing->cause_unknown) return true;
  }
  return false;
}

std::vector<LoopDetector::Version> LoopDetector::VersionsOf(const Value& inputs) {
  std::vector<Version> versions{{IdOf(inputs.at(0)), VersionOf(inputs.at(0))}};
  for (const Value& set : inputs.items()) {
    for (const Value& member : set.items()) versions.push_back({IdOf(member), VersionOf(member)});
  }
  std::ranges::sort(versions);
  versions.erase(std::ranges::unique(versions).begin(), versions.end());
  return versions;
}

LoopDetector::History* LoopDetector::Find(uint64_t object) {
  for (auto* generation : {&young_, &old_}) {
    if (const auto found = generation->find(object); found != generation->end()) {
      return &found->second;
    }
  }
  return nullptr;
}

LoopDetector::History& LoopDetector::Obtain(uint64_t object) {
  if (auto earlier = old_.extract(object)) young_.insert(std::move(earlier));
  return young_[object];
}

void LoopDetector::Forget(const Value& uid) {
  young_.erase(HashText(uid));
  old_.erase(HashText(uid));
}

}  // namespace kstage::stage
