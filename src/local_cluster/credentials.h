#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "cluster/remote/new_kubeconfig.h"
#include "net/certificate_authority.h"

namespace kstage {

// Contents by relative path.
using Files = std::map<std::string, std::string>;

// For the owner's eyes only. The folders must exist.
Result<> WritePrivately(const std::filesystem::path& folder, const Files& files);

// As pki/NAME.crt and pki/NAME.key.
void AddIdentity(Files& files, const std::string& name, const TlsIdentity& identity);
Result<TlsIdentity> ReadIdentity(const std::filesystem::path& folder, const std::string& name);

// The files that the flags of components.h name. The server's certificate is for loopback and for
// `more_hosts`.
Result<Files> PlaneCredentials(const CertificateAuthority& authority, const TlsIdentity& admin,
                               const std::string& server,
                               const std::vector<std::string>& more_hosts = {});

}  // namespace kstage
