#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/result.h"
#include "base/time.h"
#include "kube/object.h"

namespace kstage::probes {

// What a schedule is kept for.
struct ProbeTarget {
  ObjectKey pod;
  Value uid;
  Value container;
  Value name;  // "<marker>#<probe>"
};

struct Container {
  std::string id;
  bool running = false;
  Time started;
};

struct Outcome {
  bool succeeded = false;
  std::string message;
};

// Where one probe runs: in a real container, or in a simulated one. A callback may run inside the
// call. An error voids the round. Destroying the site abandons what is under way.
class ProbeSite {
 public:
  template <typename T>
  using Done = std::function<void(Result<T>)>;

  virtual ~ProbeSite() = default;

  // The newest container of the target's name, if there is any.
  virtual void FindContainer(Done<std::optional<Container>> done) = 0;

  // `probe` is a core/v1 Probe. For a network handler, `ip` is an address and the port a number.
  // Running out of time is a failure, not an error.
  virtual void Run(const Value& probe, const Container& container, const std::string& ip,
                   Duration timeout, Done<Outcome> done) = 0;
};

using ProbeSites = std::function<std::unique_ptr<ProbeSite>(const ProbeTarget&)>;

}  // namespace kstage::probes
