#include "results/store_feed.h"

#include <utility>

namespace kstage::results {

StoreFeed::StoreFeed(Executor& executor, EmbeddedCluster& cluster, Sink sink, Clock clock)
    : executor_(executor), sink_(std::move(sink)), start_(executor.SteadyNow()), timer_(executor) {
  sink_({.type = Entry::Type::kBegin, .start = executor.Now(), .loaded = true});
  for (const Value& object : cluster.Objects())
    sink_({.type = Entry::Type::kFound, .after = object});
  cluster.Observe(lifetime_.Guard([this](const Value& before, const Value& after) {
    sink_({.type = Entry::Type::kChange, .time = now(), .before = before, .after = after});
  }));
  if (clock == Clock::kReal) Tick();
}

StoreFeed::~StoreFeed() { sink_({.time = now()}); }

void StoreFeed::Tick() {
  sink_({.time = now()});
  timer_.After(1s, [this] { Tick(); });
}

}  // namespace kstage::results
