//! Models drawn from the posterior.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{Error, Member, Model, Result};

impl Model {
    /// One system that could have made the data, as a model without bands: for each output a member picked by its
    /// weight, with its train drawn from its posterior. The same seed gives the same draw.
    pub fn draw(&self, seed: u64) -> Result<Model> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut drawn = Vec::new();
        for rivals in self.members.chunk_by(|a, b| a.outputs() == b.outputs()) {
            let mut rest: f64 = random.random();
            let picked = rivals.iter().find(|member| {
                rest -= member.weight;
                rest < 0.0
            });
            let member = picked.unwrap_or(&rivals[0]);
            let train = member.posterior().ok_or(Error::NoPosterior("drawn from"))?.draw(random.random())?;
            drawn.push(Member {
                weight: 1.0,
                first_output: member.first_output,
                scalings: member.scalings.clone(),
                lifting: member.lifting.clone(),
                weights: train.into(),
            });
        }
        Ok(self.without_bands(drawn))
    }
}
