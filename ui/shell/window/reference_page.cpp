#include "shell/window/reference_page.hpp"

#include "common/labels.hpp"
#include "common/theme.hpp"
#include "common/widgets.hpp"
#include "language/description.hpp"
#include "session/model/strings.hpp"
#include "session/model/vocabulary.hpp"

#include <QRegularExpression>

namespace bufscope::ui {
namespace {

QString code_html(const std::string& text) {
    return "<span style='font-family:\"" + fixed_font().family() + "\"'>" + to_qt(text).toHtmlEscaped() + "</span>";
}

QString help_html(const std::string& help) {
    static const QRegularExpression quoted("`([^`]*)`");
    return to_qt(help).toHtmlEscaped().replace(quoted, "<i>\\1</i>");
}

QString command_html(const Description& command) {
    QString html = "<p style='margin:12px 0 2px'><b>" + code_html(command.usage()) + "</b><br>" +
                   help_html(command.help) + "</p><table style='margin-left:14px' cellspacing='0' cellpadding='1'>";
    const auto add_row = [&](const QString& left, const QString& right) {
        html += "<tr><td width='100'>" + left + "</td><td>" + right + "</td></tr>";
    };
    for (const bool is_option : {false, true}) {
        for (const Parameter& parameter : is_option ? command.options : command.arguments) {
            const QString choices = parameter.choices.empty() ? "" : " (" + to_qt(parameter.choices).join(", ") + ")";
            add_row(code_html(parameter.name + (is_option ? "=" : "")), help_html(parameter.help) + choices);
        }
    }
    add_row("Example", code_html(command.example));
    return html + "</table>";
}

} // namespace

ReferencePage::ReferencePage(QWidget* parent) : Page(parent) {
    QString html = "<p>A range is " + code_html("a") + ", " + code_html("a[2:4]") + ", " + code_html("a[3:]") + " or " +
                   code_html("a[4GiB:+16]") + ". A bare number counts elements, and one with a unit counts bytes.</p>";
    for (const Prefix& prefix : prefixes) {
        html += "<p>" + code_html(prefix.usage) + ' ' + help_html(prefix.help) + "</p>";
    }
    std::string group;
    for (const Description& command : descriptions()) {
        if (std::exchange(group, command.group) != command.group) {
            html += "<h2>" + to_qt(group).toHtmlEscaped() + "</h2>";
        }
        html += command_html(command);
    }
    auto* text = new RichText("Command reference", 14);
    text->show_markup(html);
    setLayout(vbox({text}, {}, -1));
    setFocusProxy(text);
}

} // namespace bufscope::ui
