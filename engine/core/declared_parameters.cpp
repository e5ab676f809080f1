#include "core/declared_parameters.hpp"

#include "core/build_options.hpp"
#include "core/source_tokens.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace bufscope {
namespace {

using TokenTexts = std::vector<std::string>;

TokenTexts texts_of(std::string_view source) {
    TokenTexts texts;
    for (SourceToken& token : source_tokens(source)) {
        texts.push_back(std::move(token.text));
    }
    return texts;
}

int bracket_step(const std::string& token) {
    return token == "(" || token == "[" || token == "<" ? 1 : token == ")" || token == "]" || token == ">" ? -1 : 0;
}

/// The items of a list, which commas separate outside brackets.
std::vector<TokenTexts> list_items(std::span<const std::string> tokens) {
    std::vector<TokenTexts> items(tokens.empty() ? 0 : 1);
    int depth = 0;
    for (const std::string& token : tokens) {
        depth += bracket_step(token);
        if (depth == 0 && token == ",") {
            items.emplace_back();
        } else {
            items.back().push_back(token);
        }
    }
    return items;
}

/// The index of the bracket that closes the one at `open`, or the size if none does.
std::size_t closing_bracket(const TokenTexts& tokens, std::size_t open) {
    int depth = 0;
    while (open < tokens.size() && (depth += bracket_step(tokens[open])) > 0) {
        ++open;
    }
    return open;
}

std::string spelling_of(std::span<const std::string> tokens) {
    std::string text;
    for (const std::string& token : tokens) {
        text += (!text.empty() && is_identifier(token) && text.back() != ':' ? " " : "") + token;
    }
    return text;
}

class DeclarationReader {
public:
    DeclarationReader(std::string_view source, std::span<const std::string> options, Language language)
        : language_(language) {
        std::set<std::string> undefined;
        for (SourceToken& token : source_tokens(source)) {
            const TokenTexts& words = token.directive;
            if (words.size() > 1 && words[0] == "define") {
                const bool takes_arguments = token.rest.starts_with(words[1] + "(");
                define(macros_, words[1],
                       takes_arguments ? Meaning() : Meaning(TokenTexts(words.begin() + 2, words.end())));
            } else if (words.size() > 1 && words[0] == "undef") {
                undefined.insert(words[1]);
            }
            tokens_.push_back(std::move(token.text));
        }
        read_type_names();
        // A macro's one definition may be in a branch that is skipped, if its name means something without it.
        for (auto& [name, meaning] : macros_) {
            static const std::set<std::string> keywords{"const", "constant", "global", "local"};
            if (builtin_type(name, language) || aliases_.contains(name) || structs_.contains(name) ||
                keywords.contains(name.substr(name.starts_with("__") ? 2 : 0))) {
                meaning.reset();
            }
        }
        for (const std::string& option : joined_options(options)) {
            if (const std::size_t equals = option.find('='); option.starts_with("-D") && equals != std::string::npos) {
                macros_[option.substr(2, equals - 2)] = texts_of(option.substr(equals + 1));
            }
        }
        for (const std::string& name : undefined) {
            macros_[name].reset();
        }
    }

    KernelParameters parameters_of(std::string_view entry) {
        const std::optional<std::size_t> name = find_definition(entry);
        if (!name) {
            return std::nullopt;
        }
        bind_template(*name, texts_of(entry.substr(std::min(entry.find('<'), entry.size()))));
        TokenTexts list;
        expand(between(*name + 1, closing_bracket(tokens_, *name + 1)), list, 0);
        std::vector<KernelParameter> parameters;
        for (TokenTexts& item : list == TokenTexts{"void"} ? std::vector<TokenTexts>{} : list_items(list)) {
            const std::optional<KernelParameter> parameter = parameter_of(std::move(item));
            if (!parameter) {
                return std::nullopt;
            }
            parameters.push_back(*parameter);
        }
        return expansions_ > max_expansions ? std::nullopt : std::optional(parameters);
    }

    bool has_dynamic_shared(std::string_view entry) const {
        const std::optional<std::size_t> name = find_definition(entry);
        int depth = 1;
        // After a directive, the compiler may skip anything.
        for (std::size_t i = name ? closing_bracket(tokens_, *name + 1) + 2 : tokens_.size();
             depth > 0 && i + 1 < tokens_.size() && tokens_[i] != "#"; ++i) {
            depth += tokens_[i] == "{" ? 1 : tokens_[i] == "}" ? -1 : 0;
            if (depth == 1 && tokens_[i] == "extern" && tokens_[i + 1] == "__shared__") {
                return true;
            }
        }
        return false;
    }

private:
    /// Empty if the name has several.
    using Meaning = std::optional<TokenTexts>;

    static constexpr int max_depth = 16, max_expansions = 10000;

    static void define(std::map<std::string, Meaning>& names, const std::string& name, const Meaning& meaning) {
        if (const auto [found, added] = names.try_emplace(name, meaning); !added && found->second != meaning) {
            found->second.reset();
        }
    }

    std::span<const std::string> between(std::size_t before, std::size_t after) const {
        return std::span(tokens_).subspan(before + 1, after - before - 1);
    }

    void read_type_names() {
        std::vector<std::size_t> starts{0}; // Of the unfinished statement, for each open brace.
        for (std::size_t i = 0; i < tokens_.size(); ++i) {
            const std::string& token = tokens_[i];
            if (token == "{") {
                if (i >= 2 && (tokens_[i - 2] == "struct" || tokens_[i - 2] == "union")) {
                    structs_.insert(tokens_[i - 1]);
                }
                starts.push_back(i + 1);
            } else if (token == "}" && starts.size() > 1) {
                starts.pop_back();
            } else if (token == "typedef" || token == "using") {
                starts.back() = i;
            } else if (token == ";") {
                read_alias(std::exchange(starts.back(), i + 1), i);
            }
        }
    }

    void read_alias(std::size_t start, std::size_t end) {
        if (end < start + 3) {
            return;
        }
        const std::span<const std::string> words = between(start, end);
        if (tokens_[start] == "using" && words[1] == "=") {
            define(aliases_, words[0], TokenTexts(words.begin() + 2, words.end()));
        } else if (tokens_[start] == "typedef" && tokens_[end - 2] == "}" && words[0] != "enum") {
            define(aliases_, words.back(), TokenTexts{"struct", words.back()});
        } else if (tokens_[start] == "typedef") {
            define(aliases_, words.back(), TokenTexts(words.begin(), words.end() - 1));
        }
    }

    /// The index of the function's name, if just one definition can be meant.
    std::optional<std::size_t> find_definition(std::string_view entry) const {
        TokenTexts path = texts_of(entry.substr(0, entry.find('<')));
        std::erase(path, ":");
        std::vector<std::size_t> anywhere, in_scope;
        TokenTexts scopes; // One for each open brace: a namespace's name, or nothing.
        for (std::size_t i = 0; !path.empty() && i + 1 < tokens_.size(); ++i) {
            if (tokens_[i] == "{") {
                scopes.push_back(i >= 2 && tokens_[i - 2] == "namespace" ? tokens_[i - 1] : "");
            } else if (tokens_[i] == "}" && !scopes.empty()) {
                scopes.pop_back();
            } else if (tokens_[i] == path.back() && tokens_[i + 1] == "(") {
                const std::size_t close = closing_bracket(tokens_, i + 1);
                if (close + 1 < tokens_.size() && tokens_[close + 1] == "{") {
                    TokenTexts its_path = scopes;
                    std::erase(its_path, "");
                    its_path.push_back(path.back());
                    (its_path == path ? in_scope : anywhere).push_back(i);
                }
                i = close;
            }
        }
        const std::vector<std::size_t>& found = in_scope.empty() ? anywhere : in_scope;
        return found.size() == 1 ? std::optional(found[0]) : std::nullopt;
    }

    /// `arguments` are those of the entry, with their angle brackets.
    void bind_template(std::size_t name, const TokenTexts& arguments) {
        std::size_t start = name;
        while (start > 0 && tokens_[start] != "template" && tokens_[start] != ";" && tokens_[start] != "}") {
            --start;
        }
        if (tokens_[start] != "template" || arguments.size() < 2) {
            return;
        }
        const std::vector<TokenTexts> given = list_items(std::span(arguments).subspan(1, arguments.size() - 2));
        const std::vector<TokenTexts> wanted = list_items(between(start + 1, closing_bracket(tokens_, start + 1)));
        for (std::size_t i = 0; i < wanted.size(); ++i) {
            if (wanted[i].size() > 1 && (wanted[i][0] == "typename" || wanted[i][0] == "class")) {
                aliases_[wanted[i][1]] = i < given.size() ? Meaning(given[i]) : Meaning();
            }
        }
    }

    void expand(std::span<const std::string> tokens, TokenTexts& into, int depth) {
        for (const std::string& token : tokens) {
            const auto macro = macros_.find(token);
            if (macro != macros_.end() && macro->second && depth < max_depth && ++expansions_ <= max_expansions) {
                expand(*macro->second, into, depth + 1);
            } else {
                into.push_back(token);
            }
        }
    }

    std::optional<KernelParameter> parameter_of(TokenTexts words) {
        words.erase(std::ranges::find(words, "="), words.end());
        for (auto at = words.begin(); (at = std::ranges::find(words, "__attribute__")) != words.end();) {
            const std::size_t close = closing_bracket(words, static_cast<std::size_t>(at - words.begin()) + 1);
            words.erase(at, words.begin() + static_cast<std::ptrdiff_t>(std::min(close + 1, words.size())));
        }
        // A directive, a pack or a macro with arguments could hide any number of parameters.
        for (std::size_t i = 0; i < words.size(); ++i) {
            if (words[i] == "#" || words[i] == "." || (i > 0 && words[i] == "(" && macros_.contains(words[i - 1]))) {
                return std::nullopt;
            }
        }
        auto after_name = std::ranges::find(words, "[");
        after_name -= after_name != words.begin() && after_name[-1] == ")" ? 1 : 0;
        std::string name;
        if (after_name - words.begin() > 1 && is_identifier(after_name[-1]) &&
            !builtin_type(after_name[-1], language_)) {
            name = after_name[-1];
            words.erase(after_name - 1);
        }
        if (words.empty() || macros_.contains(name) || (name.empty() && macros_.contains(words.back()))) {
            return std::nullopt;
        }
        KernelParameter parameter = with_type(words, 0);
        parameter.name = name;
        return parameter;
    }

    KernelParameter with_type(const TokenTexts& words, int depth) {
        using Form = KernelParameter::Form;
        KernelParameter parameter = parameter_of_type(spelling_of(words), language_);
        const std::string base = base_type_name(parameter);
        const bool is_pointer = parameter.form == Form::pointer || parameter.form == Form::local;
        KernelParameter meant{.form = structs_.contains(base) || base.starts_with("struct ") ? Form::structure
                                                                                             : Form::unknown};
        if (std::ranges::any_of(words, [&](const std::string& word) { return macros_.contains(word); })) {
            // In OpenCL C, the macro may be the address space.
            return {"",
                    parameter.declared,
                    is_pointer && base.find(' ') == std::string::npos ? parameter.form : Form::unknown,
                    {},
                    {},
                    parameter.read_only};
        }
        if (const auto alias = aliases_.find(base); alias != aliases_.end() && alias->second && depth < max_depth) {
            TokenTexts expanded;
            expand(*alias->second, expanded, 0);
            meant = with_type(expanded, depth + 1);
        } else if (parameter.form != Form::structure && alias == aliases_.end()) {
            return parameter;
        }
        if (is_pointer) {
            parameter.type = meant.form == Form::value ? meant.type : std::nullopt;
            return parameter;
        }
        meant.declared = parameter.declared;
        return meant;
    }

    const Language language_;
    TokenTexts tokens_;
    std::map<std::string, Meaning> macros_, aliases_;
    std::set<std::string> structs_;
    int expansions_ = 0;
};

} // namespace

KernelParameters declared_parameters(std::string_view source, std::string_view entry,
                                     std::span<const std::string> options, Language language) {
    return DeclarationReader(source, options, language).parameters_of(entry);
}

bool declares_dynamic_shared(std::string_view source, std::string_view entry) {
    return DeclarationReader(source, {}, Language::cuda).has_dynamic_shared(entry);
}

} // namespace bufscope
