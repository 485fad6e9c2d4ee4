#pragma once

#include <memory>
#include <optional>
#include <string>

#include "net/http_client.h"

// Finding out whether a component is ready, and if not, why.
namespace kstage {

// A client that gives up soon. It believes any server: a user may have given a component another
// certificate, and a probe neither sends a secret nor reads more than a status.
Result<std::unique_ptr<HttpClient>> ProbeClient(EventLoop& loop, const std::string& server,
                                                const TlsIdentity& identity);

// The status of one GET, if it is answered. It blocks.
std::optional<int> StatusOfGet(EventLoop& loop, HttpClient& client, const std::string& target);

// The lines of a log file that most likely say why a program stopped: an error, or the last few.
std::string TellingLines(const std::string& log);

}  // namespace kstage
