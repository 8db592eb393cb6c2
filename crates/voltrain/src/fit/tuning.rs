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
    damage: Damage {
        /// A hole in an input of more rows than this ends its piece.
        longest_bridge: usize = 64,
        /// An output is masked while a bridge adds more than this share of the linear model's error to it. The share
        /// is small because the final error may be far below that one. At most `most_masked` of the rows are.
        bridge_shows: f64 = 0.003,
        most_masked: f64 = 0.4,
        /// The rows after a hole that are masked whatever the linear response.
        prompt_rows: usize = 3,
        /// A signal is frozen if it repeats a value this often, in at most `most_frozen` of its rows, and chance would
        /// do so in at most `false_alarm` of all records.
        shortest_freeze: usize = 4,
        most_frozen: f64 = 0.35,
        false_alarm: f64 = 1e-3,
        /// A change of this share of the usual one is no gentle one.
        abrupt: f64 = 0.3,
        /// An input's ordinary values lie within this many deviations, and glitches `glitch_distance` times as far
        /// out as the furthest of those. At most `most_glitches` of the rows are glitches.
        ordinary_deviations: f64 = 5.0,
        glitch_distance: f64 = 1.7,
        most_glitches: f64 = 0.05,
        /// The linear error without glitches must be below this share of that with them.
        glitch_gain: f64 = 0.85,
    }
    idle: Idle {
        /// A record is idle if the inputs rest for this share of it, within this share of their ranges.
        least_share: f64 = 0.6,
        input_tolerance: f64 = 0.05,
        /// A range leaves out this share of the values at each end.
        wild_share: f64 = 0.001,
        /// An output is judged in blocks of this many rows. It has settled once they stay within this share of its
        /// range, or this many deviations of their noise, for `patience` blocks and twice as long as it moved.
        block: usize = 16,
        output_tolerance: f64 = 0.005,
        deviations: f64 = 4.0,
        patience: usize = 8,
        /// One idle row is kept for this many busy ones.
        busy_per_idle: usize = 4,
    }
    twins: Repeats {
        /// Rows count as twins if this share of them repeat, up to this share of the variance, in blocks of this length.
        least_share: f64 = 0.25,
        mismatch: f64 = 0.05,
        block: usize = 32,
        /// A repeated stretch must move this many deviations in all, or span this many periods, not to be chance.
        least_travel: f64 = 10.0,
        enough_periods: usize = 4,
        /// A shorter period leaves too few distinct rows to deal.
        shortest_period: usize = 30,
        periods_tried: usize = 3,
        /// The rows in which a period is looked for.
        most_rows: usize = 1 << 18,
    }
    align: Align {
        most_rows: usize = 1 << 17,
        whitening_order: usize = 12,
        whitening_floor: f64 = 1e-4,
        /// An input is white if its past foretells no more than the rest of its variance.
        white: f64 = 0.9,
        /// The share of an output's values that is clipped at each end.
        wild_share: f64 = 0.01,
        /// A response must stand out by this many deviations of chance, and has risen at this share of its peak.
        deviations: f64 = 5.5,
        risen: f64 = 0.1,
        /// The search finds a dead time by itself within this share of its window.
        comfortable: f64 = 0.7,
        /// The lags before its rise in which a response may start.
        margin: isize = 16,
        /// A shift must bring the linear error below this share of what it was.
        gain: f64 = 0.95,
        /// A controller acts within this many rows. A response is smooth if it keeps this share of its peak a row later.
        controller_lags: isize = 4,
        smooth: f64 = 0.4,
    }
    relevance: Relevance {
        most_rows: usize = 1 << 14,
        whitening_order: usize = 4,
        /// Means are taken of ever longer blocks, while there are enough of those.
        block_growth: usize = 8,
        fewest_blocks: usize = 100,
        /// A correlation shows an effect at this many deviations of chance, if few lags are looked at.
        deviations: f64 = 3.7,
        /// An input is kept if a correlation of this size could go unseen.
        weakest_shown: f64 = 0.3,
        /// The linear error without the dropped inputs may be this many times that with them.
        allowed_loss: f64 = 1.03,
    }
    review: Review {
        most_rounds: usize = 4,
        /// Another round is worth its time if the findings leave less than this share of the error's variance.
        worth_a_round: f64 = 0.85,
        /// The share of the work for a round that is sure to be followed by another.
        rough_effort: f64 = 0.25,
        /// A model has learnt rows by heart if its held-out error is this many times its training error.
        by_heart: f64 = 2.0,
    }
    spikes: Spikes {
        /// A spike is this many robust deviations of the error, and at least this share of the output's.
        deviations: f64 = 7.0,
        least_size: f64 = 0.05,
        /// It is this many times the usual error among its neighbours: the median of `rows_beside` on either side in
        /// time, and `neighbour_quantile` of as many `neighbours` on either side in time, output or input.
        alone: f64 = 5.0,
        rows_beside: usize = 5,
        neighbours: usize = 15,
        neighbour_quantile: f64 = 0.7,
        /// The lags over which the size of the input is taken, and the deviations at which any output is plausible.
        drive_lags: usize = 8,
        wild_drive: f64 = 5.0,
        /// A measurement this many times as far out as the model ever goes needs no other sign.
        absurd: f64 = 6.0,
    }
    drift: Drift {
        /// A drift shows in the means of this many blocks, which correlate by `smooth` with their neighbours and hold
        /// `least_share` of the variance.
        blocks: usize = 32,
        shortest_block: usize = 8,
        smooth: f64 = 0.65,
        least_share: f64 = 0.15,
        /// An input with this share in those means is slow however rough they are: a lag of a few blocks smooths them.
        slow_share: f64 = 0.5,
        wild_share: f64 = 0.002,
        /// An input drives it if they correlate by `driven`, and by this many deviations of chance.
        driven: f64 = 0.45,
        deviations: f64 = 3.0,
        /// This many are enough if the gain is the one that would explain the drift.
        foreseen_deviations: f64 = 2.0,
        /// Its estimate has at most this many knots, and follows them more closely only if that leaves less than
        /// `narrower_gain` of the error.
        most_knots: usize = 200,
        /// The first estimate has fewer, or it would take the error of a rough model for drift.
        first_knots: usize = 40,
        /// That model is fitted to what differs from the mean of this many rows.
        highpass_rows: usize = 16,
        narrower_gain: f64 = 0.95,
    }
    feedback: Feedback {
        most_rows: usize = 100_000,
        /// The past that is searched for a controller, with this many rows for each lag of each signal.
        lags: usize = 12,
        rows_per_lag: usize = 20,
        /// The share of each signal's variance that counts as noise, so that a trace of an effect is not one.
        floor: f64 = 1e-4,
        /// The share of what is new in an input that the output must foretell.
        least_share: f64 = 0.04,
        /// Chance adds this many times the lags over the rows to that share.
        chance: f64 = 4.0,
        /// What is new in an input and in the output correlates this strongly if a controller acts within the sample.
        prompt: f64 = 0.4,
        /// A loop matters if the model leaves this share of the variance, or the second if its controller is that prompt.
        least_disturbance: f64 = 0.03,
        prompt_disturbance: f64 = 0.1,
        /// The Box-Jenkins model: the lags of its response and of its noise filter, and the rounds between them.
        memory: usize = 100,
        noise_order: usize = 6,
        rounds: usize = 10,
        /// A nonlinear model is kept as the base if it leaves less than this share of the innovations.
        nonlinear_gain: f64 = 0.95,
        /// A smaller bias, as a share of the output's variance, is left alone.
        least_bias: f64 = 0.001,
    }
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
        /// The most lags of a pilot model.
        pilot_lags: usize = 128,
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
    race: Race {
        /// Outputs share folds if each is measured in this share of their rows, keeps `kept_rows` of its own, and
        /// there are `least_group_rows`.
        shared_rows: f64 = 0.9,
        kept_rows: f64 = 0.5,
        least_group_rows: f64 = 50.0,
        /// The most lags of a train, over all inputs, beside the other family, unless the response clearly lasts longer.
        most_lags: usize = 600,
        /// The measured rows that set the state when a model's training error is found.
        starting_rows: usize = 100,
        /// Until their mean squared error is below `lead` times the other family's, trains get at most the work that it
        /// took, times the ratio of the errors to the power `steepness`. If that leaves them less than the share
        /// `outclassed` of their budget, it is why their search has ended.
        lead: f64 = 0.97,
        steepness: f64 = 0.4,
        outclassed: f64 = 0.5,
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
        focus_step: f64 = 8.0,
        spread_step: f64 = 3.0,
        memory_step: f64 = 1.6,
        /// Conjugate-gradient steps per core. The features are uncorrelated, so the first few gain nearly all there is.
        solver_steps: usize = 3,
        /// Anchors lie far enough out to cover the extremes of another record of the same kind.
        anchor_reach: f64 = 1.7,
        /// The entries of all exact covariances of one output: 200 kB on disk.
        exact_entries: usize = 50_000,
    }
    average: Average {
        /// The average has this many shares to give out; a trial may hold several.
        shares: usize = 10,
        /// They go to the best few only, or a poor trial would be picked for cancelling a chance error.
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
        /// The parts of the held-out rows that are each simulated by an average chosen without them.
        parts: usize = 5,
        /// If the constant has more weight than this, no input has shown an effect.
        no_response: f64 = 0.75,
    }
    bands: Bands {
        /// The held-out error exceeds the training error by the variance of the fit twice over, and by a quarter more
        /// because each fold fits on four fifths of the rows.
        gap_per_variance: f64 = 2.25,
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
