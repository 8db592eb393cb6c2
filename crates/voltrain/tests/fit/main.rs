//! Fitting, against known systems and closed forms.

mod awkward;
mod damage;
mod default;
mod families;
mod fixed;
mod systems;
