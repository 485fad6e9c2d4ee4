#include "cluster/remote/new_kubeconfig.h"

#include <absl/strings/escaping.h>

namespace kstage {
namespace {

Value LoneContext(const std::string& name, const Value& cluster, const std::string& user,
                  const Value& credentials) {
  const auto only = [](std::string_view kind, const std::string& entry, const Value& fields) {
    return Value::Array({Value::Object({{"name", entry}, {kind, fields}})});
  };
  const Value context = Value::Object({{"cluster", name}, {"user", user}});
  return Value::Object({{"apiVersion", "v1"},
                        {"kind", "Config"},
                        {"clusters", only("cluster", name, cluster)},
                        {"users", only("user", user, credentials)},
                        {"contexts", only("context", name, context)},
                        {"current-context", name}});
}

}  // namespace

Value KubeconfigOf(const std::string& name, const std::string& server, const std::string& authority,
                   const std::string& user, const TlsIdentity& identity) {
  const Value cluster =
      authority.empty()
          ? Value::Object({{"insecure-skip-tls-verify", true}})
          : Value::Object({{"certificate-authority-data", absl::Base64Escape(authority)}});
  const Value credentials =
      Value::Object({{"client-certificate-data", absl::Base64Escape(identity.certificate)},
                     {"client-key-data", absl::Base64Escape(identity.key)}});
  return LoneContext(name, cluster.With("server", server), user, credentials);
}

Value KubeconfigByPaths(const std::string& name, const std::string& server,
                        const std::filesystem::path& folder, const std::string& identity) {
  const std::string keys = folder / "pki/";
  return LoneContext(
      name, Value::Object({{"server", server}, {"certificate-authority", keys + "ca.crt"}}), name,
      Value::Object({{"client-certificate", keys + identity + ".crt"},
                     {"client-key", keys + identity + ".key"}}));
}

}  // namespace kstage
