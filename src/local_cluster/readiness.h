#pragma once

#include <memory>
#include <string>

#include "net/http_client.h"

// Finding out whether a component is ready, and if not, why.
namespace kstage {

// A client that gives up soon. `authority` is in PEM.
Result<std::unique_ptr<HttpClient>> ProbeClient(EventLoop& loop, const std::string& server,
                                                const std::string& authority,
                                                const TlsIdentity& identity);

// Whether one GET succeeds. It blocks.
bool Answers(EventLoop& loop, HttpClient& client, const std::string& target);

// The lines of a log file that most likely say why a program stopped: an error, or the last few.
std::string TellingLines(const std::string& log);

}  // namespace kstage
