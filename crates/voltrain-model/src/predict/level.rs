//! Following an offset that training never showed, such as a new drift or load.
//!
//! Several levels follow the members' error, each at its own pace, and the one that has lately predicted best is used.
//! The corrector then forecasts the error about that level, in place of zero.

/// The share of its distance to the error that each level moves in a row.
const GAINS: [f64; 5] = [0.0, 1.0 / 64.0, 1.0 / 16.0, 0.25, 1.0];
/// The rows over which they are compared, and by what factor one must beat having no level.
const COMPARED_ROWS: f64 = 64.0;
const MARGIN: f64 = 1.15;
/// One row's loss stops here, so that the sums stay finite.
const LARGEST_LOSS: f64 = 1e14;

#[derive(Debug, Clone, Copy)]
pub(super) struct Levels {
    levels: [f64; GAINS.len()],
    losses: [f64; GAINS.len()],
}

impl Levels {
    /// As if they had all done equally well so far.
    pub const NEW: Self = Self { levels: [0.0; GAINS.len()], losses: [COMPARED_ROWS; GAINS.len()] };

    /// Takes in a measured `error` that is believed by the share `trust`, and gives the best level. `score` is how far
    /// off the prediction would have been with a level, in deviations.
    pub fn update(&mut self, error: f64, trust: f64, score: impl Fn(f64) -> f64) -> f64 {
        let mut best = (f64::INFINITY, 0.0);
        for ((level, loss), gain) in self.levels.iter_mut().zip(&mut self.losses).zip(GAINS) {
            *loss += score(*level).powi(2).min(LARGEST_LOSS) - *loss / COMPARED_ROWS;
            *level += gain * trust * (error - *level);
            let handicapped = if gain > 0.0 { MARGIN * *loss } else { *loss };
            if handicapped < best.0 {
                best = (handicapped, *level);
            }
        }
        best.1
    }

    pub fn numbers(&mut self) -> impl Iterator<Item = &mut f64> {
        self.levels.iter_mut().chain(&mut self.losses)
    }
}
