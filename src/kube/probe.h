#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "value/value.h"

namespace kstage {

// Reads a Probe's `httpGet` or `tcpSocket`. The latter has only a host and a port.
class NetworkActionView {
 public:
  explicit NetworkActionView(const Value& action) : action_(action) {}

  bool exists() const { return !action_.is_null(); }
  std::string_view host() const { return action_["host"].str(); }
  // A number, or the name of a container's port.
  const Value& port() const { return action_["port"]; }
  bool has_port_number() const { return port().integer() >= 1 && port().integer() <= UINT16_MAX; }
  std::string_view scheme() const { return action_["scheme"].str(); }
  std::string_view path() const { return action_["path"].str(); }
  // Each has a `name` and a `value`.
  std::span<const Value> headers() const { return action_["httpHeaders"].items(); }

 private:
  const Value& action_;
};

// Reads a core/v1 Probe.
class ProbeView {
 public:
  explicit ProbeView(const Value& probe) : probe_(probe) {}

  bool runs_command() const { return !probe_["exec"].is_null(); }
  std::span<const Value> command() const { return probe_["exec"]["command"].items(); }
  NetworkActionView http_get() const { return NetworkActionView(probe_["httpGet"]); }
  NetworkActionView tcp_socket() const { return NetworkActionView(probe_["tcpSocket"]); }
  // The field of whichever of those two it has.
  std::string_view network_field() const { return http_get().exists() ? "httpGet" : "tcpSocket"; }
  NetworkActionView network_action() const { return NetworkActionView(probe_[network_field()]); }
  // What it does, without its timings and thresholds.
  Value action() const {
    return Value::Array({probe_["exec"], probe_["httpGet"], probe_["tcpSocket"]});
  }
  // A field such as "periodSeconds"; 0 if it is absent.
  int64_t setting(std::string_view field) const { return probe_[field].integer(); }

  const Value& value() const { return probe_; }

 private:
  const Value& probe_;
};

}  // namespace kstage
