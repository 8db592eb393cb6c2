//! Fitting, against known systems and closed forms.

mod awkward;
mod cost;
mod damage;
mod default;
mod families;
mod fixed;
mod outputs;
mod systems;
