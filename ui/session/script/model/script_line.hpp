// One line of a script, as an editor sees it.
#pragma once

#include "language/result.hpp"

#include <QString>

namespace bufscope::ui {

struct Token {
    enum class Sort { command, new_name, name, option, keyword, value, text, comment };

    int start = 0;
    int length = 0;
    Sort sort = Sort::name;
};

/// Any line has tokens, however unfinished it is.
std::vector<Token> tokens_of(const QString& line);
/// The word that a complaint about the line quotes, or else all of its words.
Token culprit_of(const QString& line, const Failure& flaw);
/// Adds the name that the line makes, if any, so that later lines can complete it before anything has run.
void declare_names(const QString& line, Inventory& names);

} // namespace bufscope::ui
