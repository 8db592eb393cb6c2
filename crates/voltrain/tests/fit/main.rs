//! Fitting, against known systems and closed forms, and the model file.

mod awkward;
mod default;
mod file;
mod fixed;
mod systems;
