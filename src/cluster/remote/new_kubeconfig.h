#pragma once

#include <filesystem>
#include <string>

#include "net/tls_context.h"
#include "value/value.h"

namespace kstage {

// One cluster and one context, both called `name`, with every certificate and key inside. Without
// an authority, it believes any server.
Value KubeconfigOf(const std::string& name, const std::string& server, const std::string& authority,
                   const std::string& user, const TlsIdentity& identity);

// Likewise for the user `name`, but it holds only the paths of ca.crt and of an identity in
// `folder`.
Value KubeconfigByPaths(const std::string& name, const std::string& server,
                        const std::filesystem::path& folder, const std::string& identity);

}  // namespace kstage
