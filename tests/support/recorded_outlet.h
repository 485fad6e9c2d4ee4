#pragma once

#include <string>
#include <string_view>

#include "net/http_reply.h"

namespace kstage::testing {

// Keeps what a feed writes.
struct RecordedOutlet final : HttpOutlet {
  void Respond(HttpResponse response) override {
    Begin(response.status, response.headers);
    Write(response.body);
    End();
  }
  void Begin(int code, const HttpHeaders& /*headers*/) override { status = code; }
  void Write(std::string_view bytes) override {
    if (!ended) body += bytes;
  }
  void End() override { ended = true; }
  void Abort() override { ended = aborted = true; }
  bool congested() const override { return is_congested; }

  int status = 0;
  std::string body;
  bool ended = false;
  bool aborted = false;
  bool is_congested = false;
};

}  // namespace kstage::testing
