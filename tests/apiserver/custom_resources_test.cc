#include <gtest/gtest.h>

#include <filesystem>

#include "base/file.h"
#include "support/files.h"
#include "talk.h"
#include "value/yaml.h"

namespace kstage::testing {
namespace {

const std::string kCrds = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

Value SpecFor(const std::string& group, const Value& spec_schema, const char* version = "{}") {
  return Yaml("{scope: Namespaced, names: {kind: Thing, plural: things}}")
      .With("group", group)
      .With(
          "versions",
          Value::Array({Yaml(version)
                            .With("name", "v1")
                            .With("served", true)
                            .With("storage", true)
                            .With("schema", Yaml("{openAPIV3Schema: {type: object}}")
                                                .WithPath({"openAPIV3Schema", "properties", "spec"},
                                                          spec_schema))}));
}

Value Thing(const std::string& group, const Value& spec, const char* name = "a") {
  return Value::Object({{"apiVersion", group + "/v1"}, {"kind", "Thing"}, {"spec", spec}})
      .WithPath({"metadata", "name"}, name);
}

std::string Things(const std::string& group) {
  return "/apis/" + group + "/v1/namespaces/NS/things";
}

// Tries each member of `values` with each of the values that it lists.
void TryValues(Talk& t, const std::string& group, const Value& values) {
  for (const auto& [field, list] : values.members()) {
    for (const Value& value : list.items())
      t("POST " + Things(group) + "?dryRun=All", Thing(group, Value::Object({{field, value}})));
  }
}

TEST(CustomResources, EveryKeywordOfASchemaIsEnforced) {
  ExpectSameTalk([](Talk& t) {
    t.Define(SpecFor("keywords.example", Yaml(R"(
      type: object
      properties:
        text: {type: string, minLength: 2, maxLength: 3, pattern: '^[a-zé]+$'}
        count: {type: integer, minimum: 0, maximum: 10, exclusiveMaximum: true, multipleOf: 2}
        small: {type: integer, format: int32}
        ratio: {type: number, minimum: 0.5, exclusiveMinimum: true}
        mode: {type: string, enum: [a, b], default: a}
        maybe: {type: string, nullable: true}
        when: {type: string, format: date-time}
        id: {type: string, format: uuid}
        address: {type: string, format: ipv4}
        bytes: {type: string, format: byte}
        wait: {type: string, format: duration}
        port: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}
        list: {type: array, minItems: 1, maxItems: 2, items: {type: integer}}
        set: {type: array, x-kubernetes-list-type: set, items: {type: string}}
        keyed: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k],
                items: {type: object, required: [k], properties: {k: {type: string}, v: {type: string}}}}
        map: {type: object, maxProperties: 1, additionalProperties: {type: integer, minimum: 1}}
        either: {type: object, properties: {a: {type: string}, b: {type: string}}, oneOf: [{required: [a]}, {required: [b]}]}
        any: {type: string, anyOf: [{maxLength: 1}, {minLength: 3}], not: {enum: [x]}}
        free: {type: object, x-kubernetes-preserve-unknown-fields: true}
        inner: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true})")));
    TryValues(t, "keywords.example", Yaml(R"(
      text: [ab, ééé, a, abcd, AB, 1, null]
      count: [0, 3, 10, -2, 1.5, '2']
      small: [1, 3000000000]
      ratio: [0.5, 1, 0.75, x]
      mode: [b, c, null]
      maybe: [null]
      when: ['2001-01-01T00:00:00Z', yesterday]
      id: [nope]
      address: [10.1.0.1, '::1']
      bytes: [YQ==, '!']
      wait: [5m, soon]
      port: [1, http, true, 1.5]
      list: [[], [1], [1, 2, 3], [a], [null], {}]
      set: [[a, b], [a, b, a]]
      keyed: [[{k: a}, {k: b}], [{k: a}, {k: a, v: b}], [{v: a}]]
      map: [{a: 1}, {a: 0}, {a: 1, b: 1}, {a: x}]
      either: [{a: x}, {a: x, b: x}, {}]
      any: [a, ab, abc, x]
      free: [{a: {b: null}}]
      inner: [{apiVersion: v1, kind: Pod, metadata: {name: p, odd: 1}}, {kind: Pod}, {apiVersion: v1, kind: Pod, metadata: {labels: {'a b': c}}}]
      unknown: [1])"));
    t("POST " + Things("keywords.example"), Thing("keywords.example", Value::Object(), "Bad_Name"));
    t("POST " + Things("keywords.example"), "{metadata: {name: a}}");
  });
}

TEST(CustomResources, CelRulesSpeakInTheirOwnWords) {
  ExpectSameTalk([](Talk& t) {
    const std::string group = "rules.example";
    t.Define(SpecFor(group, Yaml(R"-(
      type: object
      x-kubernetes-validations:
        - {rule: '!has(self.low) || !has(self.high) || self.low <= self.high', message: low is above high, fieldPath: .low, reason: FieldValueForbidden}
        - {rule: '!has(self.a__dash__b) || self.a__dash__b != "bad"', messageExpression: '"a-b is " + self.a__dash__b'}
      properties:
        low: {type: integer}
        high: {type: integer}
        a-b: {type: string, maxLength: 10}
        fixed: {type: string, maxLength: 10, x-kubernetes-validations: [{rule: self == oldSelf, message: is fixed}]}
        wait: {type: string, format: duration, x-kubernetes-validations: [{rule: "self < duration('1h')"}]}
        size: {type: string, maxLength: 10, x-kubernetes-validations: [{rule: "isQuantity(self) && quantity(self).isLessThan(quantity('1Gi'))"}]}
        ratio: {type: number, x-kubernetes-validations: [{rule: self / 2.0 < 1.0}]}
        link: {type: string, maxLength: 100, x-kubernetes-validations: [{rule: "isURL(self) && url(self).getScheme() == 'https'"}]}
        host: {type: string, maxLength: 100, x-kubernetes-validations: [{rule: '!format.dns1123Label().validate(self).hasValue()'}]}
        names: {type: array, maxItems: 5, items: {type: string, maxLength: 5}, x-kubernetes-validations: [{rule: "self.all(n, self.exists_one(m, m == n))"}]}
        steps:
          type: array
          maxItems: 5
          x-kubernetes-list-type: map
          x-kubernetes-list-map-keys: [k]
          items: {type: object, required: [k], properties: {k: {type: string}, at: {type: integer}},
                  x-kubernetes-validations: [{rule: self.at >= oldSelf.at, message: went back}]})-")));
    TryValues(
        t, group,
        Yaml(
            R"({a-b: [good, bad], wait: [5m, 2h], size: [1Mi, 2Gi, x], ratio: [1, 3], names: [[a, b], [a, a]],
                                 link: ['https://a.example/b', 'http://a.example', nope], host: [a, A_b]})"));
    const auto says = [&](const Value& answer) {
      t.Note(answer["details"]["causes"].at(0)["message"]);
    };
    says(t("POST " + Things(group), Thing(group, Yaml("{low: 2, high: 1}"))));
    says(t("POST " + Things(group), Thing(group, Yaml("{a-b: bad}"))));
    t("POST " + Things(group),
      Thing(group, Yaml("{fixed: a, steps: [{k: a, at: 2}, {k: b, at: 2}]}")));
    says(t("PATCH " + Things(group) + "/a", "{spec: {fixed: b}}"));
    t("PATCH " + Things(group) + "/a", "{spec: {steps: [{k: b, at: 1}, {k: c, at: 0}]}}");
  });
}

TEST(CustomResources, RulesHaveTheLibrariesOfKubernetes) {
  const Value expressions = Yaml(R"-(
    - isURL(self)
    - url(self).getScheme() == 'https'
    - url(self).getHost() in ['a.example:80', '[::1]']
    - url(self).getHostname() in ['a.example', '::1']
    - url(self).getPort() == '80'
    - url(self).getEscapedPath() in ['/a%20b', '/p']
    - "url(self).getQuery() == {'k': ['a b', 'c'], 'l': ['']}"
    - isSemver(self)
    - isSemver(self, true)
    - semver(self, true).minor() == 2
    - semver(self).compareTo(semver('1.2.0-rc.2')) == 1
    - semver(self).isLessThan(semver('1.2.0'))
    - semver(self) == semver('1.2.0')
    - format.named(self).hasValue()
    - format.dns1035LabelPrefix().validate(self).hasValue()
    - format.qualifiedName().validate(self).hasValue()
    - format.uuid().validate(self).hasValue()
    - format.byte().validate(self).hasValue()
    - format.date().validate(self).hasValue()
    - format.uri().validate(self).hasValue())-");
  const Value texts =
      Yaml(R"(['', a-, a.b/c, uuid, YQ==, '2001-02-28', 123e4567-e89b-12d3-a456-426614174000,
      'HTTPS://u:p@a.example:80/a b?k=a+b&k=c&l#f', 'https://[::1]/', 'https://a:b/', 'https://a b/', /p, '/%zz', 'mailto:a@b',
      1.2.0, 1.2.0+b, v1.02, 1.2.0-rc.10, 1.2.0-rc, 1.2.0-1, 1.2.0-01, 1.10.0])");
  // The cause shows whether a rule held, did not, or could not be evaluated.
  Value properties;
  for (const Value& expression : expressions.items()) {
    properties = properties.With(
        fmt::format("p{}", properties.size()),
        Yaml("{type: string, maxLength: 60}")
            .With("x-kubernetes-validations",
                  Value::Array(
                      {Value::Object({{"rule", expression}, {"reason", "FieldValueForbidden"}})})));
  }
  ExpectSameTalk([&](Talk& t) {
    const std::string group = "libraries.example";
    t.Define(SpecFor(group, Yaml("{type: object}").With("properties", properties)));
    for (const Value& text : texts.items()) {
      t("POST " + Things(group) + "?dryRun=All",
        Thing(group, properties.WithValues(std::vector(properties.size(), text))));
    }
  });
}

void ExpectCrdsAccepted(const std::filesystem::path& folder) {
  std::vector<Value> crds;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder)) {
    if (file.path().extension() != ".yaml") continue;
    const std::string text = Must(ReadFile(file.path()));
    if (!text.contains("\nkind: CustomResourceDefinition")) continue;
    for (const YamlDocument& document : Must(ParseYamlStream(text))) crds.push_back(document.value);
  }
  ASSERT_FALSE(crds.empty());
  ExpectSameTalk([&](Talk& t) {
    for (const Value& crd : crds)
      EXPECT_EQ(t("POST " + kCrds + "?dryRun=All", crd)["kind"], crd["kind"])
          << ToJson(crd["metadata"]);
  });
}

TEST(CustomResources, TheCrdsOfTheBuiltinControllersAreAccepted) {
  ExpectCrdsAccepted("src/controllers");
}

TEST(CustomResources, TheCrdsOfOtherProjectsAreAccepted) {
  KSTAGE_NEEDS_CORPUS();
  ExpectCrdsAccepted(Corpus());
}

TEST(CustomResources, AValueThatHasBecomeInvalidMayStay) {
  ExpectSameTalk([](Talk& t) {
    const std::string group = "ratchet.example";
    t.Define(SpecFor(group, Yaml("{type: object, properties: {a: {type: string}, b: {type: "
                                 "integer}, c: {type: string}}}")));
    t("POST " + Things(group), Thing(group, Yaml("{a: long, b: 5}")));
    t.Quietly("PATCH " + kCrds + "/things." + group,
              Value::Object({{"spec", SpecFor(group, Yaml(R"({type: object, properties: {
        a: {type: string, maxLength: 1}, b: {type: integer, x-kubernetes-validations: [{rule: self < 3}]}, c: {type: string}}})"))}}));
    t.Until("POST " + Things(group) + "?dryRun=All", Thing(group, Yaml("{a: long}"), "b"),
            [](const Value& answer) { return answer["code"] == 422; });
    t("PATCH " + Things(group) + "/a", "{spec: {c: x}}");
    t("PATCH " + Things(group) + "/a", "{spec: {a: longer}}");
    t("PATCH " + Things(group) + "/a", "{spec: {b: 6}}");
  });
}

TEST(CustomResources, ColumnsAndSelectableFieldsFollowTheCrd) {
  ExpectSameTalk([](Talk& t) {
    const std::string group = "columns.example";
    t.Define(SpecFor(group,
                     Yaml("{type: object, x-kubernetes-preserve-unknown-fields: true, properties: "
                          "{colour: {type: string}}}"),
                     R"-(
      selectableFields: [{jsonPath: .spec.colour}]
      additionalPrinterColumns:
        - {name: Colour, type: string, jsonPath: .spec.colour}
        - {name: Count, type: integer, jsonPath: .spec.count, priority: 1}
        - {name: Wrong, type: integer, jsonPath: .spec.colour}
        - {name: List, type: string, jsonPath: .spec.parts}
        - {name: Ready, type: string, jsonPath: '.spec.parts[?(@.type=="Ready")].status'}
        - {name: First, type: string, jsonPath: '.spec.parts[*].type'}
        - {name: Dotted, type: string, jsonPath: '.spec.a\.b'}
        - {name: Since, type: date, jsonPath: .spec.since})-"));
    t("POST " + Things(group),
      Thing(group, Yaml("{colour: red, count: 2, a.b: c, since: '2001-01-01T00:00:00Z', parts: "
                        "[{type: A}, {type: Ready, status: 'True'}]}")));
    t("POST " + Things(group), Thing(group, Value::Object(), "b"));
    const Value table = t.Quietly("GET " + Things(group), {},
                                  {{"accept", "application/json;as=Table;v=v1;g=meta.k8s.io"}});
    for (const Value& row : table["rows"].items()) t.Note(row["cells"]);
    for (const Value& column : table["columnDefinitions"].items())
      t.Note(column.Without("description"));
    t.Note(t.Quietly("GET " + Things(group) + "?fieldSelector=spec.colour=red")["items"].size());
    t("GET " + Things(group) + "?fieldSelector=spec.count=2");
    t("GET " + Things(group), {}, {{"accept", "application/vnd.kubernetes.protobuf"}});
    t("PATCH " + Things(group) + "/a", "{}", kStrategicPatch);
  });
}

TEST(CustomResources, ACrdThatMakesNoSenseIsRefused) {
  ExpectSameTalk([](Talk& t) {
    const auto attempt = [&](const Value& spec, const char* name = "things.bad.example") {
      t("POST " + kCrds + "?dryRun=All",
        Value::Object({{"spec", spec}}).WithPath({"metadata", "name"}, name));
    };
    const Value schemas = Yaml(R"(
      - {type: object}
      - {}
      - {type: thing}
      - {type: array}
      - {type: array, items: {type: string}, uniqueItems: true}
      - {type: array, items: {type: object}, x-kubernetes-list-type: map}
      - {type: array, items: {type: object, properties: {k: {type: string}}}, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k]}
      - {type: array, items: {type: object}, x-kubernetes-list-type: set}
      - {type: string, x-kubernetes-list-type: set}
      - {type: object, properties: {a: {type: string}}, additionalProperties: {type: string}}
      - {type: string, pattern: '('}
      - {type: string, default: 1}
      - {type: string, enum: [a], default: b}
      - {type: object, default: {a: 1}}
      - {type: object, anyOf: [{type: object}]}
      - {type: object, anyOf: [{properties: {a: {minLength: 1}}}]}
      - {type: object, x-kubernetes-preserve-unknown-fields: false}
      - {$ref: '#/a'}
      - {type: integer, x-kubernetes-validations: [{rule: 'self >'}]}
      - {type: integer, x-kubernetes-validations: [{rule: ''}]}
      - {type: integer, x-kubernetes-validations: [{rule: 'other > 1'}]}
      - {type: object, properties: {a: {type: integer}}, x-kubernetes-validations: [{rule: 'self.b > 1'}]}
      - {type: array, items: {type: integer, x-kubernetes-validations: [{rule: 'self > oldSelf'}]}}
      - {type: integer, x-kubernetes-validations: [{rule: 'self > 1', optionalOldSelf: true}]}
      - {type: integer, default: 1, x-kubernetes-validations: [{rule: 'self > 1'}]}
      - {type: integer, x-kubernetes-validations: [{rule: 'self > 1', fieldPath: .a, reason: Odd, message: "a\nb"}]}
      - {type: object, oneOf: [{description: a}, {properties: {a: {default: 1}}}], not: {nullable: true}}
      - {x-kubernetes-int-or-string: true, allOf: [{anyOf: [{type: integer}, {type: string}]}]}
      - {x-kubernetes-int-or-string: true, anyOf: [{type: integer}]}
      - {x-kubernetes-int-or-string: true, x-kubernetes-preserve-unknown-fields: true}
      - {type: object, x-kubernetes-embedded-resource: true}
      - {type: string, x-kubernetes-map-type: atomic}
      - {type: array, items: {type: object, x-kubernetes-map-type: atomic}, x-kubernetes-list-type: set}
      - {type: array, items: {type: string, nullable: true}, x-kubernetes-list-type: set}
      - {type: object, x-kubernetes-preserve-unknown-fields: true, default: {a: 1}})");
    for (const Value& schema : schemas.items()) attempt(SpecFor("bad.example", schema));
    const Value sound = SpecFor("bad.example", schemas.at(0));
    const Value version = sound["versions"].at(0);
    attempt(sound, "other.bad.example");
    attempt(sound.With("group", "bad"), "things.bad");
    attempt(sound.With("group", "bad.k8s.io"), "things.bad.k8s.io");
    attempt(sound.With("scope", "Global"));
    attempt(sound.WithPath({"names", "kind"}, "a b"));
    attempt(sound.WithPath({"names", "shortNames"}, Yaml("[A]")));
    attempt(sound.With("versions", Value::Array()));
    attempt(sound.With("versions", Value::Array({version, version})));
    attempt(sound.With("conversion", Yaml("{strategy: Webhook}")));
    const Value changes = Yaml(
        R"([{storage: false}, {name: V_1}, {schema: null}, {subresources: {scale: {specReplicasPath: a, statusReplicasPath: .spec.a}}},
        {additionalPrinterColumns: [{name: a, type: thing, jsonPath: a}]}, {selectableFields: [{jsonPath: .spec.absent}]}])");
    for (const Value& change : changes.items())
      attempt(sound.With("versions",
                         Value::Array({version.With(change.keys()[0].str(), change.values()[0])})));
  });
}

}  // namespace
}  // namespace kstage::testing
