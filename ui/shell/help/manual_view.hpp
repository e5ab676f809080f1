#pragma once

#include <QTextBrowser>

namespace bufscope::ui {

/// One of the embedded pages, or empty. `path` is from the project's root, as in "docs/window.md".
QString manual_text(const QString& path);
/// The README, then the other pages in the order of its table.
QStringList manual_pages();

/// Shows the embedded manual. It reads no file and fetches nothing.
class ManualView : public QTextBrowser {
    Q_OBJECT
public:
    explicit ManualView(QWidget* parent = nullptr);

    /// A link from the project's root, as in "docs/window.md#keys". False if there is no such page or heading.
    bool open(const QUrl& link);
    /// -1 is back, and 1 forward.
    bool can_go(int step) const;
    void go(int step);
    QString path() const { return visits_.value(visit_).path; }

signals:
    void moved();

protected:
    QVariant loadResource(int type, const QUrl& name) override;
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    /// The place is a block of text and some pixels more, so that it outlasts a change of width.
    struct Visit {
        QString path;
        int position = 0;
        int offset = 0;
    };

    void follow(const QUrl& link);
    void load();
    void arrange();
    void note_place();

    QList<Visit> visits_;
    qsizetype visit_ = -1;
    int picture_room_ = 0;
    bool arranging_ = false;
};

} // namespace bufscope::ui
