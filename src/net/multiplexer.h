#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "net/byte_stream.h"
#include "net/http_message.h"

namespace kstage {

// One of the streams of a multiplexer.
class Substream : public ByteStream {
 public:
  // Whether the peer has given it up, perhaps after its input had ended in good order.
  virtual bool abandoned() const = 0;

 protected:
  using ByteStream::ByteStream;
};

// The server's side of a connection that carries several streams. There is no flow control but the
// connection's own: while one stream's input is full, all wait.
//
// The transport must outlive the multiplexer, and the multiplexer its streams.
class Multiplexer {
 public:
  // Neither may destroy the multiplexer.
  struct Callbacks {
    std::function<void(const HttpHeaders&, std::unique_ptr<Substream>)> on_stream;
    // The peer has left, has broken the protocol, or has been stuck or silent for too long.
    std::function<void()> on_end;
  };

  Multiplexer(const Multiplexer&) = delete;
  Multiplexer& operator=(const Multiplexer&) = delete;
  virtual ~Multiplexer() = default;

 protected:
  Multiplexer(EventLoop& loop, ByteStream& transport, Callbacks callbacks);

  // Deals with some of the transport's input. False if it must wait; an error ends the connection.
  virtual Result<bool> ReadSome() = 0;
  virtual void SendData(uint32_t id, std::string_view bytes) = 0;
  virtual void SendEnd(uint32_t id) = 0;
  // Sends something that means nothing.
  virtual void SendPing() = 0;

  ByteStream& transport() { return transport_; }
  void Send(std::string_view bytes);
  bool CanOpen(uint32_t id) const;
  void Open(uint32_t id, const HttpHeaders& headers);
  // These take a stream that is gone as one that drops its input.
  bool HasRoom(uint32_t id) const;
  void Deliver(uint32_t id, std::string_view bytes);
  void EndInput(uint32_t id);
  void Abandon(uint32_t id);

 private:
  class Stream;

  void ReadSoon();
  void Read();
  void ProbeWhileHeldUp();
  void Finish();
  void ExpectProgress(Duration within);

  EventLoop& loop_;
  ByteStream& transport_;
  Callbacks callbacks_;
  std::map<uint32_t, Stream*> streams_;
  bool awaiting_room_ = false;
  bool finished_ = false;
  Timer patience_;
  Timer probe_;
};

// SPDY/3.1, as Kubernetes speaks it: the client opens the streams.
std::unique_ptr<Multiplexer> AcceptSpdy(EventLoop& loop, ByteStream& transport,
                                        Multiplexer::Callbacks callbacks);

// Kubernetes' channels over a WebSocket: the first byte of a message is the number of its stream.
struct WebSocketChannel {
  uint8_t number = 0;
  HttpHeaders headers;
  std::optional<std::string> greeting;  // Sent first.
};
std::unique_ptr<Multiplexer> AcceptWebSocket(EventLoop& loop, ByteStream& transport, bool base64,
                                             std::vector<WebSocketChannel> channels,
                                             Multiplexer::Callbacks callbacks);

// The answer to a sec-websocket-key.
std::string WebSocketAccept(std::string_view key);

}  // namespace kstage
