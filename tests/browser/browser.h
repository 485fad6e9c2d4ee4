#pragma once

#include <memory>
#include <string>

#include "net/event_loop.h"
#include "net/http_client.h"
#include "net/process_group.h"
#include "net/reserved_port.h"
#include "support/files.h"
#include "value/value.h"

namespace kstage::testing {

// The headless Firefox of the environment in $KSTAGE_BROWSER, driven by WebDriver on loopback.
// Elements go by CSS selectors. Everything throws on failure.
class Browser {
 public:
  Browser();

  void Open(const std::string& url);
  void Click(const std::string& selector);
  // In place of what the field holds.
  void Type(const std::string& selector, const std::string& text);
  // Moves the mouse to this share of an element's width.
  void PointAt(const std::string& selector, double share);

  // The text of each element that matches, with single spaces, joined by " | ".
  std::string Text(const std::string& selector);
  // What a function of this body returns.
  Value Evaluate(const std::string& body, const Value& arguments = Value::Array());

 private:
  Result<Value> Post(const std::string& path, const Value& body);
  std::string Find(const std::string& selector);

  ScratchFolder home_;
  EventLoop loop_;
  ReservedPort port_;
  std::unique_ptr<ProcessGroup> driver_;
  std::unique_ptr<HttpClient> client_;
  std::string session_ = "/session";
};

}  // namespace kstage::testing
