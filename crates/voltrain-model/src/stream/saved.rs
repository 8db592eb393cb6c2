//! The state of a stream as bytes: magic bytes, the model's fingerprint and a CRC-32, then little-endian doubles. Those
//! are whether a step is open, its feed, the tracker's numbers, and the last inputs, from which the trains are rebuilt.

use super::Stream;
use crate::{Error, Model, Result};

/// The last byte counts up whenever the numbers change their meaning.
const MAGIC: &[u8; 8] = b"VOLTSTR1";

/// Tells fits and updates apart by stored figures, which are the same on every machine.
pub(super) fn fingerprint(model: &Model) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    let fits = model.summary.outputs.iter().flat_map(|fit| [fit.deviation, fit.training_rmse]);
    let ranges = model.inputs.iter().flat_map(|input| [input.min, input.max]);
    let counts = [model.summary.updated_rows, model.members.len(), model.lead].map(|count| count as f64);
    fits.chain(ranges).chain(counts).for_each(|figure| hasher.update(&figure.to_le_bytes()));
    hasher.finalize()
}

impl Stream {
    /// All that it remembers of past samples and measurements, without the model.
    pub fn save(&self) -> Vec<u8> {
        let mut numbers = vec![f64::from(self.open)];
        numbers.extend(&self.feed);
        self.tracker.clone().visit(&mut |number| numbers.push(*number));
        numbers.extend(self.history.samples().flatten());
        let body: Vec<u8> = numbers.into_iter().flat_map(f64::to_le_bytes).collect();
        [&MAGIC[..], &self.fixed.fingerprint.to_le_bytes(), &crc32fast::hash(&body).to_le_bytes(), &body].concat()
    }

    /// Goes on exactly as the stream of the same model that was [saved](Stream::save). If it fails, nothing changes.
    pub fn restore(&mut self, saved: &[u8]) -> Result<()> {
        let damaged = || Error::SavedStream("is damaged, or is something else");
        let foreign = || Error::SavedStream("is of another model");
        let (header, body) = saved.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk::<8>).ok_or_else(damaged)?;
        if header[4..] != crc32fast::hash(body).to_le_bytes() {
            return Err(damaged());
        }
        let numbers: Vec<f64> = body.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect();
        let mut restored = self.clone();
        restored.reset();
        let mut read = 0;
        let mut next = |number: &mut f64| {
            *number = numbers.get(read).copied().unwrap_or_default();
            read += 1;
        };
        let mut open = 0.0;
        std::iter::once(&mut open).chain(&mut restored.feed).for_each(&mut next);
        restored.open = open != 0.0;
        restored.tracker.visit(&mut next);
        let inputs = numbers.get(read..).filter(|inputs| inputs.len().is_multiple_of(self.sample.len()));
        let inputs = inputs.filter(|_| header[..4] == self.fixed.fingerprint.to_le_bytes()).ok_or_else(foreign)?;
        for sample in inputs.chunks_exact(self.sample.len()) {
            restored.history.push(sample);
            restored.trains.iter_mut().try_for_each(|(_, train)| train.step(sample).map(drop))?;
        }
        *self = restored;
        Ok(())
    }
}
