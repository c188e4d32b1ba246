// Colors, and text that shows in them on a terminal.
#include <charconv>
#include <cmath>

#include "base/text.h"
#include "function/row_function.h"
#include "type/color.h"
#include "type/value_text.h"

namespace rubato {
namespace {

using Text = std::string_view;

constexpr Text kReset = "\x1b[0m";

int64_t packed(int64_t red, int64_t green, int64_t blue) { return red << 16 | green << 8 | blue; }

// In single precision, as Trino's results depend on its rounding.
struct Hsb {
  float hue = 0;
  float saturation = 0;
  float brightness = 0;

  static Hsb of(int64_t color) {
    const float red = color >> 16 & 0xFF;
    const float green = color >> 8 & 0xFF;
    const float blue = color & 0xFF;
    const float most = std::max({red, green, blue});
    const float spread = most - std::min({red, green, blue});
    if (spread == 0) return {0, 0, most / 255};
    const auto lack = [&](float part) { return (most - part) / spread; };
    const float sixths = red == most     ? lack(blue) - lack(green)
                         : green == most ? 2 + lack(red) - lack(blue)
                                         : 4 + lack(green) - lack(red);
    return {sixths / 6 + (sixths < 0 ? 1 : 0), spread / most, most / 255};
  }

  int64_t rgb() const {
    const float sixths = (hue - std::floor(hue)) * 6;
    const float within = sixths - std::floor(sixths);
    const auto level = [&](float faded) {
      return static_cast<int64_t>(std::floor(brightness * (1 - saturation * faded) * 255 + 0.5F));
    };
    const int64_t full = level(0);
    const int64_t least = level(1);
    const int64_t falling = level(within);
    const int64_t rising = level(1 - within);
    const int64_t bySixth[] = {packed(full, rising, least), packed(falling, full, least),
                               packed(least, full, rising), packed(least, falling, full),
                               packed(rising, least, full), packed(full, least, falling)};
    return bySixth[static_cast<int>(sixths) % 6];
  }
};

int64_t between(CheckedCall& call, double fraction, int64_t low, int64_t high) {
  if (low < 0 || high < 0) {
    return call.fail(ErrorCode::kInvalidFunctionArgument, "{}Color not a valid RGB color",
                     low < 0 ? "low" : "high");
  }
  if (std::isnan(fraction)) return 0;
  const Hsb from = Hsb::of(low);
  const Hsb to = Hsb::of(high);
  const auto part = [&](float a, float b) {
    return static_cast<float>(std::clamp(fraction, 0.0, 1.0) * (b - a) + a);
  };
  return Hsb{part(from.hue, to.hue), part(from.saturation, to.saturation),
             part(from.brightness, to.brightness)}
      .rgb();
}

int64_t inRange(CheckedCall& call, double value, double lowValue, double highValue, int64_t low,
                int64_t high) {
  return between(call, (value - lowValue) / (highValue - lowValue), low, high);
}

int64_t fromParts(CheckedCall& call, int64_t red, int64_t green, int64_t blue) {
  for (const auto& [name, part] : {std::pair("red", red), {"green", green}, {"blue", blue}}) {
    if (part < 0 || part > 255)
      return call.fail(ErrorCode::kInvalidFunctionArgument, "{} must be between 0 and 255", name);
  }
  return packed(red, green, blue);
}

int64_t named(CheckedCall& call, Text name) {
  uint32_t digits = 0;
  if (name.size() == 4 && name[0] == '#' &&
      std::from_chars(name.data() + 1, name.data() + 4, digits, 16).ptr == name.data() + 4) {
    return packed(digits >> 8, digits >> 4 & 15, digits & 15) * 0x11;
  }
  const auto* found = std::ranges::find(kTerminalColors, asciiLower(name));
  if (found == kTerminalColors.end())
    return call.fail(ErrorCode::kInvalidFunctionArgument, "Invalid color: '{}'", name);
  return -1 - (found - kTerminalColors.begin());
}

// The nearest of the terminal's 6 x 6 x 6 colors.
std::string escapeFor(int64_t color) {
  const auto step = [&](int shift) { return (color >> shift & 0xFF) * 6 / 256; };
  return fmt::format("\x1b[38;5;{}m", color < 0 ? -1 - color : 16 + 36 * step(16) + 6 * step(8) + step(0));
}

Text renderText(Call& call, Text text, int64_t color) {
  return call.copy(fmt::format("{}{}{}", escapeFor(color), text, kReset));
}

Text renderInteger(Call& call, int64_t value, int64_t color) {
  return renderText(call, fmt::to_string(value), color);
}

Text renderDouble(Call& call, double value, int64_t color) {
  std::string& text = call.scratch();
  appendDoubleText(text, Type::doublePrecision(), value);
  return renderText(call, text, color);
}

Text renderBoolean(Call& call, bool value) {
  constexpr int64_t kRed = -2;
  constexpr int64_t kGreen = -3;
  return value ? renderText(call, "✓", kGreen) : renderText(call, "✗", kRed);
}

Text shadedBar(CheckedCall& call, double fraction, int64_t width, int64_t low, int64_t high) {
  constexpr int64_t kMaxWidth = 1 << 20;
  if (width > kMaxWidth)
    return call.fail(ErrorCode::kInvalidFunctionArgument, "A bar is at most {} wide", kMaxWidth);
  width = std::max<int64_t>(width, 0);
  const int64_t filled = fraction > 0 ? std::min(fraction, 1.0) * width : 0;
  std::string& bar = call.scratch();
  for (int64_t i = 0; i < filled; ++i) {
    bar += escapeFor(between(call, static_cast<float>(static_cast<double>(i) / (width - 1.0)), low, high));
    bar += "█";
  }
  return call.copy(bar.append(kReset).append(width - filled, ' '));
}

Text bar(CheckedCall& call, double fraction, int64_t width) {
  return shadedBar(call, fraction, width, packed(255, 0, 0), packed(0, 255, 0));
}

}  // namespace

void registerColorFunctions(FunctionRegistry& registry) {
  registry.scalar("color",
                  {"A color by its terminal name or as '#rgb', or part of the way from one color to another.",
                   "color('#f80')", "#ff8800"},
                  {{"(varchar) -> color", perRow<named>},
                   {"(double, color, color) -> color", perRow<between>},
                   {"(double, double, double, color, color) -> color", perRow<inRange>}});
  registry.scalar("rgb", {"The color with these parts, each from 0 to 255.", "rgb(1, 2, 255)", "#0102ff"},
                  {{"(bigint, bigint, bigint) -> color", perRow<fromParts>}});
  registry.scalar("render",
                  {"The value in a color, for a terminal; a boolean as a green tick or a red cross.",
                   "length(render(true))", "14"},
                  {{"(bigint, color) -> varchar(35)", perRow<renderInteger>},
                   {"(double, color) -> varchar(41)", perRow<renderDouble>},
                   {"(varchar(x), color) -> varchar(min(2147483647, x + 15))", perRow<renderText>},
                   {"(boolean) -> varchar(16)", perRow<renderBoolean>}});
  registry.scalar(
      "bar",
      {"A bar of a width for a terminal, filled to a fraction, from red to green or between two colors.",
       "length(bar(0, 3))", "7"},
      {{"(double, bigint) -> varchar", perRow<bar>},
       {"(double, bigint, color, color) -> varchar", perRow<shadedBar>}});
}

}  // namespace rubato
