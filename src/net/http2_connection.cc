#include <absl/container/inlined_vector.h>
#include <nghttp2/nghttp2.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <new>

#include "net/http2_fields.h"
#include "net/http_connection.h"

namespace kstage {
namespace {

// Input is consumed as it arrives, so the windows only need to be too large to slow a server down.
constexpr int32_t kStreamWindow = 16 << 20;
constexpr int32_t kConnectionWindow = 1 << 30;
constexpr size_t kMostHeaders = 1000;

using http2::Field;
using http2::View;

class Http2Connection final : public HttpConnection {
 public:
  Http2Connection(EventLoop& loop, Pool& pool, std::unique_ptr<ByteStream> stream,
                  const Route& route, Duration ping_interval)
      : loop_(loop),
        pool_(pool),
        stream_(std::move(stream)),
        scheme_(route.server.scheme),
        authority_(route.authority()),
        ping_interval_(ping_interval),
        health_check_(loop),
        session_(NewSession(), nghttp2_session_del) {
    const std::array<nghttp2_settings_entry, 2> settings = {
        {{NGHTTP2_SETTINGS_ENABLE_PUSH, 0}, {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, kStreamWindow}}};
    nghttp2_submit_settings(session(), NGHTTP2_FLAG_NONE, settings.data(), settings.size());
    nghttp2_session_set_local_window_size(session(), NGHTTP2_FLAG_NONE, 0, kConnectionWindow);
    stream_->Listen([this] { OnChange(); });
    health_check_.After(ping_interval_, [this] { CheckHealth(); });
    FlushLater();
  }

  ~Http2Connection() override {
    for (auto& [id, transfer] : transfers_) transfer.exchange->OnAbort(nullptr);
  }

  bool HasRoom(bool for_stream) const override {
    const size_t limit = std::max<size_t>(
        1, nghttp2_session_get_remote_settings(session(), NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS));
    // Streams last for minutes, so they get only half of the places.
    return serves_requests() && transfers_.size() < limit && (!for_stream || 2 * streams_ < limit);
  }

  bool serves_requests() const override {
    return stream_ && !retired_ && nghttp2_session_check_request_allowed(session()) != 0;
  }

  bool closed() const override { return !stream_; }

  void Start(HttpExchangePtr exchange) override {
    const HttpRequest& request = exchange->request();
    const std::string length = std::to_string(request.body.size());
    absl::InlinedVector<nghttp2_nv, 12> fields = {
        Field(":method", request.method), Field(":scheme", scheme_),
        Field(":authority", authority_), Field(":path", request.target)};
    for (const auto& [name, value] : request.headers) fields.push_back(Field(name, value));
    if (!request.body.empty()) fields.push_back(Field("content-length", length));
    const nghttp2_data_provider2 body{.read_callback = ProvideBody};
    const int32_t id = nghttp2_submit_request2(session(), nullptr, fields.data(), fields.size(),
                                               request.body.empty() ? nullptr : &body, nullptr);
    if (id < 0) return exchange->Finish(Fail("HTTP/2 failed: {}", nghttp2_strerror(id)));
    exchange->OnAbort([this, id] {
      nghttp2_submit_rst_stream(session(), NGHTTP2_FLAG_NONE, id, NGHTTP2_CANCEL);
      FlushLater();
    });
    if (exchange->streaming()) ++streams_;
    transfers_.emplace(id, Transfer{std::move(exchange), loop_.Now()});
    FlushLater();
  }

  void Retire() override {
    retired_ = true;
    FlushLater();
  }

 private:
  struct Transfer {
    HttpExchangePtr exchange;
    Time start;
    size_t sent = 0;
    int status = 0;
    HttpHeaders headers;
    bool has_head = false;
  };

  nghttp2_session* session() const { return session_.get(); }

  nghttp2_session* NewSession() {
    nghttp2_session_callbacks* callbacks = nullptr;
    if (nghttp2_session_callbacks_new(&callbacks) != 0) throw std::bad_alloc();
    nghttp2_session_callbacks_set_on_header_callback(callbacks, OnHeader);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, OnFrame);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, OnData);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, OnStreamClose);
    nghttp2_session* session = nullptr;
    const int status = nghttp2_session_client_new(&session, callbacks, this);
    nghttp2_session_callbacks_del(callbacks);
    if (status != 0) throw std::bad_alloc();
    return session;
  }

  static Transfer* Find(void* connection, int32_t id) {
    auto& transfers = static_cast<Http2Connection*>(connection)->transfers_;
    const auto found = transfers.find(id);
    return found == transfers.end() ? nullptr : &found->second;
  }

  static nghttp2_ssize ProvideBody(nghttp2_session*, int32_t id, uint8_t* buffer, size_t room,
                                   uint32_t* flags, nghttp2_data_source*, void* connection) {
    Transfer* transfer = Find(connection, id);
    if (transfer == nullptr) return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    const std::string& body = transfer->exchange->request().body;
    const size_t size = body.copy(reinterpret_cast<char*>(buffer), room, transfer->sent);
    transfer->sent += size;
    if (transfer->sent == body.size()) *flags |= NGHTTP2_DATA_FLAG_EOF;
    return static_cast<nghttp2_ssize>(size);
  }

  static int OnHeader(nghttp2_session*, const nghttp2_frame* frame, const uint8_t* name,
                      size_t name_size, const uint8_t* value, size_t value_size, uint8_t,
                      void* connection) {
    Transfer* transfer = Find(connection, frame->hd.stream_id);
    if (transfer == nullptr) return 0;
    if (transfer->headers.size() == kMostHeaders) return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    const std::string_view text = View(value, value_size);
    if (View(name, name_size) == ":status") {
      std::from_chars(text.begin(), text.end(), transfer->status);
      transfer->headers.clear();
      transfer->headers.reserve(8);
    } else {
      transfer->headers.emplace_back(View(name, name_size), text);
    }
    return 0;
  }

  static int OnFrame(nghttp2_session*, const nghttp2_frame* frame, void* connection) {
    const nghttp2_frame_hd& header = frame->hd;
    if (header.type == NGHTTP2_GOAWAY || header.type == NGHTTP2_SETTINGS) {
      static_cast<Http2Connection*>(connection)->pool_.OnConnectionChanged();
    }
    if (header.type != NGHTTP2_HEADERS && header.type != NGHTTP2_DATA) return 0;
    Transfer* transfer = Find(connection, header.stream_id);
    if (transfer == nullptr || transfer->status < 200) return 0;
    if (!std::exchange(transfer->has_head, true)) {
      transfer->exchange->ReceiveHead(transfer->status, std::exchange(transfer->headers, {}));
    } else if (header.type == NGHTTP2_HEADERS) {
      transfer->exchange->ReceiveTrailers(transfer->headers);
    }
    if ((header.flags & NGHTTP2_FLAG_END_STREAM) != 0) transfer->exchange->Finish({});
    return 0;
  }

  static int OnData(nghttp2_session*, uint8_t, int32_t id, const uint8_t* bytes, size_t size,
                    void* connection) {
    if (Transfer* transfer = Find(connection, id))
      transfer->exchange->ReceiveBody(View(bytes, size));
    return 0;
  }

  static int OnStreamClose(nghttp2_session*, int32_t id, uint32_t code, void* connection) {
    auto& self = *static_cast<Http2Connection*>(connection);
    const auto node = self.transfers_.extract(id);
    if (node.empty()) return 0;
    const HttpExchangePtr& exchange = node.mapped().exchange;
    if (exchange->streaming()) {
      --self.streams_;
    } else {
      self.latency_ = self.loop_.Now() - node.mapped().start;
    }
    self.pool_.OnConnectionChanged();
    if (exchange->settled()) return 0;
    exchange->OnAbort(nullptr);
    const auto reset = Fail("the request was reset ({})", nghttp2_http2_strerror(code));
    // nghttp2 also gives this code to requests that a GOAWAY left out.
    if (code == NGHTTP2_REFUSED_STREAM) {
      self.pool_.GiveBack(exchange, reset.error());
    } else {
      exchange->Finish(reset);
    }
    return 0;
  }

  void OnChange() {
    if (const std::string_view input = stream_->input(); !input.empty()) {
      silent_checks_ = 0;
      const nghttp2_ssize used = nghttp2_session_mem_recv2(
          session(), reinterpret_cast<const uint8_t*>(input.data()), input.size());
      if (used < 0) return CloseOnError(used);
      LingerIfBusy(input.size());
      stream_->Consume(used);
    }
    if (stream_->end()) return Close(stream_->end_cause());
    if (nghttp2_session_want_write(session()) != 0 || !serves_requests()) FlushLater();
  }

  // Waking up costs more than handling an answer does. While many requests wait for a slow server,
  // their answers are let gather for a small part of the time that each takes anyway.
  void LingerIfBusy(size_t bytes_read) {
    constexpr size_t kManyRequests = 8;
    constexpr size_t kBacklog = 96 << 10;
    const bool worth_it = transfers_.size() - streams_ >= kManyRequests && bytes_read < kBacklog;
    loop_.Linger(worth_it ? std::min<Duration>(latency_ / 5, 40ms) : 0s);
  }

  void FlushLater() {
    if (std::exchange(flushing_, true)) return;
    loop_.AtEndOfTurn(lifetime_.Guard([this] {
      flushing_ = false;
      if (stream_) Flush();
    }));
  }

  void Flush() {
    output_.clear();
    const uint8_t* bytes = nullptr;
    while (const nghttp2_ssize size = nghttp2_session_mem_send2(session(), &bytes)) {
      if (size < 0) return CloseOnError(size);
      output_ += View(bytes, size);
    }
    if (!output_.empty()) stream_->Write(output_);
    const bool over =
        nghttp2_session_want_read(session()) == 0 && nghttp2_session_want_write(session()) == 0;
    if (over || (transfers_.empty() && !serves_requests())) Close("the HTTP/2 connection broke");
  }

  void CheckHealth() {
    if (silent_checks_ == 2) {
      return Close(fmt::format("the connection stalled: no answer to a ping within {}",
                               FormatDuration(ping_interval_)));
    }
    if (++silent_checks_ == 2) {
      nghttp2_submit_ping(session(), NGHTTP2_FLAG_NONE, nullptr);
      FlushLater();
    }
    health_check_.After(ping_interval_, [this] { CheckHealth(); });
  }

  void CloseOnError(nghttp2_ssize error) {
    Close(fmt::format("HTTP/2 failed: {}", nghttp2_strerror(static_cast<int>(error))));
  }

  void Close(const std::string& cause) {
    stream_.reset();
    health_check_.Cancel();
    for (auto& [id, transfer] : std::exchange(transfers_, {})) {
      transfer.exchange->Finish(Fail("{}", cause));
    }
    pool_.OnConnectionChanged();
  }

  EventLoop& loop_;
  Pool& pool_;
  std::unique_ptr<ByteStream> stream_;
  std::string scheme_;
  std::string authority_;
  Duration ping_interval_;
  Timer health_check_;
  int silent_checks_ = 0;  // Since the last input.
  std::map<int32_t, Transfer> transfers_;
  size_t streams_ = 0;  // How many of the transfers are streaming.
  Duration latency_{};  // Of the request that ended last.
  std::string output_;
  bool flushing_ = false;
  bool retired_ = false;
  std::unique_ptr<nghttp2_session, decltype(&nghttp2_session_del)> session_;
  Lifetime lifetime_;
};

}  // namespace

std::unique_ptr<HttpConnection> NewHttp2Connection(EventLoop& loop, HttpConnection::Pool& pool,
                                                   std::unique_ptr<ByteStream> stream,
                                                   const Route& route, Duration ping_interval) {
  return std::make_unique<Http2Connection>(loop, pool, std::move(stream), route, ping_interval);
}

}  // namespace kstage
