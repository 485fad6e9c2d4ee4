#pragma once

#include <functional>
#include <list>
#include <memory>
#include <string>

#include "gateway/call.h"
#include "gateway/dealer.h"
#include "net/http_server.h"

namespace kstage::gateway {

// Each may be empty.
struct Hooks {
  std::function<void(const Call&)> on_call;
  // A write has landed, whether or not its program hears of that. `object` is the answer, or null
  // if that cannot be read.
  std::function<void(const Call&, int status, const Value& object)> on_written;
  // At the moment when it takes effect. For a crash, it must kill the program.
  std::function<void(const Fault&)> on_fault;
};

// Stands before whatever answers as an API server, and makes faults happen on the way. It must
// outlive the replies that it gives.
class Injector {
 public:
  Injector(Executor& executor, Orders orders, HttpServer::Handler server, Hooks hooks);
  ~Injector();

  HttpReply Serve(const ServerRequest& request, std::string program);

  Dealer& dealer() { return dealer_; }
  // Whether some write has been passed on, and has had no answer yet.
  bool busy() const { return writes_in_flight_ > 0; }

 private:
  class Passage;

  Executor& executor_;
  Dealer dealer_;
  HttpServer::Handler server_;
  Hooks hooks_;
  SteadyNames names_;
  int writes_in_flight_ = 0;
  std::list<std::unique_ptr<Passage>> passages_;
};

}  // namespace kstage::gateway
