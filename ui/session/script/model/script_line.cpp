#include "session/script/model/script_line.hpp"

#include "core/text.hpp"
#include "language/op.hpp"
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

void declare_names(const QString& line, Inventory& names) {
    Op op;
    try {
        if (std::optional<Command> command = parse_command(line.toStdString())) {
            op = std::move(*command);
        }
    } catch (const Error&) {
        return; // The editor marks that line.
    }
    for (const Effects::Mention& mention : op.effects.mentions) {
        if (mention.use != Use::makes || op.command.expected_error) {
            continue;
        }
        const std::string& name = mention.range.name;
        if (mention.role == Role::buffer) {
            const bool maps = op.description->arguments.front().names == Parameter::Names::mappings;
            names.buffers.push_back(
                {.name = name, .role = maps ? BufferInfo::Role::mapping : BufferInfo::Role::buffer});
        } else {
            (mention.role == Role::queue   ? names.queues
             : mention.role == Role::gate  ? names.gates
             : mention.role == Role::event ? names.events
                                           : names.kernels)
                .push_back({.name = name});
        }
    }
}

} // namespace bufscope::ui
