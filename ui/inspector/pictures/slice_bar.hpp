#pragma once

#include "inspector/pictures/image_view.hpp"

class QComboBox;
class QLineEdit;
class QSlider;

namespace bufscope::ui {

/// Chooses the image's slice, by moving the cursor there, and the lane of a heat map. Hidden if there is no choice.
class SliceBar : public QWidget {
    Q_OBJECT
public:
    SliceBar(Inspection& inspection, const ImageView& image);

private:
    void follow();
    void choose(std::uint64_t slice);
    void choose_typed();
    std::uint64_t slices_per_step() const;

    Inspection& inspection_;
    const ImageView& image_;
    QWidget* slices_;
    QLineEdit* place_;
    QSlider* slider_;
    QComboBox* lane_;
};

} // namespace bufscope::ui
