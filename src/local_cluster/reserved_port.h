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
  static Result<ReservedPort> Reserve();
  ReservedPort() = default;

  uint16_t number() const { return number_; }
  // "127.0.0.1:port"
  std::string address() const { return fmt::format("127.0.0.1:{}", number_); }

 private:
  UniqueFd socket_;
  uint16_t number_ = 0;
};

}  // namespace kstage
