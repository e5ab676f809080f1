#include "session/script/model/script_line.hpp"

#include "core/text.hpp"
#include "language/description.hpp"
#include "session/model/vocabulary.hpp"

#include <QRegularExpression>

#include <algorithm>

namespace bufscope::ui {
namespace {

const Description* description_of(const QString& word) {
    const auto found = std::ranges::find(descriptions(), word.toLower().toStdString(), &Description::op);
    return found != descriptions().end() ? &*found : nullptr;
}

Token::Sort token_sort(const Parameter* parameter) {
    switch (parameter != nullptr ? parameter->role : Role::range) {
    case Role::new_name:
        return Token::Sort::new_name;
    case Role::type:
    case Role::device:
    case Role::kind:
    case Role::choice:
        return Token::Sort::keyword;
    case Role::amount:
    case Role::values:
    case Role::number:
        return Token::Sort::value;
    case Role::file:
    case Role::text:
        return Token::Sort::text;
    default:
        return Token::Sort::name;
    }
}

/// Gives each word of a line its sort, from the left.
class WordSorter {
public:
    Token::Sort option(const QString& key) {
        after_option_ = true;
        option_ = nullptr;
        if (command_ != nullptr) {
            const auto found = std::ranges::find(command_->options, key.toLower().toStdString(), &Parameter::name);
            option_ = found != command_->options.end() ? &*found : nullptr;
        }
        return Token::Sort::option;
    }

    Token::Sort word(const QString& text) {
        if (std::exchange(after_option_, false)) {
            return token_sort(option_);
        }
        if (std::exchange(wants_code_, false)) {
            return Token::Sort::keyword;
        }
        if (!named_) {
            const QString lower = text.toLower();
            wants_code_ = lower == "expect-error";
            named_ = std::ranges::none_of(prefixes, [&](const Prefix& prefix) { return lower == prefix.name; });
            command_ = description_of(lower);
            return !named_ || command_ != nullptr || lower == "bufscope" ? Token::Sort::command : Token::Sort::name;
        }
        if (command_ == nullptr || command_->arguments.empty()) {
            return Token::Sort::name;
        }
        return token_sort(&command_->arguments[std::min(position_++, command_->arguments.size() - 1)]);
    }

private:
    const Description* command_ = nullptr;
    const Parameter* option_ = nullptr;
    std::size_t position_ = 0;
    bool named_ = false, wants_code_ = false, after_option_ = false;
};

} // namespace

std::vector<Token> tokens_of(const QString& line) {
    // A comment, a quotation, or a word that may be an option's key. It splits where `split_words` does.
    static const QRegularExpression word(R"re((#.*)|("(?:[^"\\]++|\\.?)*+"?|'[^']*+'?))re"
                                         R"re(|((?:\[[^\]#=]*+|,[ \t]*+|[^ \t#=])++)([ \t]*+=)?)re");
    std::vector<Token> tokens;
    WordSorter sorter;
    for (const QRegularExpressionMatch& match : word.globalMatch(line)) {
        const Token::Sort sort = match.capturedLength(1) > 0   ? Token::Sort::comment
                                 : match.capturedLength(4) > 0 ? sorter.option(match.captured(3))
                                                               : sorter.word(match.captured());
        tokens.push_back({static_cast<int>(match.capturedStart()), static_cast<int>(match.capturedLength()), sort});
    }
    return tokens;
}

Token culprit_of(const QString& line, const Failure& flaw) {
    std::vector<Token> words = tokens_of(line);
    std::erase_if(words, [](const Token& token) { return token.sort == Token::Sort::comment; });
    if (words.empty()) {
        return {0, static_cast<int>(line.size())};
    }
    // What a message quotes after a semicolon is a suggestion.
    const std::string complaint = flaw.message.substr(0, flaw.message.find(';'));
    for (const Token& word : words) {
        const QString text = line.mid(word.start, word.length).section('=', 0, 0).trimmed();
        if (complaint.find(quote(text.toStdString())) != std::string::npos) {
            return word;
        }
    }
    return {words.front().start, words.back().start + words.back().length - words.front().start};
}

void declare_name(const QString& line, Inventory& names) {
    if (line.contains("event", Qt::CaseInsensitive)) {
        static const QRegularExpression event(R"(^[^#]*\sevent\s*=\s*(?!none\b)(\w+))",
                                              QRegularExpression::CaseInsensitiveOption);
        if (const QRegularExpressionMatch match = event.match(line); match.hasMatch()) {
            names.events.push_back({.name = match.captured(1).toStdString()});
        }
    }
    static const QRegularExpression start(R"(^\s*(?:expect-race\s+)?(?:unchecked\s+)?([\w-]+)\s+(\w+))");
    const QRegularExpressionMatch match = start.match(line);
    const Description* command = match.hasMatch() ? description_of(match.captured(1)) : nullptr;
    if (command == nullptr || command->arguments.empty() || command->arguments.front().role != Role::new_name) {
        return;
    }
    const std::string name = match.captured(2).toStdString();
    const std::string& op = command->op;
    if (op == "queue" || op == "gate" || op == "kernel") {
        (op == "queue" ? names.queues : op == "gate" ? names.gates : names.kernels).push_back({.name = name});
    } else {
        names.buffers.push_back(
            {.name = name, .role = op == "map" ? BufferInfo::Role::mapping : BufferInfo::Role::buffer});
    }
}

} // namespace bufscope::ui
