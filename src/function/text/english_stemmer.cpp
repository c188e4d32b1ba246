// Porter's second algorithm. A y that acts as a consonant is written Y on the way.
#include "function/text/stemmers.h"

namespace rubato {
namespace {

using Letters = std::u32string_view;

constexpr std::pair<Letters, Letters> kIrregular[] = {
    {U"skis", U"ski"},    {U"skies", U"sky"},  {U"dying", U"die"},    {U"lying", U"lie"},
    {U"tying", U"tie"},   {U"idly", U"idl"},   {U"gently", U"gentl"}, {U"ugly", U"ugli"},
    {U"early", U"earli"}, {U"only", U"onli"},  {U"singly", U"singl"}, {U"sky", U"sky"},
    {U"news", U"news"},   {U"howe", U"howe"},  {U"atlas", U"atlas"},  {U"cosmos", U"cosmos"},
    {U"bias", U"bias"},   {U"andes", U"andes"}};
constexpr Letters kStemsAlready[] = {U"inning",  U"outing",  U"canning", U"herring",
                                     U"earring", U"proceed", U"exceed",  U"succeed"};

class EnglishWord : StemmedWord {
 public:
  explicit EnglishWord(std::u32string& text) : StemmedWord(text, U"aeiouy") {}

  void stem() {
    if (text_[0] == U'\'') text_.erase(0, 1);
    bool marked = false;
    for (size_t i = 0; i < text_.size(); ++i) {
      if (text_[i] != U'y' || (i > 0 && !isVowel(i - 1))) continue;
      text_[i] = U'Y';
      marked = true;
    }
    first_ = regionAfter(0);
    for (const Letters prefix : {U"gener", U"commun", U"arsen"}) {
      if (text_.starts_with(prefix)) first_ = prefix.size();
    }
    second_ = regionAfter(first_);
    dropPlural();
    if (std::ranges::count(kStemsAlready, text_) == 0) {
      dropTense();
      if (find(U"y Y", 2) && !isVowel(start() - 1)) replace(0, U"i");
      shortenCompound();
      shortenDerived();
      dropDerived();
      dropFinalLetter();
    }
    if (marked) std::ranges::replace(text_, U'Y', U'y');
  }

 private:
  bool endsShortSyllable(size_t end) const {
    if (end < 2 || isVowel(end - 1) || !isVowel(end - 2)) return false;
    return end == 2 || (!isVowel(end - 3) && !isOneOf(text_[end - 1], U"wxY"));
  }

  void dropPlural() {
    if (find(U"' 's 's'")) replace(0);
    if (find(U"sses")) {
      replace(0, U"ss");
    } else if (find(U"ied ies")) {
      replace(0, start() > 1 ? U"i" : U"ie");
    } else if (!find(U"us ss") && find(U"s", 1) && hasVowelBefore(start() - 1)) {
      replace(0);
    }
  }

  void dropTense() {
    if (find(U"eed eedly")) {
      replace(first_, U"ee");
    } else if (find(U"ed edly ing ingly") && hasVowelBefore(start())) {
      replace(0);
      if (find(U"bb dd ff gg mm nn pp rr tt")) {
        text_.pop_back();
      } else if (find(U"at bl iz") || (text_.size() == first_ && endsShortSyllable(first_))) {
        text_ += U'e';
      }
    }
  }

  void shortenCompound() {
    static constexpr Letters kFrom[] = {U"li",
                                        U"ogi",
                                        U"tional",
                                        U"enci",
                                        U"anci",
                                        U"abli",
                                        U"entli",
                                        U"izer ization",
                                        U"ational ation ator",
                                        U"alism aliti alli",
                                        U"fulness fulli",
                                        U"ousli ousness",
                                        U"iveness iviti",
                                        U"biliti bli",
                                        U"lessli"};
    static constexpr Letters kTo[] = {U"",    U"og", U"tion", U"ence", U"ance", U"able", U"ent", U"ize",
                                      U"ate", U"al", U"ful",  U"ous",  U"ive",  U"ble",  U"less"};
    const size_t rule = findAmong(kFrom);
    if (rule == std::size(kFrom) || (rule == 0 && !follows(U"cdeghkmnrt")) || (rule == 1 && !follows(U"l")))
      return;
    replace(first_, kTo[rule]);
  }

  void shortenDerived() {
    static constexpr Letters kFrom[] = {U"ative",   U"ful ness", U"tional",
                                        U"ational", U"alize",    U"icate iciti ical"};
    static constexpr Letters kTo[] = {U"", U"", U"tion", U"ate", U"al", U"ic"};
    const size_t rule = findAmong(kFrom);
    if (rule < std::size(kFrom)) replace(rule == 0 ? second_ : first_, kTo[rule]);
  }

  void dropDerived() {
    if (find(U"al ance ence er ic able ible ant ement ment ent ism ate iti ous ive ize") ||
        (find(U"ion") && follows(U"st"))) {
      replace(second_);
    }
  }

  void dropFinalLetter() {
    if (find(U"e")) {
      replace(endsShortSyllable(start()) ? second_ : first_);
    } else if (find(U"l") && follows(U"l")) {
      replace(second_);
    }
  }

  // Where the regions R1 and R2 start.
  size_t first_ = 0;
  size_t second_ = 0;
};

}  // namespace

void stemEnglish(std::u32string& word) {
  for (const auto& [form, stem] : kIrregular) {
    if (word != form) continue;
    word = stem;
    return;
  }
  if (word.size() > 2) EnglishWord(word).stem();
}

}  // namespace rubato
