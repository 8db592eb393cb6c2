//! Moving weight between an output's two predictions, as new data shows which is better.
//!
//! The shift of the ARX model's share is the regression of the blend's recent errors on the difference between the two.
//! One is found from the errors one step ahead, and one from those of the probe.

/// The rows that are remembered.
const REMEMBERED_ROWS: f64 = 256.0;
/// Each shift starts from 0, with about the weight of a deviation of 0.3. The probe's rows are far from independent.
const PRIORS: [f64; 2] = [10.0, 40.0];
/// A row whose squared error is larger than this counts as if it were not.
const GLITCH: f64 = 100.0;
/// The same for the difference. It may count for more, so that a far worse prediction soon loses the share that it won
/// during an upset.
const GLITCH_OF_DIFFERENCE: f64 = 1e4;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Shifts {
    products: [f64; 2],
    squares: [f64; 2],
}

impl Shifts {
    /// Takes in the `error` of the unshifted blend and the `difference` between its predictions, both in deviations, for
    /// the near shift (0) or the far one (1). It gives that shift.
    pub fn update(&mut self, which: usize, error: f64, difference: f64) -> f64 {
        let weight = (error * error / GLITCH + difference * difference / GLITCH_OF_DIFFERENCE).recip().min(1.0);
        if weight > 0.0 {
            self.products[which] += weight * error * difference - self.products[which] / REMEMBERED_ROWS;
            self.squares[which] += weight * difference * difference - self.squares[which] / REMEMBERED_ROWS;
        }
        self.products[which] / (self.squares[which] + PRIORS[which])
    }

    pub fn numbers(&mut self) -> impl Iterator<Item = &mut f64> {
        self.products.iter_mut().chain(&mut self.squares)
    }
}
