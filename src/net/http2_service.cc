#include "net/http2_service.h"

#include <absl/container/inlined_vector.h>

#include <array>
#include <map>
#include <new>
#include <utility>
#include <vector>

#include "net/event_loop.h"
#include "net/http2_fields.h"

namespace kstage {
namespace {

constexpr uint32_t kMostStreams = 1000;
constexpr size_t kLargestHead = 64 << 10;
// What one response may have waiting for the client before it counts as congested.
constexpr size_t kMostUnsent = 256 << 10;

class Http2Server final : public Http2Service {
 public:
  Http2Server(EventLoop& loop, ByteStream& stream, Options options)
      : loop_(loop),
        stream_(stream),
        options_(std::move(options)),
        session_(NewSession(), nghttp2_session_del) {
    constexpr int32_t kWindow = 4 << 20;
    const std::array<nghttp2_settings_entry, 2> settings{
        {{NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, kMostStreams},
         {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, kWindow}}};
    nghttp2_submit_settings(session(), NGHTTP2_FLAG_NONE, settings.data(), settings.size());
    nghttp2_session_set_local_window_size(session(), NGHTTP2_FLAG_NONE, 0, kWindow);
    stream_.Listen([this] { Receive(); });
  }

  // A feed may use its outlet while it is destroyed.
  ~Http2Server() override {
    for (auto& [id, exchange] : exchanges_) {
      exchange.ended = true;
      exchange.feed.reset();
    }
  }

 private:
  struct Exchange final : HttpOutlet {
    Exchange(Http2Server& server, int32_t id) : server(server), id(id) {}

    void Respond(HttpResponse response) override {
      if (ended) return;
      response.headers.emplace_back("content-length", std::to_string(response.body.size()));
      unsent = std::move(response.body);
      Begin(response.status, response.headers);
      End();
    }

    void Begin(int status, const HttpHeaders& headers) override {
      if (ended) return;
      if (!CheckHeaders(headers)) return Abort();
      const std::string code = std::to_string(status);
      absl::InlinedVector<nghttp2_nv, 8> fields{http2::Field(":status", code)};
      for (const auto& [name, value] : headers) fields.push_back(http2::Field(name, value));
      const nghttp2_data_provider2 body{.source = {.ptr = this}, .read_callback = Provide};
      nghttp2_submit_response2(server.session(), id, fields.data(), fields.size(),
                               headless ? nullptr : &body);
      server.FlushLater();
    }

    void Write(std::string_view bytes) override {
      if (ended) return;
      unsent.erase(0, std::exchange(sent, 0)).append(bytes);
      if (congested() && !std::exchange(awaits_room, true)) server.congested_.push_back(id);
      Resume();
    }

    void End() override {
      if (!std::exchange(ended, true)) Resume();
    }

    void Abort() override {
      if (std::exchange(ended, true)) return;
      nghttp2_submit_rst_stream(server.session(), NGHTTP2_FLAG_NONE, id, NGHTTP2_INTERNAL_ERROR);
      server.FlushLater();
    }

    bool congested() const override { return unsent.size() - sent > kMostUnsent; }

    void Resume() {
      if (std::exchange(deferred, false)) nghttp2_session_resume_data(server.session(), id);
      server.FlushLater();
    }

    Http2Server& server;
    int32_t id;
    HttpRequest request;
    size_t head_size = 0;
    std::string unsent;
    size_t sent = 0;
    bool headless = false;  // The response to a HEAD has no body.
    bool deferred = false;
    bool awaits_room = false;
    bool ended = false;
    std::unique_ptr<HttpFeed> feed;
  };

  nghttp2_session* session() const { return session_.get(); }

  nghttp2_session* NewSession() {
    nghttp2_session_callbacks* callbacks = nullptr;
    nghttp2_option* option = nullptr;
    if (nghttp2_session_callbacks_new(&callbacks) != 0 || nghttp2_option_new(&option) != 0)
      throw std::bad_alloc();
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, OnBegin);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, OnHeader);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, OnData);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, OnFrame);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, OnClose);
    // A test that stops its informers resets thousands of streams at once.
    nghttp2_option_set_stream_reset_rate_limit(option, 100'000, 10'000);
    nghttp2_session* session = nullptr;
    const int status = nghttp2_session_server_new2(&session, callbacks, this, option);
    nghttp2_session_callbacks_del(callbacks);
    nghttp2_option_del(option);
    if (status != 0) throw std::bad_alloc();
    return session;
  }

  static Http2Server& Self(void* self) { return *static_cast<Http2Server*>(self); }

  Exchange* Find(int32_t id) {
    const auto found = exchanges_.find(id);
    return found != exchanges_.end() ? &found->second : nullptr;
  }

  static int OnBegin(nghttp2_session*, const nghttp2_frame* frame, void* self) {
    Self(self).exchanges_.try_emplace(frame->hd.stream_id, Self(self), frame->hd.stream_id);
    return 0;
  }

  static int OnHeader(nghttp2_session*, const nghttp2_frame* frame, const uint8_t* name_bytes,
                      size_t name_size, const uint8_t* value_bytes, size_t value_size, uint8_t,
                      void* self) {
    Exchange* exchange = Self(self).Find(frame->hd.stream_id);
    if (exchange == nullptr) return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    exchange->head_size += name_size + value_size + 32;
    if (exchange->head_size > kLargestHead) return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    const std::string_view name = http2::View(name_bytes, name_size);
    const std::string_view value = http2::View(value_bytes, value_size);
    if (name == ":method") {
      exchange->request.method = value;
      exchange->headless = value == "HEAD";
    } else if (name == ":path") {
      exchange->request.target = value;
    } else if (name != ":scheme") {
      exchange->request.headers.emplace_back(name == ":authority" ? "host" : name, value);
    }
    return 0;
  }

  static int OnData(nghttp2_session*, uint8_t flags, int32_t id, const uint8_t* bytes, size_t size,
                    void* self) {
    Http2Server& server = Self(self);
    Exchange* exchange = server.Find(id);
    if (exchange == nullptr || exchange->ended) return 0;
    // A body that comes whole in one frame is not kept waiting, and needs no screen.
    if ((flags & NGHTTP2_FLAG_END_STREAM) == 0 && exchange->request.body.empty()) {
      if (auto refusal = server.options_.screen(exchange->request))
        exchange->Respond(*std::move(refusal));
    }
    if (exchange->request.body.size() + size > server.options_.max_body_size)
      exchange->Respond(HttpResponse::Text(413, "the body is too large\n"));
    if (server.buffered_ + size > server.options_.max_buffered_size)
      exchange->Respond(HttpResponse::Text(503, "too many bodies are unfinished\n"));
    if (exchange->ended) {
      server.TakeRequest(*exchange);
    } else {
      exchange->request.body += http2::View(bytes, size);
      server.buffered_ += size;
    }
    return 0;
  }

  static int OnFrame(nghttp2_session*, const nghttp2_frame* frame, void* self) {
    const bool carries = frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA;
    if (carries && (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) != 0)
      Self(self).complete_.push_back(frame->hd.stream_id);
    return 0;
  }

  static int OnClose(nghttp2_session*, int32_t id, uint32_t, void* self) {
    Http2Server& server = Self(self);
    auto node = server.exchanges_.extract(id);
    if (!node) return 0;
    server.TakeRequest(node.mapped());
    node.mapped().ended = true;
    if (node.mapped().feed) server.options_.on_activity(--server.feeds_);
    return 0;
  }

  static nghttp2_ssize Provide(nghttp2_session*, int32_t, uint8_t* buffer, size_t room,
                               uint32_t* flags, nghttp2_data_source* source, void*) {
    Exchange& exchange = *static_cast<Exchange*>(source->ptr);
    const size_t size = exchange.unsent.copy(reinterpret_cast<char*>(buffer), room, exchange.sent);
    exchange.sent += size;
    if (exchange.ended && exchange.sent == exchange.unsent.size()) {
      *flags |= NGHTTP2_DATA_FLAG_EOF;
    } else if (size == 0) {
      exchange.deferred = true;
      return NGHTTP2_ERR_DEFERRED;
    }
    return static_cast<nghttp2_ssize>(size);
  }

  HttpRequest TakeRequest(Exchange& exchange) {
    buffered_ -= exchange.request.body.size();
    return std::exchange(exchange.request, {});
  }

  // It reads nothing while the client is behind with reading.
  void Receive() {
    FlushLater();
    if (stream_.end()) return options_.on_end();
    if (stream_.congested() || stream_.input().empty()) return;
    // In slices, so that a flood of requests leaves room for other clients.
    const std::string_view input = stream_.input().substr(0, 128 << 10);
    const nghttp2_ssize used = nghttp2_session_mem_recv2(
        session(), reinterpret_cast<const uint8_t*>(input.data()), input.size());
    if (used < 0) return options_.on_end();
    stream_.Consume(used);
    for (const int32_t id : std::exchange(complete_, {})) {
      if (Exchange* exchange = Find(id); exchange != nullptr && !exchange->ended) Answer(*exchange);
    }
    if (!stream_.input().empty()) stream_.Listen([this] { Receive(); });
  }

  void Answer(Exchange& exchange) {
    HttpReply reply = options_.handler(TakeRequest(exchange));
    if (auto* response = std::get_if<HttpResponse>(&reply)) {
      exchange.Respond(std::move(*response));
    } else if (auto* start = std::get_if<HttpFeed::Start>(&reply)) {
      exchange.feed = (*start)(exchange);
      ++feeds_;
    } else {
      exchange.Respond(HttpResponse::Text(400, "this route needs HTTP/1.1\n"));
    }
    options_.on_activity(feeds_);
  }

  void FlushLater() {
    if (!std::exchange(flushing_, true)) loop_.AtEndOfTurn(lifetime_.Guard([this] { Flush(); }));
  }

  void Flush() {
    flushing_ = false;
    nghttp2_ssize size = 1;
    while (size > 0 && !stream_.congested()) {
      output_.clear();
      const uint8_t* bytes = nullptr;
      while (output_.size() < kMostUnsent &&
             (size = nghttp2_session_mem_send2(session(), &bytes)) > 0) {
        output_ += http2::View(bytes, size);
      }
      if (!output_.empty()) stream_.Write(output_);
    }
    if (size < 0 || (nghttp2_session_want_read(session()) == 0 && !stream_.congested())) {
      return loop_.Post(lifetime_.Guard([this] { options_.on_end(); }));
    }
    for (const int32_t id : std::exchange(congested_, {})) {
      Exchange* exchange = Find(id);
      if (exchange == nullptr) continue;
      exchange->awaits_room = exchange->congested();
      if (exchange->awaits_room) {
        congested_.push_back(id);
      } else if (exchange->feed) {
        exchange->feed->OnRoom();
      }
    }
  }

  EventLoop& loop_;
  ByteStream& stream_;
  Options options_;
  std::map<int32_t, Exchange> exchanges_;
  std::unique_ptr<nghttp2_session, void (*)(nghttp2_session*)> session_;
  std::vector<int32_t> complete_;
  std::vector<int32_t> congested_;
  std::string output_;
  size_t buffered_ = 0;
  size_t feeds_ = 0;
  bool flushing_ = false;
  Lifetime lifetime_;
};

}  // namespace

std::unique_ptr<Http2Service> Http2Service::Start(EventLoop& loop, ByteStream& stream,
                                                  Options options) {
  return std::make_unique<Http2Server>(loop, stream, std::move(options));
}

}  // namespace kstage
