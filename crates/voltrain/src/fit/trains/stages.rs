//! The stages of the search for a train.

use super::cross_validation::Depth;
use super::steps::Knob;
use crate::fit::linear::DecayKnob;

#[derive(Debug, PartialEq)]
pub(super) struct Stage {
    pub name: &'static str,
    pub depth: Depth,
    /// Whether each fit continues from the trial that it is a neighbour of.
    pub continues: bool,
    /// How much of the budget may be spent by its end, with several folds and with one. A record short enough for
    /// several gains from an average, so it keeps work in hand for the restarts.
    pub budget_shares: (f64, f64),
    pub knobs: &'static [Knob],
}

pub(super) const LINEAR: Stage = Stage {
    name: "linear",
    depth: Depth { rows: usize::MAX, sweeps: 4 },
    continues: false,
    budget_shares: (f64::INFINITY, f64::INFINITY),
    knobs: &[],
};

/// From scratch each time, on part of the rows, so that a neighbour gains nothing from extra sweeps.
pub(super) const SCREEN: Stage = Stage {
    name: "screen",
    depth: Depth { rows: 16_000, sweeps: 3 },
    continues: false,
    budget_shares: (0.3, 0.3),
    knobs: &[
        Knob::Ridge,
        Knob::Order,
        Knob::Focus,
        Knob::Spread,
        Knob::Decay(DecayKnob::Time),
        Knob::Decay(DecayKnob::Smoothness),
    ],
};

/// The first of the screening, which the other family measures itself against.
pub(super) const SCOUT: Stage = Stage { name: "scout", budget_shares: (0.1, 0.03), knobs: &[], ..SCREEN };

pub(super) const GROW: Stage = Stage {
    name: "grow",
    depth: Depth { rows: usize::MAX, sweeps: 4 },
    continues: true,
    budget_shares: (0.7, 1.0),
    knobs: &[Knob::Response, Knob::Features, Knob::Order, Knob::Rank, Knob::Ridge, Knob::Memory],
};

/// The best structure, and its neighbours along the knobs, from other starts and to convergence.
pub(super) const RESTART: Stage = Stage {
    name: "restart",
    depth: Depth { rows: usize::MAX, sweeps: 8 },
    continues: false,
    budget_shares: (1.0, 1.0),
    knobs: &[Knob::Order, Knob::Rank],
};
