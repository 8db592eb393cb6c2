//! Keeping the poles of a paired model within a region.

use faer::c64;

use crate::{Model, Result};

/// A disc about 0, less a smaller one about 1. A block of A with a pole outside it is scaled down, unless none of its
/// entries is free.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PoleRegion {
    /// Of the disc about 0, which bounds how long a resonance rings.
    pub radius: f64,
    /// The radius of the disc about 1, which bounds the slowest lag.
    pub gap: f64,
}

impl PoleRegion {
    /// What brings `pole` within it.
    fn factor(&self, pole: c64) -> f64 {
        let is_lag = (pole - 1.0).norm() < self.gap || (pole.im == 0.0 && pole.re > 1.0);
        let radius = if is_lag { self.radius.min(1.0 - self.gap) } else { self.radius };
        (radius / pole.norm()).min(1.0)
    }
}

pub(super) fn confined(model: Model, free: &[usize], region: Option<PoleRegion>) -> Result<Model> {
    let Some(region) = region.filter(|_| model.parts().paired) else { return Ok(model) };
    let mut parameters = model.parameters();
    for (places, [one, other]) in blocks(&model) {
        if places.iter().any(|at| free.binary_search(at).is_ok()) {
            let factor = region.factor(one).min(region.factor(other));
            places.iter().for_each(|&at| parameters[at] *= factor);
        }
    }
    model.with_parameters(&parameters)
}

/// The places of the blocks that press on the edge. Scaling one back spoils the whole step, so they are best held.
pub(super) fn on_the_edge(model: &Model, region: Option<PoleRegion>) -> Vec<usize> {
    let Some(region) = region.filter(|_| model.parts().paired) else { return Vec::new() };
    let presses = |poles: &[c64; 2]| poles.iter().any(|&pole| region.factor(pole * (1.0 + 1e-6)) < 1.0);
    blocks(model).filter(|(_, poles)| presses(poles)).flat_map(|(places, _)| places).collect()
}

/// The places of each block of A, and its poles.
fn blocks(model: &Model) -> impl Iterator<Item = (Vec<usize>, [c64; 2])> {
    let layout = model.layout();
    let parameters = model.parameters();
    (0..model.states()).step_by(2).map(move |first| {
        let pair = layout.states_read(first);
        let places: Vec<_> = pair.clone().flat_map(|state| layout.row(state).take(pair.len())).collect();
        let poles = poles(&places.iter().map(|&at| parameters[at]).collect::<Vec<_>>());
        (places, poles)
    })
}

/// Of a block of one or four entries.
fn poles(block: &[f64]) -> [c64; 2] {
    let &[a, b, c, d] = block else { return [block[0].into(); 2] };
    let middle = a.midpoint(d);
    let spread = c64::from(middle * middle - (a * d - b * c)).sqrt();
    [middle + spread, middle - spread]
}

#[cfg(test)]
mod tests {
    use faer::mat;

    use super::*;
    use crate::Parts;

    #[test]
    fn only_free_blocks_outside_the_region_are_scaled_into_it() {
        // Poles at 0.6 ± 0.8i, at 2 and 0.5, and at 0.3.
        let matrix = mat![
            [0.6, -0.8, 0.0, 0.0, 0.0, 1.0, 0.0],
            [0.8, 0.6, 0.0, 0.0, 0.0, 1.0, 0.0],
            [0.0, 0.0, 2.0, 1.0, 0.0, 1.0, 0.0],
            [0.0, 0.0, 0.0, 0.5, 0.0, 1.0, 0.0],
            [0.0, 0.0, 0.0, 0.0, 0.3, 1.0, 0.0],
            [1.0, 1.0, 1.0, 1.0, 1.0, 0.0, 0.0],
        ];
        let model = Model::new(Parts { paired: true, ..Parts::linear(5, matrix) }).unwrap();
        let diagonal = |free: &[usize]| {
            let model = confined(model.clone(), free, Some(PoleRegion { radius: 0.9, gap: 0.2 })).unwrap();
            [0, 2, 4].map(|k| (1e3 * model.parts().matrix[(k, k)]).round())
        };
        assert_eq!(diagonal(&(0..model.layout().len()).collect::<Vec<_>>()), [540.0, 800.0, 300.0]);
        assert_eq!(diagonal(&[0]), [540.0, 2000.0, 300.0]);
        let region = Some(PoleRegion { radius: 1.5, gap: 0.2 });
        let scaled = confined(model.clone(), &(0..model.layout().len()).collect::<Vec<_>>(), region).unwrap();
        assert_eq!(on_the_edge(&scaled, region), blocks(&model).nth(1).unwrap().0);
    }
}
