#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "net/certificate_authority.h"
#include "value/value.h"

namespace kstage {

// Contents by relative path.
using Files = std::map<std::string, std::string>;

// For the owner's eyes only. The folders must exist.
Result<> WritePrivately(const std::filesystem::path& folder, const Files& files);

// As pki/NAME.crt and pki/NAME.key.
void AddIdentity(Files& files, const std::string& name, const TlsIdentity& identity);
Result<TlsIdentity> ReadIdentity(const std::filesystem::path& folder, const std::string& name);

// One cluster and one context, both called `name`, with every certificate and key inside. Without
// an authority, it believes any server.
Value KubeconfigOf(const std::string& name, const std::string& server, const std::string& authority,
                   const std::string& user, const TlsIdentity& identity);

// Likewise for the user `name`, but it holds only the paths of ca.crt and of an identity in
// `folder`.
Value KubeconfigByPaths(const std::string& name, const std::string& server,
                        const std::filesystem::path& folder, const std::string& identity);

// The names by which pods know the API server.
std::vector<std::string> InClusterHosts();

// The files that the flags of components.h name. The server's certificate is for loopback and for
// `more_hosts`.
Result<Files> PlaneCredentials(const CertificateAuthority& authority, const TlsIdentity& admin,
                               const std::string& server,
                               const std::vector<std::string>& more_hosts = {});

}  // namespace kstage
