#include "connector/tpch/columns.h"

#include <fmt/compile.h>

#include <array>
#include <numeric>

#include "connector/tpch/text_pool.h"
#include "vector/string_arena.h"

namespace rubato::tpch {
namespace {

// No row is further than this from the one before it.
constexpr size_t kMaxSlotGap = 15;

// A vector of what write(row, text) appends to an empty string.
template <typename Write>
VectorPtr writeStrings(const Type& type, size_t rows, Write write) {
  const auto result = Vector::flat(type, rows);
  StringArena arena;
  std::string text;
  for (size_t row = 0; row < rows; ++row) {
    text.clear();
    write(row, text);
    result->mutableValues<StringView>()[row] = arena.add(text);
  }
  result->retain(arena.blocks());
  return result;
}

// A column of what write(stream, text) appends, given each row's stream.
template <typename Write>
GeneratedColumn textColumn(std::string name, int32_t length, uint32_t seed, uint32_t draws, Write write) {
  const Type type = Type::varchar(length);
  return {{std::move(name), type}, {}, [=](const Slots& slots) {
            std::vector<Random> streams = streamsAt(slots, seed, draws);
            return writeStrings(type, slots.size(),
                                [&](size_t row, std::string& text) { write(streams[row], text); });
          }};
}

double fromHundredths(int64_t number) { return static_cast<double>(number) / 100; }

Value numberValue(const Type& type, int64_t number) {
  return type.isFloating() ? Value::ofDouble(type, fromHundredths(number)) : Value::ofInteger(type, number);
}

}  // namespace

std::vector<Random> streamsAt(const Slots& slots, uint32_t seed, uint32_t drawsPerSlot) {
  std::array<uint32_t, kMaxSlotGap + 1> strides{};
  for (size_t gap = 0; gap < strides.size(); ++gap) strides[gap] = Random::stride(gap * drawsPerSlot);
  std::vector<Random> streams(slots.size());
  Random stream(seed);
  int64_t at = slots.front();
  stream.skip(Random::stride(at * drawsPerSlot));
  for (size_t row = 0; row < slots.size(); ++row) {
    stream.skip(strides[slots[row] - at]);
    at = slots[row];
    streams[row] = stream;
  }
  return streams;
}

Numbers Uniform::operator()(const Slots& slots) const {
  std::vector<Random> streams = streamsAt(slots, seed, 1);
  Numbers numbers(slots.size());
  for (size_t row = 0; row < slots.size(); ++row) numbers[row] = streams[row].between(low, high);
  return numbers;
}

GeneratedColumn numberColumn(std::string name, const Type& type, Spread spread, NumberSource source) {
  return {
      {std::move(name), type},
      {numberValue(type, spread.min), numberValue(type, spread.max), static_cast<double>(spread.distinct)},
      [type, source = std::move(source)](const Slots& slots) {
        const Numbers numbers = source(slots);
        auto result = Vector::flat(type, numbers.size());
        if (type.isFloating()) {
          std::ranges::transform(numbers, result->mutableValues<double>(), fromHundredths);
        } else {
          std::ranges::copy(numbers, result->mutableValues<int64_t>());
        }
        return result;
      }};
}

GeneratedColumn numberColumn(std::string name, const Type& type, Uniform source) {
  return numberColumn(std::move(name), type, {source.low, source.high}, source);
}

GeneratedColumn wordColumn(std::string name, int32_t length, const Words& words, NumberSource positions) {
  const Type type = Type::varchar(length);
  VectorPtr base =
      writeStrings(type, words.size(), [&](size_t row, std::string& text) { text = words[row]; });
  const auto [min, max] = std::ranges::minmax_element(words);
  return {{std::move(name), type},
          {Value::ofString(type, *min), Value::ofString(type, *max), static_cast<double>(words.size())},
          [base = std::move(base), positions = std::move(positions)](const Slots& slots) {
            const BufferPtr indices = makeBuffer(slots.size() * sizeof(uint32_t));
            std::ranges::copy(positions(slots), indices->as<uint32_t>());
            return Vector::dictionary(base, indices, slots.size());
          }};
}

GeneratedColumn wordColumn(std::string name, int32_t length, const Words& words, uint32_t seed) {
  return wordColumn(std::move(name), length, words, Uniform{seed, 0, std::ssize(words) - 1});
}

GeneratedColumn labelColumn(std::string name, int32_t length, std::string_view prefix, int64_t distinct,
                            NumberSource source) {
  const Type type = Type::varchar(length);
  return {{std::move(name), type},
          {.distinctValues = static_cast<double>(distinct)},
          [type, prefix = std::string(prefix), source = std::move(source)](const Slots& slots) {
            const Numbers numbers = source(slots);
            return writeStrings(type, numbers.size(), [&](size_t row, std::string& text) {
              fmt::format_to(std::back_inserter(text), FMT_COMPILE("{}#{:09}"), prefix, numbers[row]);
            });
          }};
}

GeneratedColumn addressColumn(uint32_t seed) {
  return textColumn("address", 40, seed, 9, [](Random& stream, std::string& text) {
    constexpr std::string_view kAlphabet = "0123456789abcdefghijklmnopqrstuvwxyz ABCDEFGHIJKLMNOPQRSTUVWXYZ,";
    const size_t length = stream.between(10, 40);
    // A draw gives five characters. The original generator's range overflows, which negates it.
    for (uint64_t bits = 0; text.size() < length; bits /= kAlphabet.size()) {
      if (text.size() % 5 == 0) bits = -stream.between(0, std::numeric_limits<int32_t>::max());
      text += kAlphabet[bits % kAlphabet.size()];
    }
  });
}

GeneratedColumn phoneColumn(uint32_t seed, Uniform nation) {
  const Type type = Type::varchar(15);
  return {{"phone", type}, {}, [=](const Slots& slots) {
            const Numbers nations = nation(slots);
            std::vector<Random> streams = streamsAt(slots, seed, 3);
            return writeStrings(type, slots.size(), [&](size_t row, std::string& text) {
              const int64_t area = streams[row].between(100, 999);
              const int64_t exchange = streams[row].between(100, 999);
              const int64_t line = streams[row].between(1000, 9999);
              fmt::format_to(std::back_inserter(text), FMT_COMPILE("{}-{}-{}-{}"), nations[row] + 10, area,
                             exchange, line);
            });
          }};
}

GeneratedColumn partNameColumn(const Words& colors) {
  return textColumn("name", 55, 709314158, colors.size(), [colors](Random& stream, std::string& text) {
    // The first five of a shuffle.
    std::array<uint8_t, 128> order{};
    std::iota(order.begin(), order.end(), 0);
    for (int64_t i = 0; i < 5; ++i) {
      std::swap(order[i], order[stream.between(i, std::ssize(colors) - 1)]);
      text.append(i > 0 ? " " : "").append(colors[order[i]]);
    }
  });
}

GeneratedColumn commentColumn(int32_t length, uint32_t seed, int32_t averageLength) {
  const Type type = Type::varchar(length);
  const int64_t shortest = averageLength * 2 / 5;
  const int64_t longest = averageLength * 8 / 5;
  return {{"comment", type}, {}, [=](const Slots& slots) {
            auto result = Vector::flat(type, slots.size());
            auto* out = result->mutableValues<StringView>();
            for (Random& stream : streamsAt(slots, seed, 2)) {
              const char* text = poolText(stream.between(0, kTextPoolBytes - longest));
              *out++ = StringView::fromPadded(text, stream.between(shortest, longest));
            }
            return result;
          }};
}

GeneratedColumn withCustomerReviews(GeneratedColumn comments) {
  comments.generate = [plain = comments.generate](const Slots& slots) {
    const VectorPtr original = plain(slots);
    const Numbers lots = Uniform{202794285, 1, 10'000}(slots);
    const Numbers moods = Uniform{753643799, 0, 100}(slots);
    std::vector<Random> gaps = streamsAt(slots, 263032577, 1);
    std::vector<Random> starts = streamsAt(slots, 715851524, 1);
    return writeStrings(original->type(), slots.size(), [&](size_t row, std::string& text) {
      text = original->at<StringView>(row).view();
      if (lots[row] > 10) return;
      constexpr std::string_view kSubject = "Customer ";
      const std::string_view verdict = moods[row] < 50 ? "Complaints" : "Recommends";
      const int64_t spare = std::ssize(text) - std::ssize(kSubject) - std::ssize(verdict);
      const int64_t gap = gaps[row].between(0, spare);
      const int64_t start = starts[row].between(0, spare - gap);
      text.replace(start, kSubject.size(), kSubject);
      text.replace(start + kSubject.size() + gap, verdict.size(), verdict);
    });
  };
  return comments;
}

}  // namespace rubato::tpch
