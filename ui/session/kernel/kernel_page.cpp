#include "session/kernel/kernel_page.hpp"

#include "apis/api.hpp"
#include "common/passing_layout.hpp"
#include "common/theme.hpp"
#include "common/widgets.hpp"
#include "language/script.hpp"
#include "session/model/strings.hpp"
#include "session/model/vocabulary.hpp"

#include <QComboBox>
#include <QLineEdit>
#include <QPushButton>
#include <QRegularExpression>
#include <QSplitter>

namespace bufscope::ui {

KernelPage::KernelPage(Session& session, const QString& path, QWidget* parent)
    : EditorPage("kernel", path, parent), session_(session),
      kept_bytes_(path.isEmpty() ? "" : read_kernel_source(path.toStdString(), ".")),
      name_(new QLineEdit(unused_name(session.inventory(), "k"))), entry_(new QLineEdit("scale")),
      device_(new QComboBox), build_(new QPushButton(line_icon("kernel"), "Build")),
      launch_(new QPushButton(line_icon("run"), "Launch…")), source_(new CodeView), build_log_(new QPlainTextEdit),
      notice_(new Notice), showing_starter_(path.isEmpty()) {
    notice_->setObjectName("kernel_notice");
    name_->setAccessibleName("Kernel name");
    entry_->setAccessibleName("Entry point");
    entry_->setMinimumWidth(4 * fontMetrics().height());
    device_->setAccessibleName("Device to build for");
    device_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    build_->setToolTip("Build the kernel (Ctrl+Return)");
    launch_->setEnabled(false);
    source_->setAccessibleName("Kernel source");
    source_->dim_comments("//");
    build_log_->setAccessibleName("Build log");
    build_log_->setPlaceholderText("The build log appears here.");
    build_log_->setReadOnly(true);
    build_log_->setFont(scaled_font(fixed_font(), 0.92));
    build_log_->setFrameShape(QFrame::NoFrame);

    QHBoxLayout* controls = hbox({plain_label("Name"),
                                  {name_, 1},
                                  plain_label("Entry"),
                                  {entry_, 2},
                                  plain_label("On"),
                                  device_,
                                  build_,
                                  launch_,
                                  make_save_button(),
                                  new EnlargeButton},
                                 {8, 4, 6, 4}, 6);
    auto* halves = new QSplitter;
    halves->addWidget(source_);
    halves->addWidget(build_log_);
    halves->setSizes({650, 350});
    setLayout(vbox({controls, {halves, 1}, notice_}));
    setFocusProxy(source_);

    connect(device_, &QComboBox::currentTextChanged, this, &KernelPage::follow_device);
    connect(build_, &QPushButton::clicked, this, &KernelPage::run);
    connect(launch_, &QPushButton::clicked, this, &KernelPage::request_launch);
    connect(source_, &CodeView::undoAvailable, this,
            [this](bool edited) { showing_starter_ = showing_starter_ && !edited; });
    // A file from the command line opens before the devices are known.
    connect(&session, &Session::state_changed, this, &KernelPage::list_devices);
    connect(source_, &CodeView::textChanged, this, &KernelPage::name_tab);
    show_text(kept_bytes_);
    static const QRegularExpression first_kernel(R"((?:kernel|__global__)\s+void\s+(\w+))");
    if (const auto found = first_kernel.match(kept_text_); found.hasMatch()) {
        entry_->setText(found.captured(1));
    }
    list_devices();
}

void KernelPage::list_devices() {
    QStringList ids;
    for (const DeviceInfo& listed : session_.catalog().devices) {
        ids.push_back(to_qt(listed.id));
    }
    if (ids != std::exchange(listed_, ids)) {
        launch_->setEnabled(false);
        device_->clear();
        device_->addItems(ids);
        device_->setCurrentText(to_qt(session_.inventory().current_device));
    }
}

const DeviceInfo* KernelPage::device() const {
    return session_.device(device_->currentText().toStdString());
}

void KernelPage::follow_device() {
    if (device() == nullptr) {
        return;
    }
    if (showing_starter_ && path().isEmpty() && !has_unsaved_work()) {
        show_text(std::string(api_of(*device()).language.starter));
    }
    const Ability& ability = device()->user_kernels;
    notice_->inform(ability.available ? QString() : to_qt(device()->id + " cannot build kernels: " + ability.reason));
}

void KernelPage::show_text(std::string bytes) {
    kept_bytes_ = std::move(bytes);
    // Latin-1 keeps every byte of a file that is not UTF-8.
    latin1_ = to_qt(kept_bytes_).toStdString() != kept_bytes_;
    source_->setPlainText(latin1_ ? QString::fromLatin1(kept_bytes_.c_str()) : to_qt(kept_bytes_));
    kept_text_ = source_->document()->toRawText();
    name_tab();
}

bool KernelPage::has_unsaved_work() const {
    return source_->document()->toRawText() != kept_text_;
}

std::string KernelPage::text() const {
    if (!has_unsaved_work()) {
        return kept_bytes_;
    }
    QString edited = source_->document()->toRawText().replace(QChar::LineSeparator, QChar::ParagraphSeparator);
    edited.replace(QChar::ParagraphSeparator, kept_bytes_.find("\r\n") != std::string::npos ? "\r\n" : "\n");
    return latin1_ && QString::fromLatin1(edited.toLatin1()) == edited ? edited.toLatin1().toStdString()
                                                                       : edited.toStdString();
}

EditorPage::FileType KernelPage::file_type() const {
    const bool cuda = path().isEmpty() ? text().find("__global__") != std::string::npos : path().endsWith(".cu");
    return {{cuda ? "Kernels (*.cu *.cl)" : "Kernels (*.cl *.cu)"}, entry_->text().trimmed() + (cuda ? ".cu" : ".cl")};
}

void KernelPage::mark_saved() {
    kept_bytes_ = text();
    kept_text_ = source_->document()->toRawText();
    notice_->inform("Saved " + path());
}

bool KernelPage::run() {
    if (device() == nullptr || !build_->isEnabled()) {
        return true;
    }
    const std::string name = name_->text().trimmed().toStdString();
    const std::string file = path().isEmpty() || has_unsaved_work() ? inline_kernel : title().toStdString();
    const Command command{
        "kernel", {name, file, entry_->text().trimmed().toStdString()}, {{"on", device()->id}, {"source", text()}}};
    if (notice_->attempt([&] { parse_command(to_text(command)); })) {
        build(command);
    }
    return true;
}

void KernelPage::build(const Command& command) {
    build_->setEnabled(false);
    launch_->setEnabled(false);
    notice_->inform("Building…");
    session_.run(command, this, [this](const Result& result) { show_result(result); });
}

void KernelPage::show_result(const Result& result) {
    build_->setEnabled(true);
    launch_->setEnabled(result.ok());
    const QString log = to_qt(result.build_log).trimmed();
    build_log_->setPlainText(log.isEmpty() && result.ok() ? "The compiler had nothing to say." : log);
    // Clang writes "file:3:14:", and NVRTC "file(3):".
    static const QRegularExpression position(R"(:(\d+):\d+:|\((\d+)\):)");
    const auto found = position.match(result.ok() ? QString() : log);
    source_->mark_line((found.captured(1) + found.captured(2)).toInt(), true);
    if (result.error) {
        // The message goes on to quote the log.
        const QString first_line = failure_text(*result.error).section('\n', 0, 0);
        notice_->complain(first_line.endsWith(':') ? first_line + " see the build log" : first_line);
    } else {
        notice_->inform(has_unsaved_work() ? "✓ Built, but not saved. Ctrl+S saves the kernel." : "✓ Built.");
    }
}

void KernelPage::request_launch() {
    Command start{"launch", {name_->text().trimmed().toStdString()}};
    const std::vector<BufferInfo>& buffers = session_.inventory().buffers;
    const auto suits = [this](const BufferInfo& buffer) {
        return to_qt(buffer.device) == device_->currentText() && buffer.type == type_of<float>;
    };
    const auto buffer = std::find_if(buffers.rbegin(), buffers.rend(), suits);
    if (showing_starter_ && buffer != buffers.rend()) {
        start.arguments.push_back(buffer->name + " f32:2");
        start.set_option("global", std::to_string(buffer->count()));
    }
    emit form_requested(start);
}

} // namespace bufscope::ui
