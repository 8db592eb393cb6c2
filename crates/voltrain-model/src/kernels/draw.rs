//! Models drawn from the posterior.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{Model, Result};

impl Model {
    /// One system that could have made the data, as a model without bands: for each output a member picked by its
    /// weight, and drawn from its posterior. The same seed gives the same draw.
    pub fn draw(&self, seed: u64) -> Result<Model> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        // Outputs that pick the same member share one draw of it.
        let mut places = vec![None; self.members.len()];
        let mut drawn = Vec::new();
        let mut owners = Vec::new();
        for output in &self.outputs {
            let mut rest: f64 = random.random();
            let picked = output.shares.iter().find(|share| {
                rest -= share.weight;
                rest < 0.0
            });
            let member = picked.unwrap_or(&output.shares[0]).member;
            if places[member].is_none() {
                places[member] = Some(drawn.len());
                drawn.push(self.members[member].draw(random.random())?);
            }
            owners.extend(places[member]);
        }
        Ok(self.without_bands(drawn, owners.into_iter()))
    }
}
