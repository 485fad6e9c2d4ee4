#include "controllers/integration/sources.h"

#include <absl/strings/escaping.h>
#include <zlib.h>

#include <array>

#include "controllers/integration/views.h"
#include "value/yaml.h"

namespace kstage::camel {
namespace {

Result<Value> FromBase64(const Value& text) {
  std::string bytes;
  if (!absl::Base64Unescape(text.str(), &bytes)) return Fail("is not base64");
  return bytes;
}

Result<Value> Gunzip(const Value& packed) {
  constexpr size_t kLargestConfigMap = 1 << 20;
  constexpr int kGzipHeader = 16;
  std::string input(packed.str());
  std::string text(kLargestConfigMap, '\0');
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(input.data()),
                  .avail_in = static_cast<uInt>(input.size()),
                  .next_out = reinterpret_cast<Bytef*>(text.data()),
                  .avail_out = kLargestConfigMap};
  const bool whole = inflateInit2(&stream, MAX_WBITS + kGzipHeader) == Z_OK &&
                     inflate(&stream, Z_FINISH) == Z_STREAM_END;
  text.resize(stream.total_out);
  inflateEnd(&stream);
  if (!whole) return Fail("is not gzip of at most 1 MiB");
  return text;
}

Result<Value> StoredText(DataView data, const ConfigMapNamed& named) {
  const Value reference = data.config_map();
  if (reference.is_null()) {
    if (!data.raw_content().is_null()) return FromBase64(data.raw_content());
    return data.content();
  }
  const Value object = named(reference.str());
  const ConfigMapView config_map(object);
  const Value key = data.key();
  if (!config_map.text(key.str()).is_null()) return config_map.text(key.str());
  if (!config_map.base64(key.str()).is_null()) return FromBase64(config_map.base64(key.str()));
  return Fail("needs a ConfigMap {} with the key {}", reference.str(), key.str());
}

}  // namespace

Result<SourceFile> SourceFile::Read(const Value& written, const ConfigMapNamed& config_map_named) {
  const DataView data(written);
  SourceFile source{.name = std::string(data.name()),
                    .language = std::string(data.language()),
                    .loader = data.loader(),
                    .type = data.type(),
                    .property_names = data.property_names(),
                    .key = data.key()};
  source.name.erase(0, source.name.find_first_not_of('/'));
  if (source.name.empty()) return Fail("a source has no name");
  if (source.language.empty()) source.language = source.name.substr(source.name.rfind('.') + 1);
  if (source.language == "yml") source.language = "yaml";

  Result<Value> text = StoredText(data, config_map_named);
  if (data.compressed()) {
    text = text.and_then(FromBase64).and_then(Gunzip);
  } else {
    source.config_map = data.config_map();
  }
  if (!text) return Fail("source {} {}", source.name, text.error().message);
  source.text = *text;
  return source;
}

std::string_view SourceFile::LoaderExtension() const {
  constexpr auto kLoaders =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"yaml", "yaml-dsl"},
                                                                    {"xml", "xml-io-dsl"},
                                                                    {"java", "java-joor-dsl"},
                                                                    {"groovy", "groovy-dsl"},
                                                                    {"js", "js-dsl"},
                                                                    {"jsh", "jsh-dsl"},
                                                                    {"kts", "kotlin-dsl"}});
  for (const std::string_view wanted : {loader.str(), std::string_view(language)}) {
    for (const auto& [known, extension] : kLoaders) {
      if (known == wanted) return extension;
    }
  }
  return "";
}

bool SourceFile::NeedsCompiling() const { return IsAmong(language, {"java", "groovy", "kts"}); }

std::string SourceFile::FileName() const {
  const std::string ending = "." + language;
  return name.ends_with(ending) || LoaderExtension().empty() ? name : name + ending;
}

Value SourceOfFlows(const Value& flows) {
  return Value::Object({{"name", "camel-k-embedded-flow.yaml"}, {"content", ToYaml(flows)}});
}

}  // namespace kstage::camel
