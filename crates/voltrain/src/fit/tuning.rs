//! The constants of the default fit.

/// Declares [`Tuning`] in groups, each field beside its value in [`TUNING`].
macro_rules! tuning {
    ($($group:ident: $type:ident { $($(#[$doc:meta])* $name:ident: $field:ty = $value:expr,)+ })+) => {
        pub(super) struct Tuning {
            $(pub $group: $type,)+
        }

        $(pub(super) struct $type {
            $($(#[$doc])* pub $name: $field,)+
        })+

        pub(super) const TUNING: Tuning = Tuning { $($group: $type { $($name: $value,)+ },)+ };
    };
}

tuning! {
    folds: Folds {
        /// Each fold holds out a fifth of the rows. The middle one comes first: where it is the only one, it is the
        /// least likely to hold a start-up or a run-down.
        order: [usize; 5] = [2, 0, 4, 1, 3],
        /// Folds are used until this many rows have been held out; beyond that, comparisons no longer get sharper.
        enough_held_out: usize = 4000,
        /// A long record is dealt out in blocks of at least this length, so that each fold sees all its regimes.
        shortest_block: usize = 1000,
        /// The most blocks in one fold.
        most_rounds: usize = 8,
        /// Rows beyond this many add little to a choice between structures.
        search_rows: usize = 100_000,
        /// Fewer rows than all are taken in this many evenly spread blocks.
        thinned_blocks: usize = 32,
    }
    linear: Linear {
        /// The most lags, over all inputs, that the search opens by itself: their moments take 72 MB per fold.
        most_lags: usize = 3000,
        /// The window always reaches this far if the record allows, for effects that have no linear part.
        shortest_window: usize = 64,
        /// The share of the rows that the first, widest window may cost for their history, and the share that is
        /// always left out rather than guessed at.
        rows_to_survey: f64 = 0.25,
        rows_to_spare: f64 = 0.1,
        /// With this many rows left per coefficient, all but `least_rows_kept` of the rows can be spared.
        plenty_of_rows: usize = 15,
        least_rows_kept: f64 = 0.3,
        /// The share of the inputs' movement that may lie in the rows left out.
        spare_movement: f64 = 0.75,
        /// A row is left out while the unknown past adds more than this share to the error.
        past_shows: f64 = 0.1,
        /// The memory in decay times: by then the prior variance has fallen by e¹², below what a measurement can show.
        decay_times: f64 = 12.0,
        /// A smaller gain in held-out error is not worth another degree of freedom.
        least_gain: f64 = 0.005,
        /// A smoothness that lets each lag differ from the next, as an echo needs.
        rough: f64 = 0.5,
        /// A response has risen at this share of its peak, and starts where it is below the second.
        risen: f64 = 0.3,
        at_rest: f64 = 0.03,
        /// The factor of one step in each setting.
        ridge_step: f64 = 4.0,
        time_step: f64 = 1.6,
        smoothness_step: f64 = 4.0,
        gain_step: f64 = 3.0,
    }
    trains: Trains {
        /// The work allowed for N rows is `budget` flops times N to this power: about a second for a thousand rows,
        /// and half a minute for a hundred thousand. Fewer rows than `least_budget_rows` count as that many.
        budget: f64 = 1.4e8,
        budget_exponent: f64 = 0.85,
        least_budget_rows: f64 = 500.0,
        /// With a memory of thousands the features cost more than the fits, and the budget allows for this many sets.
        feature_sets: f64 = 12.0,
        /// A step must gain this part of what chance alone could, and at least `least_gain`. Steps are compared on the
        /// same rows, so both can be small.
        gain_per_standard_error: f64 = 0.1,
        least_gain: f64 = 0.001,
        /// No train sees more: the cost of a fit grows with them, and weaker axes seldom matter.
        most_features: usize = 64,
        /// Screening keeps the features that hold all but this share of the prior variance, but no more than
        /// `screened_features`, and fewer above `screened_order`, to keep it cheap.
        unscreened: f64 = 1e-3,
        screened_features: usize = 16,
        steep_features: usize = 6,
        screened_order: usize = 5,
        /// The first nonlinear candidate. Its ridge is a share of the linear model's, because much of what that took
        /// for noise is about to be explained.
        start_order: usize = 3,
        start_rank: usize = 3,
        start_scale: f64 = 0.5,
        start_focus: f64 = 2.0,
        start_ridge_share: f64 = 0.1,
        /// Starts that owe the linear model nothing have these decay times, and at most this ridge.
        neutral_times: [f64; 3] = [1.0, 4.0, 16.0],
        neutral_ridge: f64 = 0.3,
        /// A start at this order is dearer to screen from, so its loss must be below this share of the best.
        steep_order: usize = 9,
        steep_margin: f64 = 0.8,
        restarts: usize = 6,
        /// Steps grow with the value, so that each adds enough to show. Odd orders suit the commonest nonlinearity,
        /// saturation.
        orders: [usize; 8] = [2, 3, 5, 7, 9, 12, 16, 21],
        ranks: [usize; 8] = [2, 3, 4, 6, 9, 12, 16, 24],
        /// The factor of one step in each setting.
        ridge_step: f64 = 10.0,
        scale_step: f64 = 2.0,
        focus_step: f64 = 8.0,
        spread_step: f64 = 3.0,
        memory_step: f64 = 1.6,
        /// Conjugate-gradient steps per core. The features are uncorrelated, so the first few gain nearly all there is.
        solver_steps: usize = 3,
        /// Anchors lie far enough out to cover the extremes of another record of the same kind.
        anchor_reach: f64 = 1.7,
        /// The entries of all exact covariances of one output: 8 MB on disk, and two million flops per simulated sample.
        exact_entries: usize = 2_000_000,
    }
    average: Average {
        /// The average has this many shares to give out; a trial may hold several.
        shares: usize = 10,
        /// At most this many shares go to trials merely for being as good as the best.
        tied: usize = 6,
        /// The other shares go to the best few only, or a poor trial would be picked for cancelling a chance error.
        shortlist: usize = 20,
        /// However small, a further member must lower the loss by this share.
        member_price: f64 = 0.005,
        /// The multiply-adds per sample, about two microseconds in exported C, at which a model's size starts to count
        /// against it; and the power of the size, over four, at which it counts from there.
        cheap_size: f64 = 1e4,
        size_exponent: f64 = 0.04,
        /// The gain over a simpler model is measured in this many stretches of the held-out rows, to see how steady it is.
        stretches: usize = 10,
        /// The best of dozens of trials beats a simpler model by about √this many standard errors by chance.
        chance: f64 = 3.0,
    }
    bands: Bands {
        /// The held-out error exceeds the training error by the variance of the fit twice over, and by a quarter more
        /// because each fold fits on four fifths of the rows.
        gap_per_variance: f64 = 2.25,
        /// Structure that explains less of the error than this many of its standard errors could not have been found,
        /// so the model's variance allows for it.
        unresolved_per_standard_error: f64 = 0.5,
        /// Bins that each get their own noise variance.
        levels: usize = 6,
        /// A bin's variance is pulled towards the overall one as if by this many independent errors.
        prior_count: f64 = 6.0,
        /// A variance from few independent errors needs a wider band, as in Student's t; and such errors are a slow
        /// wander, which strays further in time to come than between the folds. The variance grows by this over their
        /// number.
        caution: f64 = 6.0,
        /// A difference in deviance that chance rarely gives.
        clearly_better: f64 = 6.0,
    }
}
