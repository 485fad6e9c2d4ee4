#include "base/unicode.h"

#include <gtest/gtest.h>

namespace kstage {
namespace {

TEST(Unicode, EachStrayByteReadsAsOneReplacement) {
  EXPECT_EQ(DecodeUtf8("é\xe2\x82z\xed\xa0\x80\xc0\x80"),
            U"é\uFFFD\uFFFDz\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD");
  EXPECT_EQ(EncodeUtf8(U"😀\xD800\x110000"), "😀\uFFFD\uFFFD");
}

TEST(Unicode, ACutSplitsNoCharacter) {
  const std::vector<std::string_view> starts{"", "a", "a", "aé", "aé", "aé", "aé", "aé😀", "aé😀"};
  for (size_t size = 0; size < starts.size(); ++size)
    EXPECT_EQ(Truncated("aé😀", size), starts[size]);
}

TEST(Unicode, CaseFollowsTheSimpleMapping) {
  EXPECT_EQ(ToUpper(U'é'), U'É');
  EXPECT_EQ(ToUpper(U'ß'), U'ß');
  EXPECT_EQ(ToLower(U'Σ'), U'σ');
  EXPECT_TRUE(IsLetter(U'語'));
  EXPECT_FALSE(IsLetter(U'٣'));
  EXPECT_FALSE(IsPrintable(0xA0));
}

TEST(Unicode, Utf16IsReadInEitherByteOrder) {
  using namespace std::string_literals;
  EXPECT_EQ(ToUtf8("\xff\xfez\0\x3d\xd8\x00\xde"s).value(), "z😀");
  EXPECT_EQ(ToUtf8("\xfe\xff\0z\xd8\x3d\xde\x00"s).value(), "z😀");
  EXPECT_EQ(ToUtf8("\xff\xfez\0\x3d\xd8z\0"s).error().message, "invalid UTF-16 at byte 4");
}

}  // namespace
}  // namespace kstage
