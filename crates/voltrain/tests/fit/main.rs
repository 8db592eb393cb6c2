//! Fitting, against known systems and closed forms.

mod awkward;
mod default;
mod fixed;
mod systems;
