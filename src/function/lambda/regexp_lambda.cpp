// regexp_replace with a lambda: all matches of a batch are found first, and the lambda is called on them at
// once.
#include "function/lambda/callable.h"
#include "function/nested/nested_vectors.h"
#include "function/regexp/regexp.h"
#include "function/row_function.h"

namespace rubato {
namespace {

// The matches in the rows of a batch.
struct Matches {
  struct Span {
    uint32_t begin;
    uint32_t end;
  };

  PodVector<Span> spans;
  PodVector<uint32_t> owners;
  // For each match, its groups.
  PodVector<ElementRange> ranges;
  PodVector<StringView> groups;
  PodVector<uint8_t> unmatchedGroups;

  void add(uint32_t row, const Regexp& regexp) {
    spans.push_back({static_cast<uint32_t>(regexp.begin()), static_cast<uint32_t>(regexp.end())});
    owners.push_back(row);
    ranges.push_back({checkedElementCount(groups.size()), static_cast<uint32_t>(regexp.groupCount())});
    for (size_t i = 1; i <= regexp.groupCount(); ++i) {
      const std::optional<std::string_view> group = regexp.group(i);
      groups.push_back(group ? StringView::fromPadded(group->data(), group->size()) : StringView{});
      unmatchedGroups.push_back(!group);
    }
  }

  VectorPtr releaseGroups(const VectorPtr& texts) {
    const uint32_t count = checkedElementCount(groups.size());
    MutableVectorPtr elements = Vector::flat(Type::varchar(), count, groups.release());
    if (count > 0 && std::memchr(unmatchedGroups.data(), 1, count))
      elements->setNulls(unmatchedGroups.release());
    elements->retain(texts);
    MutableVectorPtr arrays = Vector::flat(Type::array(Type::varchar()), spans.size(), ranges.release());
    arrays->setChildren({elements});
    return arrays;
  }
};

class ReplacingKernel final : public ScalarKernel {
 public:
  explicit ReplacingKernel(Callable& lambda) : lambda_(lambda) {}

  VectorPtr apply(std::span<const VectorPtr> arguments, uint32_t rows, RowErrors& errors) override {
    const Vector& texts = *arguments[0];
    MutableVectorPtr out = Vector::flat(Type::varchar(), rows);
    Matches matches;
    for (uint32_t row = 0; row < rows; ++row) {
      out->mutableValues<StringView>()[row] = texts.at<StringView>(row);
      if (texts.isNull(row) || arguments[1]->isNull(row)) {
        out->mutableNulls()[row] = 1;
      } else if (Regexp* regexp = patterns_.get(arguments[1]->at<StringView>(row).view())) {
        for (bool found = regexp->find(texts.at<StringView>(row).view()); found; found = regexp->findNext()) {
          matches.add(row, *regexp);
        }
      } else {
        errors.add(row, patterns_.error());
      }
    }
    out->retain(arguments[0]);
    const BufferPtr owners = matches.owners.release();
    const VectorPtr replacements =
        lambda_.call({matches.releaseGroups(arguments[0])}, owners, matches.spans.size(), errors);
    replace(matches, owners->as<uint32_t>(), *replacements, *out);
    return out;
  }

 private:
  // `texts` is changed in place.
  static void replace(const Matches& matches, const uint32_t* owners, const Vector& replacements,
                      Vector& texts) {
    StringArena strings;
    std::string result;
    for (uint32_t match = 0; match < replacements.size();) {
      const uint32_t row = owners[match];
      StringView& text = texts.mutableValues<StringView>()[row];
      result.clear();
      size_t copied = 0;
      for (; match < replacements.size() && owners[match] == row; ++match) {
        if (replacements.isNull(match)) texts.mutableNulls()[row] = 1;
        result += text.view().substr(copied, matches.spans[match].begin - copied);
        result += replacements.values<StringView>()[match].view();
        copied = matches.spans[match].end;
        if (result.size() > Call::kMaxStringBytes) {
          fail(ErrorCode::kInvalidFunctionArgument, "The result of regexp_replace is longer than {} bytes",
               Call::kMaxStringBytes);
        }
      }
      result += text.view().substr(copied);
      text = strings.add(result);
    }
    texts.retain(strings.blocks());
  }

  Callable& lambda_;
  RegexpCache patterns_;
};

void replacing(ScalarFunction& function) {
  function.makeLambdaKernel = [](std::span<Callable* const> lambdas) {
    return std::make_unique<ReplacingKernel>(*lambdas[0]);
  };
}

}  // namespace

void registerRegexpLambda(FunctionRegistry& registry) {
  registry.scalar("regexp_replace",
                  {"Replaces each match with the lambda's result for an array of its groups.",
                   R"(regexp_replace('new york', '(\w)(\w*)', x -> upper(x[1]) || x[2]))", "New York"},
                  {{"(varchar, varchar, function(array(varchar),varchar)) -> varchar", replacing}});
}

}  // namespace rubato
