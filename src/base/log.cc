#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <memory>
#include <string>

#include "base/text.h"

namespace kstage {
namespace {

struct Logger {
  Logger() {
    standard_error.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
    standard_error.set_level(spdlog::level::debug);
  }

  spdlog::logger standard_error{"kstage", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  LogLevel level = LogLevel::kInfo;
  LogSink sink;
};

Logger& TheLogger() {
  static Logger logger;
  return logger;
}

spdlog::level::level_enum ToSpdlog(LogLevel level) {
  switch (level) {
    case LogLevel::kDebug:
      return spdlog::level::debug;
    case LogLevel::kInfo:
      return spdlog::level::info;
    case LogLevel::kWarning:
      return spdlog::level::warn;
    case LogLevel::kError:
      break;
  }
  return spdlog::level::err;
}

}  // namespace

void SetLogLevel(LogLevel level) { TheLogger().level = level; }

bool LogEnabled(LogLevel level) { return level >= TheLogger().level; }

void SetLogSink(LogSink sink) { TheLogger().sink = std::move(sink); }

void LogLine(LogLevel level, std::string_view line) {
  if (!LogEnabled(level)) return;
  const std::string text = OneEntry(line);
  if (TheLogger().sink) {
    TheLogger().sink(level, text);
  } else {
    TheLogger().standard_error.log(ToSpdlog(level), text);
  }
}

}  // namespace kstage
