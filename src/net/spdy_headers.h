#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "net/http_message.h"

namespace kstage {

// The header blocks of one SPDY/3 connection. Each direction is one zlib stream, so every block
// must pass through here, in order.
class SpdyHeaders {
 public:
  SpdyHeaders();
  ~SpdyHeaders();

  std::string Encode(const HttpHeaders& headers);
  // Fails if the block is malformed, or expands to 64 KiB.
  Result<HttpHeaders> Decode(std::string_view block);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kstage
