#include <array>
#include <utility>
#include <vector>

#include "apiserver/feeds.h"
#include "apiserver/gathering.h"
#include "cluster/embedded/server/event_queue.h"

namespace kstage::apiserver {
namespace {

// A watcher that is further behind gets 410, and lists again.
constexpr size_t kLargestBacklog = 250'000;
constexpr Duration kBookmarkEvery = 1min;
constexpr Duration kLongestWatch = 45min;

class Watching final : public HttpFeed {
 public:
  Watching(Context& context, HttpOutlet& outlet, Selection selection)
      : context_(context),
        outlet_(outlet),
        selection_(std::move(selection)),
        queue_(context.store, context.rules().converter(), kLargestBacklog,
               [this] { WriteSoon(); }) {
    const ListOptions& options = selection_.options;
    const bool from_now = options.initial_events || options.version == 0;
    const ApiResult<void> started =
        queue_.Start(selection_.query, from_now ? context.store.version() : options.version);
    if (!started && started.error().code != 410) {
      outlet.Respond(ResponseFor(started.error()));
      return;
    }
    const bool binary = encoding() == Encoding::kProtobuf;
    selection_.reply_headers.emplace_back(
        "content-type", fmt::format("{}{}", MediaType(encoding()), binary ? ";stream=watch" : ""));
    outlet.Begin(200, selection_.reply_headers);
    if (!started) {
      End(started);
      return;
    }
    timeout_.After(options.timeout.value_or(kLongestWatch), [this] {
      if (outlet_.congested()) return outlet_.Abort();
      Mark();
      End({});
    });
    if (options.bookmarks) MarkRegularly();
    if (options.initial_events) Gather();
  }

  void OnRoom() override {
    if (std::exchange(awaits_room_, false)) WriteSoon();
  }

 private:
  Encoding encoding() const { return selection_.presentation.encoding(); }

  void Gather() {
    gathering_.emplace(context_, selection_.query, ListOptions());
    gathering_->Start([this](ApiResult<embedded::StoredPage> page) {
      if (!page) return End(embedded::Refusal(page.error()));
      initial_ = *std::move(page);
      WriteSoon();
    });
  }

  void WriteSoon() {
    if (awaits_room_ || std::exchange(scheduled_, true)) return;
    context_.executor.Post(lifetime_.Guard([this] { WriteSome(); }));
  }

  void Append(WatchEvent::Type type, const embedded::Stored& stored) {
    constexpr auto kNames = std::to_array<std::string_view>({"ADDED", "MODIFIED", "DELETED"});
    const Value shown =
        selection_.presentation.One(stored.As(selection_.query.resource->api_version, true),
                                    context_.executor.Now(), !std::exchange(has_begun_, true));
    context_.encoder.AppendEvent(kNames.at(static_cast<size_t>(type)), shown, encoding(), unsent_);
  }

  void AppendBookmark(uint64_t version, const Value& metadata = {}) {
    const Value bookmark =
        selection_.presentation.Bookmark(metadata.With("resourceVersion", std::to_string(version)));
    context_.encoder.AppendEvent("BOOKMARK", bookmark, encoding(), unsent_);
  }

  // Whether there was an event.
  bool AppendNext() {
    if (gathering_ && !initial_) return false;
    if (gathering_ && next_initial_ < initial_->items.size()) {
      Append(WatchEvent::Type::kAdded, std::exchange(initial_->items[next_initial_++], {}));
      return true;
    }
    if (gathering_ && selection_.options.marks_initial_events)
      AppendBookmark(initial_->version,
                     Value().WithPath({"annotations", "k8s.io/initial-events-end"}, "true"));
    gathering_.reset();
    initial_.reset();
    const std::optional<embedded::EventQueue::Event> event = queue_.Take();
    if (event) Append(event->type, event->stored);
    return event.has_value();
  }

  void WriteSome() {
    scheduled_ = false;
    if (outlet_.congested()) {
      awaits_room_ = true;
      return patience_.After(kPatienceWithReader, [this] { outlet_.Abort(); });
    }
    patience_.Cancel();
    bool more = true;
    while (more && unsent_.size() < kBytesInSlice) more = AppendNext();
    Flush();
    if (more) return WriteSoon();
    if (const std::optional<ApiResult<void>> end = queue_.end(); end && !gathering_) End(*end);
  }

  void Flush() { outlet_.Write(std::exchange(unsent_, {})); }

  // Tells a client that has had every event how far the store has come.
  void Mark() {
    const ListOptions& options = selection_.options;
    if (!options.bookmarks || gathering_ || !queue_.empty() || outlet_.congested()) return;
    AppendBookmark(std::max(context_.store.version(), options.version));
    Flush();
  }

  void MarkRegularly() {
    bookmarks_.After(kBookmarkEvery, [this] {
      Mark();
      MarkRegularly();
    });
  }

  void End(const ApiResult<void>& end) {
    if (!end) context_.encoder.AppendEvent("ERROR", StatusOf(end.error()), encoding(), unsent_);
    Flush();
    outlet_.End();
  }

  Context& context_;
  HttpOutlet& outlet_;
  Selection selection_;
  embedded::EventQueue queue_;
  // Until all the objects that the watch starts with have been sent.
  std::optional<Gathering> gathering_;
  std::optional<embedded::StoredPage> initial_;
  size_t next_initial_ = 0;
  std::string unsent_;
  bool has_begun_ = false;
  bool scheduled_ = false;
  bool awaits_room_ = false;
  Timer timeout_{context_.executor};
  Timer bookmarks_{context_.executor};
  Timer patience_{context_.executor};
  Lifetime lifetime_;
};

}  // namespace

HttpFeed::Start WatchFeed(Context& context, Selection selection) {
  return [&context, selection = std::move(selection)](HttpOutlet& outlet) mutable {
    return std::make_unique<Watching>(context, outlet, std::move(selection));
  };
}

}  // namespace kstage::apiserver
