#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

// libjq has no limit on steps, and aborts when memory runs out, so it runs in a child process.
// That process is this same executable: when started as kChildName, it serves before main begins.
//
// Its standard input is a socket. A request is two messages: a program, and a Mode followed by the
// input as JSON. The reply is one: kSucceeded and a JSON array of the outputs, kFailed and libjq's
// message, kTooLong or kCutShort.
namespace kstage::jq {

// Defined beside the child's code, so that whatever can start the child also contains it.
extern const char* const kChildName;

enum Mode : char { kCheck = 'c', kRun = 'r', kRunBriefly = 'b' };

constexpr char kSucceeded = '+';
constexpr char kFailed = '-';
constexpr char kTooLong = '>';
constexpr char kCutShort = '!';

// The limits of one request. Past the first two, the child dies.
constexpr int kMaxCpuMilliseconds = 250;
constexpr size_t kMaxMemoryBytes = 512 << 20;
constexpr size_t kMaxOutputBytes = 16 << 20;
// For kRunBriefly. It takes effect between two of libjq's instructions, and the child lives on.
constexpr int kBriefCpuMilliseconds = 1;

// Each fails if the other end has gone, or if the socket's timeout passes.
bool SendMessage(int socket, std::string_view message);
std::optional<std::string> ReceiveMessage(int socket);

}  // namespace kstage::jq
