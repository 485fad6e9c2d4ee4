#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/result.h"
#include "net/url.h"

namespace kstage {

// Gives the value of an environment variable; empty if it is not set.
using EnvironmentLookup = std::function<std::string(const std::string& name)>;

std::string ProcessEnvironment(const std::string& name);

// The proxy for a server by HTTPS_PROXY, HTTP_PROXY and NO_PROXY, or their lower-case forms.
// Loopback is never proxied.
Result<std::optional<Url>> ProxyFromEnvironment(const Url& server,
                                                const EnvironmentLookup& environment);

}  // namespace kstage
