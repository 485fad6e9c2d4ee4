#pragma once

#include <fmt/format.h>

#include <functional>
#include <string_view>
#include <utility>

namespace kstage {

enum class LogLevel { kDebug, kInfo, kWarning, kError };

// Lines below the level are dropped. It starts as kInfo.
void SetLogLevel(LogLevel level);
bool LogEnabled(LogLevel level);

// Replaces standard error, with its timestamps, as the place for lines. Null restores it.
using LogSink = std::function<void(LogLevel, std::string_view)>;
void SetLogSink(LogSink sink);

// Control characters other than newlines are escaped, so objects' text cannot drive a terminal.
void LogLine(LogLevel level, std::string_view line);

template <typename... Args>
void Log(LogLevel level, fmt::format_string<Args...> format, Args&&... args) {
  if (LogEnabled(level)) LogLine(level, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace kstage
