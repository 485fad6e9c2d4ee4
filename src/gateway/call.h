#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "apiserver/request_info.h"
#include "gateway/fault.h"
#include "net/http_message.h"
#include "value/value.h"

namespace kstage::gateway {

// What a real cluster can do to a request of this verb, or to an event.
std::vector<Effect> PossibleEffects(std::string_view verb, bool names_version);

// A program's request, as far as the gateway understands it.
struct Call {
  // Whether it is meant to change the cluster, which a dry run or a review is not.
  bool writes() const;
  // Whether the write is only for one version of its object.
  bool names_version() const;
  std::vector<Effect> possible_effects() const;

  apiserver::RequestInfo info;
  Occasion at;
  Value body;  // Null if it cannot be read.
};

// Gives objects the same names in every run, although a server adds random parts to some.
class SteadyNames {
 public:
  Call Describe(std::string program, apiserver::RequestInfo info, const HttpRequest& request);
  // It remembers whether the name was generated.
  std::string Of(const Value& object, std::string_view resource);

 private:
  std::string Of(std::string_view ns, std::string_view name, std::string_view resource) const;

  std::map<std::string, std::string, std::less<>> prefixes_;
};

}  // namespace kstage::gateway
