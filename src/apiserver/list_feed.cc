#include <utility>
#include <vector>

#include "apiserver/feeds.h"
#include "apiserver/gathering.h"
#include "base/protobuf_wire.h"
#include "value/json.h"

namespace kstage::apiserver {
namespace {

class Listing final : public HttpFeed {
 public:
  Listing(Context& context, HttpOutlet& outlet, Selection selection,
          std::optional<embedded::Submission> deletion)
      : context_(context),
        outlet_(outlet),
        selection_(std::move(selection)),
        deletion_(std::move(deletion)),
        gathering_(context, selection_.query, selection_.options) {
    gathering_.Start([this](ApiResult<embedded::StoredPage> page) {
      if (!page) return outlet_.Respond(ResponseFor(page.error()));
      page_ = *std::move(page);
      Go(deletion_ ? &Listing::DeleteSome : &Listing::Prepare);
    });
  }

  void OnRoom() override {
    if (std::exchange(awaits_room_, false)) WriteSome();
  }

 private:
  using Step = void (Listing::*)();

  const Presentation& presentation() const { return selection_.presentation; }
  bool binary() const { return presentation().encoding() == Encoding::kProtobuf; }

  // Starts a pass over the objects.
  void Go(Step step) {
    next_ = 0;
    (this->*step)();
  }
  void Resume(Step step) {
    context_.executor.Post(lifetime_.Guard([this, step] { (this->*step)(); }));
  }

  void DeleteSome() {
    if (next_ == page_.items.size()) return Go(&Listing::Prepare);
    embedded::Submission deletion = *deletion_;
    deletion.request.name = ObjectView(page_.items[next_++].object).name();
    context_.server.Submit(std::move(deletion),
                           lifetime_.Guard([this](const embedded::Verdict& verdict) {
                             if (verdict.answer || verdict.answer.error().code == 404)
                               return Resume(&Listing::DeleteSome);
                             outlet_.Respond(ResponseFor(verdict.answer.error()));
                           }));
  }

  Value ItemAt(size_t index) const {
    return presentation().Item(page_.items[index].As(selection_.query.resource->api_version, true),
                               now_);
  }

  void AppendItem(size_t index, std::string& out) {
    if (index > 0 && !binary()) out += ',';
    context_.encoder.AppendItem(ItemAt(index), presentation().encoding(),
                                presentation().has_bare_items(), out);
  }

  void Prepare() {
    Value metadata = Value::Object({{"resourceVersion", std::to_string(page_.version)}});
    if (!page_.continue_token.empty()) metadata = metadata.With("continue", page_.continue_token);
    head_ = presentation().ListHead(metadata);
    if (presentation().encoding() == Encoding::kYaml) {
      std::vector<Value> items(page_.items.size());
      for (size_t i = 0; i < items.size(); ++i) items[i] = ItemAt(i);
      return outlet_.Respond(context_.encoder.Response(
          200, head_.With(presentation().items_key(), Value::Array(items)), Encoding::kYaml));
    }
    if (binary()) {
      const size_t start = wire::Open(1, unsent_);
      wire::AppendBytes(2, metadata["resourceVersion"].str(), unsent_);
      wire::AppendBytes(3, page_.continue_token, unsent_);
      wire::Close(start, unsent_);
      return MeasureSome();
    }
    unsent_ = ToJson(head_);
    unsent_.pop_back();
    unsent_ += fmt::format(",\"{}\":[", presentation().items_key());
    Begin();
  }

  // Protobuf needs the size of the whole list first. Only the start of a long one is kept, and the
  // rest is encoded twice.
  void MeasureSome() {
    constexpr size_t kMostKept = 4 << 20;
    const bool keeps = unsent_.size() < kMostKept;
    std::string bytes;
    while (next_ < page_.items.size() && bytes.size() < 4 * kBytesInSlice)
      AppendItem(next_++, bytes);
    if (keeps) {
      unsent_ += bytes;
      kept_ = next_;
    } else {
      size_not_kept_ += bytes.size();
    }
    if (next_ < page_.items.size()) return Resume(&Listing::MeasureSome);
    unsent_.insert(0, schema::Envelope::Head(head_["apiVersion"].str(), head_["kind"].str(),
                                             unsent_.size() + size_not_kept_));
    next_ = kept_;
    Begin();
  }

  void Begin() {
    HttpHeaders& headers = selection_.reply_headers;
    headers.emplace_back("content-type", MediaType(presentation().encoding()));
    outlet_.Begin(200, headers);
    WriteSome();
  }

  void WriteSome() {
    if (outlet_.congested()) {
      awaits_room_ = true;
      return patience_.After(kPatienceWithReader, [this] { outlet_.Abort(); });
    }
    patience_.Cancel();
    while (next_ < page_.items.size() && unsent_.size() < kBytesInSlice)
      AppendItem(next_++, unsent_);
    const bool last = next_ == page_.items.size();
    if (last && !binary()) unsent_ += "]}\n";
    outlet_.Write(unsent_);
    unsent_.clear();
    if (last) return outlet_.End();
    Resume(&Listing::WriteSome);
  }

  Context& context_;
  HttpOutlet& outlet_;
  Selection selection_;
  std::optional<embedded::Submission> deletion_;
  Time now_ = context_.executor.Now();
  Gathering gathering_;
  embedded::StoredPage page_;
  Value head_;
  size_t next_ = 0;
  std::string unsent_;
  size_t kept_ = 0;
  size_t size_not_kept_ = 0;
  bool awaits_room_ = false;
  Timer patience_{context_.executor};
  Lifetime lifetime_;
};

}  // namespace

HttpFeed::Start ListFeed(Context& context, Selection selection,
                         std::optional<embedded::Submission> deletion) {
  return [&context, selection = std::move(selection),
          deletion = std::move(deletion)](HttpOutlet& outlet) mutable {
    return std::make_unique<Listing>(context, outlet, std::move(selection), std::move(deletion));
  };
}

}  // namespace kstage::apiserver
