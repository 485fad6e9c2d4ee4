#pragma once

#include <functional>
#include <string>

#include "net/event_loop.h"

namespace kstage {

// Reads a file of certificate authorities again and again, without ever blocking the loop.
class AuthorityFile {
 public:
  // Gets the contents after each reading. An error keeps the old authorities.
  using OnRead = std::function<Result<>(const std::string& pem)>;

  AuthorityFile(EventLoop& loop, std::string path, Duration interval, OnRead on_read);

  // Brings the next reading forward, as a connection has failed.
  void ReadSoon();

 private:
  void Read();
  void OnContents(const Result<std::string>& pem);

  EventLoop& loop_;
  std::string path_;
  Duration interval_;
  OnRead on_read_;
  bool imminent_ = false;
  std::string last_problem_;
  Timer timer_;
  Lifetime lifetime_;
};

}  // namespace kstage
