#pragma once

#include "session/kernel/model/source_syntax.hpp"
#include "session/model/session.hpp"

#include <filesystem>

namespace bufscope::ui {

/// A kernel as it stands in an editor.
struct KernelDraft {
    std::string name, file, entry, options, device, text;
    Language language = Language::opencl;
    std::filesystem::path folder = "."; ///< Where its includes are looked for.

    friend bool operator==(const KernelDraft&, const KernelDraft&) = default;
};

/// The live row before `end` that built the kernel of this name, or the latest kernel if the name is empty.
std::optional<int> kernel_row(const Log& log, std::string_view name, int end);
/// The latest live row that simulated what this row built.
std::optional<int> simulation_row(const Log& log, int built_row);

/// Builds and simulates a draft. Once it has a simulation, it repeats that shortly after each edit of the code.
class LiveKernel : public QObject {
    Q_OBJECT
public:
    LiveKernel(Session& session, QObject* parent);

    void edit(KernelDraft draft);
    void set_following(bool following);
    /// Builds even what is built, since an included file may have changed, and repeats the simulation if there is one.
    void build();
    /// Builds the draft first if the worker does not have it.
    void when_built(const std::function<void()>& then);
    /// Repeats the simulation with another value of one option. An empty value removes the option.
    void simulate_with(const std::string& option, const std::string& value);

    /// Says that the draft is what this `kernel` command built.
    void adopt(const Command& build);
    /// Whether that is what the draft is, or was when it was last built.
    bool has_built(const Command& build) const { return built_ && built_->command == build; }
    /// Takes a simulation of what was last built.
    void take_simulation(const LogEntry& entry);
    void forget_simulation();

    const KernelDraft& draft() const { return draft_; }
    const SourceOutline& outline() const { return outline_; }
    /// The `kernel` command for the draft. Throws what is wrong with its words or its includes.
    Command command() const;
    const std::shared_ptr<const Simulation>& simulation() const { return simulation_; }
    /// The `simulate` command that gave it.
    const Command& simulated_by() const { return simulated_by_; }
    /// The simulation is of other code than the draft's.
    bool stale() const { return simulation_ && simulated_ != essence(); }
    bool working() const { return working_; }
    /// Why the last build or simulation gave nothing. An edit of the code clears it.
    const QString& problem() const { return problem_; }
    /// In a few words: why the simulation is stale, or why it could not be repeated.
    QString status() const;

    /// The first error of the last build's log, with its line in the draft, or with 0 if it is in another file.
    std::pair<int, QString> first_error(const QString& build_log) const;

signals:
    /// `asked` is false for a build that only followed an edit.
    void build_ended(const bufscope::Result& result, bool asked);
    void simulation_changed();
    void status_changed();

private:
    struct Built {
        Command command;
        KernelDraft essence;
    };

    /// The draft without what cannot change a verdict: its comments, and the name of its file.
    KernelDraft essence() const;
    bool is_built() const;
    void follow_edit();
    void build(bool asked, const std::function<void()>& then);
    void simulate(Command command, bool asked);
    void send(const Command& command, bool asked, const Session::Reply& reply);

    Session& session_;
    KernelDraft draft_, simulated_;
    SourceOutline outline_;
    std::optional<Built> built_;
    std::shared_ptr<const Simulation> simulation_;
    Command simulated_by_;
    QString problem_;
    bool renumbered_ = false; ///< The last build had #line directives, and so names its files.
    bool following_ = true, working_ = false;
    std::function<void()> next_; ///< What the user asked for during other work.
    QTimer pause_;
};

} // namespace bufscope::ui
