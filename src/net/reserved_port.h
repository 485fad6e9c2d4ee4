#pragma once

#include <cstdint>
#include <string>

#include "base/result.h"
#include "net/unique_fd.h"

namespace kstage {

// A free loopback port that the kernel gives to nobody else while this object lives. A server that
// is told the number can listen on it if it sets SO_REUSEADDR, as Go programs do; until one does,
// connections are refused.
class ReservedPort {
 public:
  // With 0, the kernel chooses.
  static Result<ReservedPort> Reserve(uint16_t number = 0);
  // Likewise, but only a listening server is in the way, and not the remains of its connections.
  static Result<ReservedPort> Reclaim(uint16_t number);
  ReservedPort() = default;

  uint16_t number() const { return number_; }
  // "127.0.0.1:port"
  std::string address() const { return fmt::format("127.0.0.1:{}", number_); }
  std::string https_url() const { return "https://" + address(); }

 private:
  static Result<ReservedPort> Bind(uint16_t number, bool shared);

  UniqueFd socket_;
  uint16_t number_ = 0;
};

}  // namespace kstage
