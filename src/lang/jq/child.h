#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

// libjq has no limit on steps, and aborts when memory runs out, so it runs in a child process.
// That process is this same executable: when started as kChildName, it serves before main begins.
//
// Its standard input is a socket. A request is two messages: a program, and its input as JSON, or
// nothing to have the program only checked. The reply is one: kSucceeded and a JSON array of the
// outputs, or kFailed and libjq's message.
namespace kstage::jq {

// Defined beside the child's code, so that whatever can start the child also contains it.
extern const char* const kChildName;

constexpr char kSucceeded = '+';
constexpr char kFailed = '-';

// The limits of one request. Past the first two, the child dies.
constexpr int kMaxCpuMilliseconds = 250;
constexpr size_t kMaxMemoryBytes = 512 << 20;
constexpr size_t kMaxOutputBytes = 16 << 20;

// Each fails if the other end has gone, or if the socket's timeout passes.
bool SendMessage(int socket, std::string_view message);
std::optional<std::string> ReceiveMessage(int socket);

}  // namespace kstage::jq
