//! The constants that steer the search. Those of a single move are beside it.

use voltrain_statespace::Prior;

/// A way to cut the records into windows.
#[derive(Debug, Clone, Copy)]
pub struct Rung {
    /// The most rows in a window.
    pub window: usize,
    /// The most rows in all.
    pub rows: usize,
}

/// Scores are logarithms of mean squares, so a difference of 0.1 is about 5% of the error.
#[derive(Debug, Clone)]
pub struct Tuning {
    /// Starts race on the first, and a winner settles on the second.
    pub rungs: [Rung; 2],
    /// The same for outputs that wander, as an integrator's does.
    pub wandering_rungs: [Rung; 3],
    /// Outputs wander if they stay alike for this share of the longest record, or of a window of the second rung.
    pub wandering: f64,
    /// So they do if the best linear model has a mode that dies away only this many times in a record.
    pub lingering: f64,

    /// The steps of each round of a race, after which the best third goes on.
    pub race: [usize; 2],
    /// The steps that a winner is refined for, and twice those on each higher rung.
    pub steps: usize,
    /// The steps without each fold.
    pub fold_steps: usize,
    /// The steps on all rows.
    pub refit_steps: usize,
    /// Steps that gain less than this share end a refinement.
    pub tolerance: f64,
    /// No refinement takes more than this share of the budget: of a linear model, on which all others build, and of
    /// one with branches.
    pub largest_share: [f64; 2],
    pub prior: Prior,
    /// The rows of each window for the posterior of a model whose integrator comes last.
    pub posterior_window: usize,

    /// What a weight adds to the score, times the number of independent errors, if the search never saw the folds.
    pub price: f64,
    /// The same if it did, and chose the minimum from which each fold's fit starts.
    pub price_when_seen: f64,
    /// What a weight adds however long the record is.
    pub least_price: f64,
    /// A state costs as much as this many more weights.
    pub state_price: f64,
    /// A mode that dies away k times in a record is poorly known, and adds this over k.
    pub slowness_price: f64,
    /// What a sum of the inputs adds if it runs on while they are zero. A record with one mean input hardly shows that.
    pub clock_price: f64,
    /// On loud or held-out inputs, a model has run away at this many times the ceiling for made-up ones.
    pub loud_ceiling: f64,
    /// Errors count as at least this many independent ones.
    pub fewest_errors: f64,

    /// The horizons of the subspace starts.
    pub horizons: [usize; 5],
    /// Models with more states have a block-diagonal A.
    pub most_dense: usize,
    /// The orders that are tried above that.
    pub large_orders: [usize; 10],
    /// A move among so many states is dear, so a search that such a model leads gets this many times the budget.
    pub modal_budget: f64,
    /// The starts of a new branch.
    pub branch_starts: usize,
    /// The knots of a new branch.
    pub knots: usize,
    pub most_knots: usize,
    pub most_branches: usize,

    /// How many lineages advance in each round, the last for all later rounds.
    pub widths: [usize; 4],
    /// A move that lowers the score by this much has succeeded.
    pub success: f64,
    /// A lineage that has tried every move and is this far behind the best is given up.
    pub margin: f64,
    /// The search ends once it has gone this many times as long without success as it took to get there.
    pub patience: f64,
    /// The same where branches help and the errors still have structure: on a short record, where finding the best
    /// minimum takes luck, and on a long one.
    pub long_patience: [f64; 2],

    /// The trials that are compared on made-up inputs.
    pub jury: usize,
    /// The most eligible trials, on a short record and on a long one.
    pub members: [usize; 2],
    /// Trials are eligible within this of the best score, plus the second over the root of the independent errors.
    pub doubt: [f64; 2],
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            rungs: [Rung { window: 1024, rows: 4096 }, Rung { window: 4096, rows: 16_384 }],
            wandering_rungs: [
                Rung { window: 256, rows: 4096 },
                Rung { window: 2048, rows: 16_384 },
                Rung { window: 65_536, rows: 32_768 },
            ],
            wandering: 0.1,
            lingering: 3.0,

            race: [4, 8],
            steps: 30,
            fold_steps: 5,
            refit_steps: 20,
            tolerance: 2e-3,
            largest_share: [0.4, 0.06],
            prior: Prior { bending: 1.0, gains: 3.0, first_state: 0.1 },
            posterior_window: 128,

            price: 1.0,
            price_when_seen: 4.0,
            least_price: 3e-4,
            state_price: 5.0,
            slowness_price: 3.0,
            clock_price: 0.3,
            loud_ceiling: 3.0,
            fewest_errors: 50.0,

            horizons: [2, 8, 20, 60, 150],
            most_dense: 8,
            large_orders: [10, 14, 18, 22, 26, 30, 36, 42, 50, 60],
            modal_budget: 1.6,
            branch_starts: 6,
            knots: 6,
            most_knots: 40,
            most_branches: 10,

            widths: [usize::MAX, 4, 4, 2],
            success: 0.03,
            margin: 0.7,
            patience: 0.7,
            long_patience: [2.5, 1.6],

            jury: 12,
            members: [8, 4],
            doubt: [0.05, 5.0],
        }
    }
}
