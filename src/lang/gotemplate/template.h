#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/random.h"
#include "base/result.h"
#include "base/time.h"
#include "value/value.h"

namespace kstage::gotemplate {

// A function that the Host implements. It hides a library function of the same name.
struct HostFunction {
  std::string name;
  size_t min_args = 0;
  size_t max_args = 0;
};

// All that a rendering knows of the outside.
class Host {
 public:
  virtual ~Host() = default;

  virtual Time Now() = 0;
  virtual Time StartTime() = 0;
  virtual Random& random() = 0;

  // `function_index` is a position in the list given to Compile. A missing value arrives as null.
  // An integer result is a Go int; numbers inside a result behave like those of the dot.
  virtual Result<Value> Call(size_t function_index, std::span<const Value> args) = 0;
};

struct CompileOptions {
  // If false, `env`, `expandenv` and `getHostByName` are compile errors.
  bool allow_environment = true;
};

// One call of a function, as written in a template.
struct FunctionUse {
  std::string name;
  size_t offset = 0;
  // The first argument, if that is a string literal; otherwise null.
  Value literal_argument;
};

struct Tree;

// A compiled Go text/template, with sprig's functions and KWOK's. Copies are cheap.
// Every error, of compiling or of rendering, has its offset in the source.
class Template {
 public:
  static Result<Template> Compile(std::string_view source,
                                  std::span<const HostFunction> host_functions = {},
                                  CompileOptions options = {});

  Result<std::string> Render(const Value& dot, Host& host) const;

  // Library and host functions alike, in source order.
  const std::vector<FunctionUse>& function_uses() const;
  bool Calls(std::string_view function_name) const;

 private:
  explicit Template(std::shared_ptr<const Tree> tree) : tree_(std::move(tree)) {}

  std::shared_ptr<const Tree> tree_;
};

}  // namespace kstage::gotemplate
