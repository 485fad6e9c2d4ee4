#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "kube/kind.h"
#include "kube/object.h"

// Camel K's kinds and keys, and what all parts of its controller share.
namespace kstage::camel {

inline const KindRef kIntegration{"camel.apache.org/v1", "Integration"};
inline const KindRef kKit{"camel.apache.org/v1", "IntegrationKit"};
inline const KindRef kPlatform{"camel.apache.org/v1", "IntegrationPlatform"};
inline const KindRef kKnativeService{"serving.knative.dev/v1", "Service"};

constexpr std::string_view kIntegrationLabel = "camel.apache.org/integration";
constexpr std::string_view kOperatorAnnotation = "camel.apache.org/operator.id";
constexpr std::string_view kDigestVariable = "CAMEL_K_DIGEST";

struct CamelRuntime {
  // From `runtimeVersion` and `runtimeProvider`.
  static CamelRuntime In(const Value& fields) {
    return {fields["runtimeVersion"], fields["runtimeProvider"]};
  }

  // Whether it is Camel Quarkus alone, rather than Camel K's own runtime on top of that.
  bool plain() const { return provider != "quarkus"; }

  Value version;
  Value provider;
};

struct Settings {
  explicit Settings(const Value& options);

  // False for another operator's object.
  bool Handles(const Value& object) const;
  // Takes the version and the provider each from the first layer that has it.
  CamelRuntime RuntimeFrom(std::initializer_list<CamelRuntime> layers) const;

  Value operator_id;
  Value operator_namespace;  // May be null.
  CamelRuntime runtime;
};

// "NAME=VALUE", without the blanks around either.
struct Assignment {
  static Assignment Parse(std::string_view text);

  std::string_view name;
  std::string_view value;
};

bool IsAmong(std::string_view word, std::initializer_list<std::string_view> words);
// The first that is neither null nor the empty string; or else null.
Value FirstOf(std::initializer_list<Value> choices);
// An object without those members that are null, or an empty list or object.
Value Fields(std::initializer_list<Value::Member> members);
// Strings, sorted and without repeats.
Value SortedSet(const Value& list);
// The 32 bytes of its JSON's SHA-256.
std::string Sha256(const Value& value);
// The first 20 hexadecimal digits of that.
std::string ShortHash(const Value& value);

}  // namespace kstage::camel
