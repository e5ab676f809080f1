#include "buffer/buffer_page.hpp"

#include "buffer/cell_editor.hpp"
#include "buffer/legend.hpp"
#include "buffer/model/patcher.hpp"
#include "core/text.hpp"
#include "core/values.hpp"
#include "devices/device_model.hpp"
#include "session/strings.hpp"

#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QPushButton>
#include <QToolButton>
#include <QVBoxLayout>

namespace bufscope::ui {

BufferPage::BufferPage(Session& session, const BufferInfo& buffer, QWidget* parent)
    : Page(parent), session_(session), contents_(new Contents(session, buffer, this)), grid_(new ByteGrid(*contents_)),
      type_(new QComboBox), place_(new QLineEdit), state_(new Notice), look_(state_->add_button("Look anyway")),
      mistake_(new Notice), summary_(new Caption) {
    state_->setObjectName("view_state");
    mistake_->setObjectName("view_mistake");
    auto* footer = new QHBoxLayout;
    footer->setContentsMargins(8, 3, 8, 3);
    footer->addWidget(summary_, 1);
    footer->addWidget(new Legend);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addLayout(make_controls());
    layout->addWidget(grid_, 1);
    layout->addWidget(state_);
    layout->addWidget(mistake_);
    layout->addLayout(footer);
    setFocusProxy(grid_);
    add_grid_actions();

    auto* editor = new CellEditor(*grid_, *contents_);
    auto* patcher = new Patcher(session, buffer.name, this);
    connect(editor, &CellEditor::entered, patcher, &Patcher::patch);
    connect(editor, &CellEditor::mistaken, mistake_, &Notice::complain);
    connect(patcher, &Patcher::refused, mistake_, &Notice::complain);
    connect(patcher, &Patcher::written, this, [this] { contents_->look(false); });
    connect(look_, &QPushButton::clicked, this, [this] { contents_->look(true); });
    connect(contents_, &Contents::changed, this, &BufferPage::update_state);
    connect(contents_, &Contents::replaced, this, &BufferPage::follow_buffer);
    connect(grid_, &ByteGrid::selection_changed, this, [this] {
        mistake_->clear();
        update_state();
    });
    follow_buffer();
}

BufferPage::~BufferPage() {
    // The grid and its editor look at the contents until they are gone.
    delete grid_;
}

QLayout* BufferPage::make_controls() {
    auto* panes = new QComboBox;
    panes->setAccessibleName("Columns");
    panes->addItems({"Hex and values", "Hex", "Values"});
    connect(panes, &QComboBox::currentIndexChanged, this, [this](int at) { grid_->set_panes(static_cast<Panes>(at)); });

    type_->setAccessibleName("Show as type");
    type_->setToolTip("The type to show the bytes as. The buffer keeps its own.");
    type_->addItems(to_qt(type_names()));
    connect(type_, &QComboBox::currentTextChanged, this,
            [this](const QString& name) { grid_->set_type(Type::parse(name.toStdString())); });

    place_->setAccessibleName("Go to");
    place_->setPlaceholderText("Go to: 17, 4KiB or 2:8");
    place_->setToolTip("An index, coordinates, a byte offset with a unit, or a range to select (Ctrl+G)");
    connect(place_, &QLineEdit::returnPressed, this, &BufferPage::go_to);

    const auto button = [](const QString& icon, const QString& text, const QString& tip) {
        auto* made = new QToolButton;
        made->setIcon(line_icon(icon));
        made->setText(text);
        made->setAccessibleName(text);
        made->setToolTip(tip);
        made->setAutoRaise(true);
        made->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        return made;
    };
    QToolButton* freeze =
        button("freeze", "Freeze", "Stop reading this buffer, since looking can change an experiment");
    freeze->setCheckable(true);
    connect(freeze, &QToolButton::toggled, contents_, &Contents::set_frozen);
    QToolButton* refresh = button("refresh", "Refresh", "Read the bytes on screen again (F5)");
    refresh->setShortcut(Qt::Key_F5);
    connect(refresh, &QToolButton::clicked, this, [this] { contents_->look(false); });

    auto* controls = new QHBoxLayout;
    controls->setContentsMargins(6, 4, 6, 4);
    controls->setSpacing(6);
    controls->addWidget(panes);
    controls->addWidget(type_);
    controls->addWidget(place_, 2);
    controls->addStretch(1);
    controls->addWidget(freeze);
    controls->addWidget(refresh);
    return controls;
}

void BufferPage::add_grid_actions() {
    grid_->setContextMenuPolicy(Qt::ActionsContextMenu);
    grid_->addAction("&Edit", grid_, [this] { emit grid_->edit_requested({}); });
    grid_->addAction("Copy as &text", QKeySequence::Copy, this, &BufferPage::copy_selection)
        ->setShortcutContext(Qt::WidgetShortcut);
    grid_->addAction(QString())->setSeparator(true);
    for (const std::string op : {"write", "read", "map", "fill", "copy", "view"}) {
        grid_->addAction('&' + capitalised(to_qt(op)) + "…", this, [this, op] { emit form_requested({op}); });
    }
}

void BufferPage::follow_buffer() {
    const Type type = contents_->buffer().type;
    if (std::exchange(own_type_, type) != type) {
        const QString name = to_qt(type.name());
        if (type_->findText(name) < 0) {
            type_->addItem(name);
        }
        type_->setCurrentText(name);
    }
    update_state();
}

std::string BufferPage::selected_range() const {
    return range_text(contents_->buffer(), grid_->view().selection);
}

void BufferPage::ask_where_to_go() {
    place_->setFocus();
    place_->selectAll();
}

void BufferPage::go_to() {
    try {
        grid_->select(resolve_place(contents_->buffer(), place_->text().remove(' ').toStdString()));
        grid_->setFocus();
    } catch (const Error& error) {
        mistake_->complain(failure_text({.code = error.code(), .message = error.what()}));
    }
}

void BufferPage::copy_selection() {
    constexpr std::uint64_t max_copied_bytes = 256 << 10;
    const GridView view = grid_->view();
    const BufferInfo buffer = contents_->buffer();
    const std::uint64_t step = view.layout.cell_bytes(view.pane);
    const ByteSpan chosen = view.selection.empty() ? view.cell_span(view.pane, view.cursor) : view.selection;
    const ByteSpan span{view.cell_span(view.pane, chosen.start).start, view.cell_span(view.pane, chosen.end - 1).end};
    const auto copy = [=](std::span<const std::byte> bytes) {
        QStringList cells;
        for (; bytes.size() >= step; bytes = bytes.subspan(step)) {
            const auto cell = bytes.first(step);
            cells.push_back(to_qt(view.pane == Pane::hex ? to_hex(cell) : lane_text(buffer, view.type.scalar, cell)));
        }
        QApplication::clipboard()->setText(cells.join(' '));
    };
    if (span.size() > max_copied_bytes) {
        mistake_->complain(to_qt("The selection has " + format_bytes(span.size()) + ", but at most " +
                                 format_bytes(max_copied_bytes) + " can be copied as text."));
    } else if (const auto shown = contents_->bytes(span); !shown.empty()) {
        copy(shown);
    } else if (contents_->frozen()) {
        mistake_->complain("The view is frozen, so only bytes that it has already read can be copied.");
    } else {
        session_.peek({buffer.name, span.start, span.size()}, this, [this, copy](const Peek& peek) {
            mistake_->complain(to_qt(peek.reason));
            if (peek.reason.empty()) {
                copy(peek.bytes);
            }
        });
    }
}

void BufferPage::update_state() {
    const BufferInfo& buffer = contents_->buffer();
    const bool refused = !contents_->reason().empty() && session_.ready();
    look_->setVisible(refused && contents_->forceable());
    if (refused) {
        state_->inform("Not read. " + to_qt(contents_->reason()));
    } else if (contents_->frozen()) {
        state_->inform(session_.measuring() ? "Frozen while measuring, so that looking does not change the result."
                                            : "Frozen: these are the bytes as they were last read.");
    } else {
        state_->clear();
    }
    const GridView& view = grid_->view();
    summary_->setText(view.selection.empty()
                          ? extent_text(buffer) + to_qt(" · " + format_bytes(buffer.bytes()) + " · " + buffer.device)
                          : to_qt(selected_range() + " · " + format_bytes(view.selection.size()) + " selected"));
    grid_->setAccessibleDescription(summary_->text() + ": " + cell_text(*contents_, view, view.pane, view.cursor));
}

} // namespace bufscope::ui
