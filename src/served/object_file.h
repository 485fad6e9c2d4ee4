#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"

struct sqlite3;
struct sqlite3_stmt;

namespace kstage {

// A cluster's objects in one SQLite file, which only its owner can read and only one process can
// have open. Every call blocks. It touches no Value, so any one thread at a time may use it.
class ObjectFile {
 public:
  struct Row {
    std::string kind;  // With its group, as in "Deployment.apps".
    std::string ns;
    std::string name;
    std::string json;  // Empty removes the object.
  };

  struct Mark {
    // The cluster's resource version at the instant that the file shows.
    uint64_t version = 0;
    // Whether that instant was the last of its process, so that no later version was handed out.
    bool final = true;
  };

  // Creates it if need be. One of another format is refused, and left as it is.
  static Result<std::unique_ptr<ObjectFile>> Open(const std::string& path);

  Result<Mark> ReadMark();
  // Gives each object's JSON, those of `first_kind` ahead of all others.
  Result<> ReadObjects(std::string_view first_kind,
                       const std::function<Result<>(std::string_view)>& visit);
  // All or nothing. When it succeeds, the data is on the disk.
  Result<> Write(std::span<const Row> rows, Mark mark);

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  explicit ObjectFile(std::string path) : path_(std::move(path)) {}

  Result<> Connect();
  Result<> WriteRows(std::span<const Row> rows);
  Result<> Execute(const std::string& sql);
  Result<Statement> Prepare(const char* sql);
  // Whether there is a row to read.
  Result<bool> Step(const Statement& statement);
  Result<int64_t> Number(const char* sql);
  std::unexpected<Error> Failure() const;

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_{nullptr, nullptr};
};

}  // namespace kstage
